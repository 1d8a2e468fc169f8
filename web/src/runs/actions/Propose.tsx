import { useState } from "react";
import { Ask, Checkbox, Notice, TextField, useForm } from "../../ui";
import { act, maySpend, type ActionProps } from "./parts";

/** Opens the run's pull request, or brings the one that it has up to date. */
export function Propose({ run, onClose, doubts = [] }: ActionProps & { doubts?: string[] }) {
  const [exists] = useState(Boolean(run.pull_requests?.length));
  const form = useForm(`propose ${run.id}`, { base: "", follow: exists, rounds: "3" });
  const { base, follow, rounds } = form.value;
  const body = { base: base.trim(), follow, rounds: follow ? Number(rounds) : undefined };
  return (
    <Ask
      title={exists ? "Update the pull request" : "Open a pull request"}
      confirm={exists ? "Push and update" : "Push and open"}
      perform={() => act(run.id, "pull-request", body).then(form.accept)}
      draft={form}
      onClose={onClose}
    >
      <p className="verbatim">
        This pushes the run's work to your forge, with its report as the description. The tests run first, unless they
        have judged this very commit. {!follow && "No model is called."}
      </p>
      {doubts.length > 0 && <Notice tone="warn">It is a draft while the work is not fully proven.</Notice>}
      {!exists && (
        <TextField label="Into the branch" placeholder="The one that the run began on" {...form.field("base")} />
      )}
      <Checkbox
        label="Follow it"
        hint={`Answers its failed checks and reviews with revisions, and pushes those. ${follow ? maySpend(run) : ""}`}
        {...form.field("follow")}
      />
      {follow && <TextField label="Revisions at most" type="number" min="1" required {...form.field("rounds")} />}
    </Ask>
  );
}
