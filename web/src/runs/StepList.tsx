import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer } from "../api/types";
import { dollars, duration } from "../format";
import { Loaded, Pager } from "../ui";
import { runLink } from "./links";
import { StepName, useStanding } from "./names";
import { Status, StatusFilter } from "./status";
import type { Step } from "./types";

const pageSize = 100;
const statuses = ["running", "waiting", "failed", "ok", "pending", "skipped", "unreached", "cancelled"];

/** All of a run's steps, or the items or sub-flow steps directly inside one. */
export function StepList({ run, parent = "" }: { run: string; parent?: string }) {
  const [{ status, offset }, setFilter] = useState({ status: "", offset: 0 });
  const query = useQuery<Answer<"/api/runs/{run}/steps">>(
    url`/api/runs/${run}/steps?parent=${parent}&status=${status}&offset=${offset}&limit=${pageSize}`,
    { live: true, keep: true },
  );
  return (
    <Loaded query={query}>
      {({ steps, total }) => (
        <div className="stack">
          <div className="row wrap">
            <StatusFilter statuses={statuses} value={status} onChange={(status) => setFilter({ status, offset: 0 })} />
            <span className="grow" />
            <Pager offset={offset} size={pageSize} total={total} onChange={(offset) => setFilter({ status, offset })} />
          </div>
          {steps.length > 0 ? <StepTable run={run} steps={steps} /> : <p className="muted">No step has that status.</p>}
        </div>
      )}
    </Loaded>
  );
}

function StepTable({ run, steps }: { run: string; steps: Step[] }) {
  const standingOf = useStanding();
  return (
    <div className="card">
      <table className="table">
        <thead>
          <tr>
            <th>Step</th>
            <th>Status</th>
            <th className="number">Took</th>
            <th className="number">Cost</th>
          </tr>
        </thead>
        <tbody>
          {steps.map((step) => (
            <tr key={step.path}>
              <td className="step-path">
                <Link className="row-link" href={runLink(run, step.path)}>
                  <StepName path={step.path} note={step.cause} />
                </Link>
              </td>
              <td>
                <Status status={standingOf(step)} />
              </td>
              <td className="number muted">{step.seconds && duration(step.seconds)}</td>
              <td className="number">{step.usd && dollars(step.usd)}</td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
