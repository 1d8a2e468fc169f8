import { useLocation, useSearchParams } from "wouter";
import { ChangesView } from "../diff/ChangesView";
import { Select } from "../ui";
import { viewLink } from "./links";
import { useJobs } from "./names";
import { lookOf } from "./status";
import type { Run } from "./types";

/** What the diff view needs to know of a run. */
export const aboutChanges = (run: Run) => ({
  run: run.id,
  version: run.status === "running" ? "" : run.updated,
  growing: run.status === "running",
  commentable: run.can.revise,
});

/** The run's diff, or one job's. Both choices are in the address. */
export function RunChanges({ run }: { run: Run }) {
  const jobs = useJobs();
  const [params] = useSearchParams();
  const [, navigate] = useLocation();
  const job = params.get("job") ?? "";
  const since = Number(params.get("since")) || 0;
  const choose = (part: object) => navigate(viewLink(run.id, "Changes", { job, since, ...part }));
  const jobOptions = [
    { value: "", label: "The whole change" },
    ...jobs.map(({ path, name, fate }) => ({
      value: path,
      label: fate === "ok" ? name : `${name} (${lookOf(fate).label.toLowerCase()})`,
    })),
    ...(job && !jobs.some(({ path }) => path === job) ? [job] : []),
  ];
  const sinceOptions = [
    { value: "0", label: "Since the start" },
    ...run.revisions.map((_, i) => ({ value: String(i + 1), label: `Only since revision ${i + 1}` })),
  ];
  return (
    <ChangesView {...aboutChanges(run)} step={job} since={since}>
      {(run.jobs || job) && (
        <Select label="Job" hideLabel options={jobOptions} value={job} onChange={(job) => choose({ job })} />
      )}
      {run.revisions.length > 0 && (
        <Select
          label="Since"
          hideLabel
          options={sinceOptions}
          value={String(since)}
          onChange={(to) => choose({ since: Number(to) })}
        />
      )}
    </ChangesView>
  );
}
