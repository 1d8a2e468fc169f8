import { Check, X } from "lucide-react";
import { useState } from "react";
import { asError } from "../api/client";
import { useAction } from "../api/hooks";
import { moment } from "../format";
import { Button, Diff, Notice, Section, TextArea, toast } from "../ui";
import { act } from "./actions";
import { StepLink } from "./links";
import { Prose } from "./texts";
import type { Waiting } from "./types";

/** Tells one question from the next, so that a note is never carried over. */
export const keyOf = (wait: Waiting) => `${wait.step} ${wait.asking}`;

/** Answers a question, and says whether the answer was recorded. */
export async function answer(
  run: string,
  { step, asking }: Waiting,
  verb: "approve" | "reject",
  words: { choice?: string; note?: string },
) {
  try {
    await act(run, verb, { step, asking, ...words });
    return true;
  } catch (error) {
    // If another decision came first, the question leaves the page, and would take an error shown in it along.
    toast(`Your decision was not recorded: ${asError(error).message}`, "bad");
    return false;
  }
}

/** Notes outlive their form, since a person looks at other steps before deciding. */
const drafts = new Map<string, string>();

export function Approval({ run, wait }: { run: string; wait: Waiting }) {
  const question = `${run} ${keyOf(wait)}`;
  const [note, setNote] = useState(drafts.get(question) ?? "");
  const write = (text: string) => {
    drafts.set(question, text);
    setNote(text);
  };
  const decide = useAction(async (verb: "approve" | "reject", choice?: string) => {
    const recorded = await answer(run, wait, verb, { choice, note });
    if (recorded) toast(`${verb === "approve" ? "Approved" : "Rejected"} ${wait.step}`);
  });
  return (
    <div className="stack">
      <h2 className="verbatim">{wait.question}</h2>
      {wait.notice && <Notice tone="warn">{wait.notice}</Notice>}
      {wait.show.size > 0 && (
        <div className="shown" role="group" aria-label="What it shows" tabIndex={0}>
          <Prose excerpt={wait.show} />
        </div>
      )}
      {wait.diff && (
        <Section title="Changes so far">
          <Diff text={wait.diff} />
        </Section>
      )}
      <TextArea label="Note" hideLabel rows={2} placeholder="Add a note (optional)" value={note} onChange={write} />
      <div className="row wrap">
        {(wait.choices ?? [undefined]).map((choice, i) => (
          <Button
            key={i}
            variant="primary"
            icon={Check}
            disabled={decide.busy}
            onClick={() => decide.run("approve", choice)}
          >
            {choice ?? "Approve"}
          </Button>
        ))}
        <Button variant="danger" icon={X} disabled={decide.busy} onClick={() => decide.run("reject")}>
          Reject
        </Button>
        {wait.until && <span className="muted small">Open until {moment(wait.until)}</span>}
      </div>
    </div>
  );
}

/** A question to answer, or else what the step is waiting for. */
export function Wait({ run, wait }: { run: string; wait: Waiting }) {
  if (wait.decide) {
    return (
      <article className="asking card padded">
        <p className="muted small">
          <StepLink run={run} step={wait.step} /> asks
        </p>
        <Approval run={run} wait={wait} />
      </article>
    );
  }
  return (
    <Notice tone="warn">
      <StepLink run={run} step={wait.step} /> waits{" "}
      {wait.event ? (
        <>
          for the signal <code>{wait.event}</code>
        </>
      ) : (
        `(${wait.for})`
      )}
      {wait.until && ` until ${moment(wait.until)}`}. {!wait.event && wait.question}
    </Notice>
  );
}
