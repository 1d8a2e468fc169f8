import { Trash2 } from "lucide-react";
import { Link } from "wouter";
import { Button, Section, useDraft, useDraftKeys } from "../../ui";
import { runLink } from "../links";

/** A note belongs to a step, and so outlasts the times that its question is asked again. */
export const noteKey = (run: string, step: string) => `note ${run} ${step}`;

/** The notes, of one run or of all, whose questions are not on the page, as after somebody else's decision. */
export function UnsentNotes({ run, onPage }: { run?: string; onPage: string[] }) {
  const keys = useDraftKeys(run ? noteKey(run, "") : "note ").filter((key) => !onPage.includes(key));
  if (keys.length === 0) return null;
  return (
    <Section title="Notes that you have not sent">
      {keys.map((key) => (
        <UnsentNote key={key} name={key} />
      ))}
    </Section>
  );
}

function UnsentNote({ name }: { name: string }) {
  const note = useDraft(name);
  const [, run = "", ...words] = name.split(" ");
  const step = words.join(" ");
  return (
    <div className="card padded row">
      <div className="grow verbatim">
        <Link className="small" href={runLink(run, step)}>
          {run} / {step}
        </Link>
        <p>{note.value}</p>
      </div>
      <Button variant="quiet" icon={Trash2} label="Discard this note" onClick={note.discard} />
    </div>
  );
}
