import { Check, X } from "lucide-react";
import { useRef, useState } from "react";
import { useAction } from "../../api/hooks";
import { moment } from "../../format";
import { Button, ErrorNotice, TextArea, useDraft, useNow } from "../../ui";
import type { Waiting } from "../types";
import { noteKey } from "./notes";
import { useDecision, type Verdict } from "./useDecision";

function rejectionOf({ rejection }: Waiting): string {
  const step = rejection?.step;
  const effects: Record<string, string> = {
    sends_back: `Reject sends the work back to ${step ?? "an earlier step"} with your note, for another round.`,
    no_rounds_left: "Reject would send the work back, but no round is left, so you are asked whether to allow one.",
    tries_again: `Reject starts ${step} again.`,
    fails_job: "Reject fails this job. The other jobs go on.",
    fails_step: `Reject fails ${step}, and the flow takes its other way.`,
    fails_run: "Reject fails the run.",
  };
  return effects[rejection?.effect ?? ""] ?? "";
}

interface Props {
  run: string;
  shown: Waiting;
  latest: Waiting;
  changed: boolean;
  gone: boolean;
  onShowLatest: () => void;
}

/** The note and the buttons. When these are of no more use, the reason takes their place and keeps its size. */
export function Decision({ run, shown, latest, changed, gone, onShowLatest }: Props) {
  const note = useDraft(noteKey(run, shown.step));
  const [decided, setDecided] = useState<{ words: string; asking: number }>();
  const box = useRef<HTMLDivElement>(null);
  const decide = useDecision(run, latest, ({ verb, choice }) => {
    note.accept();
    setDecided({
      words: verb === "reject" ? "Rejected." : choice ? `You chose ${choice}.` : "Approved.",
      asking: latest.asking,
    });
  });

  const now = useNow(Boolean(latest.until) && !gone);
  const lapsed = latest.lapsed || (latest.until !== undefined && Date.parse(latest.until) <= now);
  const again = !gone && (decided ? decided.asking !== latest.asking : changed);
  const closed =
    decided?.words ??
    (decide.busy
      ? ""
      : (lapsed &&
          `Its time has run out.${gone ? "" : " Resume the run, which goes on as after a failure of this step."}`) ||
        (gone && `This no longer waits for you.${note.kept ? " Your note is kept." : ""}`) ||
        (again && "This has changed since it was shown."));
  const button = (verb: Verdict["verb"], choice?: string) => ({
    "aria-disabled": !decide.ready,
    onClick() {
      if (!decide.ready) return;
      // The button is about to go, and would take the focus with it.
      box.current?.focus({ preventScroll: true });
      decide.run({ verb, choice, note: note.value });
    },
  });
  const showLatest = useAction(() => {
    box.current?.closest("article")?.focus();
    return Promise.resolve(onShowLatest());
  });
  return (
    <>
      <TextArea
        label="Note"
        hideLabel
        rows={2}
        placeholder="Add a note (optional)"
        value={note.value}
        onChange={note.set}
      />
      <div ref={box} className="decision" role="group" aria-label="Decision" tabIndex={-1}>
        <div className={closed ? "row wrap closed" : "row wrap"}>
          {(shown.choices ?? [undefined]).map((choice, i) => (
            <Button key={i} variant="primary" icon={Check} {...button("approve", choice)}>
              {choice ?? "Approve"}
            </Button>
          ))}
          <Button variant="danger" icon={X} {...button("reject")}>
            Reject
          </Button>
          <span className="muted small">
            {rejectionOf(shown)} {shown.until && `Open until ${moment(shown.until)}.`}
          </span>
        </div>
        <div className="row wrap verdict">
          <strong aria-live="polite">{closed}</strong>
          {closed && again && <Button onClick={() => showLatest.run()}>Show the new question</Button>}
        </div>
      </div>
      {!closed && <ErrorNotice error={decide.error} />}
    </>
  );
}
