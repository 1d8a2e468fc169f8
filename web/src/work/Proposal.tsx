import { Check, X } from "lucide-react";
import { useEffect, useState } from "react";
import { ApiError, url } from "../api/client";
import { postChange } from "../api/events";
import { useAction } from "../api/hooks";
import type { Waiting } from "../runs/types";
import { Button, Diff, ErrorNotice, Facts, Notice, toast } from "../ui";
import type { Item, Offer } from "./types";

/** The work flow puts each of a report's proposals to a person as one item of its step "memory". */
export const asksAbout = (wait: Waiting, offer: Offer) => wait.step === `memory[${offer.index}]/decide`;

const fileHeader = "diff --git a/.flow/memory.md b/.flow/memory.md\n";

export function Proposal({ item, offer }: { item: Item; offer: Offer }) {
  const wait = item.approvals.find((question) => asksAbout(question, offer));
  return (
    <article className="card padded stack" aria-label={`Memory proposal ${offer.index + 1}`}>
      <h2>{wait ? "Keep this in the project's memory?" : "Proposed for the project's memory"}</h2>
      {offer.refusal ? (
        <Notice tone="warn">
          “{offer.fact}” cannot be kept as things stand: {offer.refusal}
        </Notice>
      ) : (
        <Diff text={fileHeader + offer.diff} />
      )}
      <Facts of={{ Reason: offer.reason, Evidence: offer.evidence }} />
      {wait && item.run ? (
        <Choice key={wait.asking} run={item.run.id} wait={wait} keepable={!offer.refusal} />
      ) : (
        <p className="muted small">You are asked when the run comes to it.</p>
      )}
    </article>
  );
}

/** A click that comes sooner than this after a question appears was meant for the one before it. */
const readingMs = 600;

function Choice({ run, wait, keepable }: { run: string; wait: Waiting; keepable: boolean }) {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), readingMs);
    return () => clearTimeout(timer);
  }, []);
  const decide = useAction(async (choice: "keep" | "decline") => {
    try {
      await postChange(url`/api/runs/${run}/approve`, { step: wait.step, asking: wait.asking, choice });
    } catch (error) {
      // If another decision came first, the question leaves the page, and would take an error shown in it along.
      if (!(error instanceof ApiError && error.status === 409)) throw error;
      toast(`Your decision was not recorded: ${error.message}`, "bad");
    }
  });
  const ready = seen && !decide.busy;
  return (
    <>
      <div className="row">
        <Button variant="primary" icon={Check} disabled={!ready || !keepable} onClick={() => decide.run("keep")}>
          Keep
        </Button>
        <Button icon={X} disabled={!ready} onClick={() => decide.run("decline")}>
          Decline
        </Button>
      </div>
      {wait.notice && (
        <Notice tone="warn">
          <p role="alert">{wait.notice} Choose again.</p>
        </Notice>
      )}
      <ErrorNotice error={decide.error} />
    </>
  );
}
