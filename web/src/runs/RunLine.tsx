import type { ReactNode } from "react";
import { Link } from "wouter";
import type { RunSummary } from "../api/types";
import { runLink } from "./links";
import { Price } from "./Price";
import { JobCount, Rehearsal, standingOf, Status } from "./status";

/** A link to a run from another page, with how it stands and what it has cost. */
export function RunLine({ run, children }: { run: RunSummary; children: ReactNode }) {
  return (
    <span className="row wrap">
      <Link href={runLink(run.id)}>{children}</Link>
      <Status status={run.waiting > 0 && run.status === "running" ? "asking" : standingOf(run)} />
      <JobCount jobs={run.jobs} />
      {run.fake && <Rehearsal />}
      <Price {...run} />
    </span>
  );
}
