import { Check, X } from "lucide-react";
import { useAction } from "../api/hooks";
import type { Waiting } from "../runs/types";
import { answer } from "../runs/Waiting";
import { Button, Diff, Facts, Notice } from "../ui";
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
        <Choice run={item.run.id} wait={wait} keepable={!offer.refusal} />
      ) : (
        <p className="muted small">You are asked when the run comes to it.</p>
      )}
    </article>
  );
}

function Choice({ run, wait, keepable }: { run: string; wait: Waiting; keepable: boolean }) {
  const decide = useAction((choice: "keep" | "decline") => answer(run, wait, "approve", { choice }));
  return (
    <div className="row">
      <Button variant="primary" icon={Check} disabled={decide.busy || !keepable} onClick={() => decide.run("keep")}>
        Keep
      </Button>
      <Button icon={X} disabled={decide.busy} onClick={() => decide.run("decline")}>
        Decline
      </Button>
    </div>
  );
}
