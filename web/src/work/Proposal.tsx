import { Check, X } from "lucide-react";
import { useDecision } from "../runs/questions/useDecision";
import type { Waiting } from "../runs/types";
import { Button, Diff, ErrorNotice, Facts, Notice } from "../ui";
import type { Item, Offer } from "./types";

/** The work flow puts each of a report's proposals to a person as one item of its step "memory". */
export const asksAbout = (wait: Waiting, offer: Offer) => wait.step.startsWith(`memory[${offer.index}]/`);

const fileHeader = "diff --git a/.flow/memory.md b/.flow/memory.md\n";

export function Proposal({ item, offer }: { item: Item; offer: Offer }) {
  const wait = item.approvals.find((question) => asksAbout(question, offer));
  const keepable = !offer.refusal && (wait?.choices ?? []).includes("keep");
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
        <Choice key={wait.asking} run={item.run.id} wait={wait} keepable={keepable} />
      ) : (
        <p className="muted small">You are asked when the run comes to it.</p>
      )}
    </article>
  );
}

function Choice({ run, wait, keepable }: { run: string; wait: Waiting; keepable: boolean }) {
  const decide = useDecision(run, wait);
  const button = (choice: string) => ({
    "aria-disabled": !decide.ready,
    onClick: () => decide.ready && decide.run({ verb: "approve", choice }),
  });
  return (
    <>
      <div className="row">
        {keepable && (
          <Button variant="primary" icon={Check} {...button("keep")}>
            Keep
          </Button>
        )}
        <Button icon={X} {...button("decline")}>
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
