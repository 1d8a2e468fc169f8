import { createContext, useContext, useMemo, type ReactNode } from "react";
import { url } from "../api/client";
import { useQuery, useReloadOn } from "../api/hooks";
import type { JobList, NamedJob, Run, Step } from "./types";

const JobsByPath = createContext<ReadonlyMap<string, NamedJob>>(new Map());

/** Lets all that is inside call a run's jobs by their names. */
export function JobNames({ run, children }: { run: Run; children: ReactNode }) {
  const { data, reload } = useQuery<JobList>(run.jobs ? url`/api/runs/${run.id}/jobs` : null);
  useReloadOn(JSON.stringify([run.status, run.jobs]), reload);
  const jobs = useMemo(() => new Map(data?.jobs.map((job) => [job.path, job])), [data]);
  return <JobsByPath value={jobs}>{children}</JobsByPath>;
}

export const useJobs = () => [...useContext(JobsByPath).values()];

/** Splits a path such as work[2]/do into the name of its job, if it is in one, and the step: work/do. */
export function useStepName(path: string): { job?: string; step: string } {
  const jobs = useContext(JobsByPath);
  for (const { index, 0: item } of path.matchAll(/\[\d+\]/g)) {
    const job = jobs.get(path.slice(0, index) + item)?.name;
    if (job) return { job, step: path.slice(0, index) + path.slice(index + item.length) };
  }
  return { step: path };
}

/** A step's path without its outermost item, for a place that names the item. */
export const withoutItem = (path: string) => path.replace(/\[\d+\]/, "");

/** A step as people know it: by its job, if it has one. */
export function StepName({ path, note }: { path: string; note?: string }) {
  const { job, step } = useStepName(path);
  const rest = [job && step, note].filter(Boolean).join(" · ");
  return (
    <span className={job ? "step-name in-job" : "step-name"} title={job ? `${job} (${path})` : path}>
      <span className="truncate" dir="auto">
        {job ?? step}
      </span>
      {rest && <span className="muted small truncate"> {rest}</span>}
    </span>
  );
}

/** A step that has left jobs out is not simply done. */
export function useStanding(): (step: Pick<Step, "path" | "status">) => string {
  const jobs = useContext(JobsByPath);
  return useMemo(() => {
    const failed = [...jobs.values()].filter(({ fate }) => fate === "failed");
    const holders = new Set(failed.map(({ path }) => path.slice(0, path.lastIndexOf("["))));
    return ({ path, status }) => (status === "ok" && holders.has(path) ? "partly" : status);
  }, [jobs]);
}
