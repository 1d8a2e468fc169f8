import { useState } from "react";
import { Checkbox, Notice, TextField, useDraft } from "../../ui";
import { act, Ask, maySpend, type ActionProps } from "./Ask";

/** Opens the run's pull request, or brings the one that it has up to date. */
export function Propose({ run, close, doubts = [] }: ActionProps & { doubts?: string[] }) {
  const [exists] = useState(Boolean(run.pull_requests?.length));
  const draft = useDraft(`propose ${run.id}`, { base: "", follow: exists, rounds: "3" });
  const { base, follow, rounds } = draft.value;
  const change = (changed: Partial<typeof draft.value>) => draft.set((last) => ({ ...last, ...changed }));
  const body = { base: base.trim(), follow, rounds: follow ? Number(rounds) : undefined };
  return (
    <Ask
      title={exists ? "Update the pull request" : "Open a pull request"}
      confirm={exists ? "Push and update" : "Push and open"}
      perform={() => act(run.id, "pull-request", body).then(draft.accept)}
      draft={draft}
      close={close}
    >
      <p className="verbatim">
        This pushes the run's work to your forge, with its report as the description. The tests run first, unless they
        have judged this very commit. {!follow && "No model is called."}
      </p>
      {doubts.length > 0 && <Notice tone="warn">It is a draft while the work is not fully proven.</Notice>}
      {!exists && (
        <TextField
          label="Into the branch"
          placeholder="The one that the run began on"
          value={base}
          onChange={(base) => change({ base })}
        />
      )}
      <Checkbox
        label="Follow it"
        hint={`Answers its failed checks and reviews with revisions, and pushes those. ${follow ? maySpend(run) : ""}`}
        value={follow}
        onChange={(follow) => change({ follow })}
      />
      {follow && (
        <TextField
          label="Revisions at most"
          type="number"
          min="1"
          required
          value={rounds}
          onChange={(rounds) => change({ rounds })}
        />
      )}
    </Ask>
  );
}
