import "./runs.css";
import { Activity, ListFilter, Play } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, RunSummary } from "../api/types";
import { ago, count, dollars, folderName, moment } from "../format";
import { Button, Empty, Loaded, Page, Pager, Select, useNow } from "../ui";
import { SubjectFilters, useFilters } from "./filters";
import { runLink } from "./links";
import { Price } from "./Price";
import { RunDialog } from "./RunDialog";
import { JobCount, Rehearsal, standingOf, Status, StatusFilter, took } from "./status";
import type { History } from "./types";

const pageSize = 50;
const statuses = [
  "asking",
  "running",
  "parked",
  "ok",
  "any_failure",
  "failed",
  "over_budget",
  "interrupted",
  "cancelled",
];
/** These filters are not statuses. Like `rein runs --failed`, the second also finds a run with a failed job. */
const flags: Record<string, string> = { asking: "&waiting", any_failure: "&failed" };

export function RunsPage() {
  const [{ find, project, flow, status, offset }, change] = useFilters();
  const [starting, setStarting] = useState(false);
  const narrowed = flags[status] ?? (status && url`&status=${status}`);
  const subject = url`&flow=${flow}&project=${project}&find=${find}`;
  const history = useQuery<History>(
    url`/api/runs?waiting_first&limit=${pageSize}&offset=${offset}` + subject + narrowed,
    {
      live: true,
      keep: true,
    },
  );
  // The server reads every flow for this, and only the filter needs it, so the rows come first.
  const listed = useQuery<Answer<"/api/flows">>(history.data ? "/api/flows" : null).data?.flows ?? [];
  const ran = [...(history.data?.week ?? []), ...(history.data?.runs ?? [])];
  const known = [...listed.map(({ name }) => name), ...ran.map(({ flow }) => flow)];
  const flowOptions = [{ value: "", label: "All flows" }, ...new Set([...known, flow].filter(Boolean).sort())];

  const start = (
    <Button variant="primary" icon={Play} onClick={() => setStarting(true)}>
      Start a run
    </Button>
  );
  const none =
    find || project || flow || status || offset ? (
      <Empty
        icon={ListFilter}
        title="No run matches"
        actions={<Button onClick={() => change({ find: "", project: "", flow: "", status: "" })}>Show all runs</Button>}
      />
    ) : (
      <Empty
        icon={Activity}
        title="No runs yet"
        actions={
          <Link className="button" href="/flows">
            Browse the flows
          </Link>
        }
      >
        Start one here, or with <code>rein run</code> in a terminal. A rehearsal needs no key and costs nothing.
      </Empty>
    );
  return (
    <Page title="Runs" actions={start}>
      <Loaded query={history}>
        {({ runs, more, week }) => (
          <>
            <div className="filters row wrap">
              <SubjectFilters />
              <Select label="Flow" hideLabel options={flowOptions} value={flow} onChange={(flow) => change({ flow })} />
              <StatusFilter statuses={statuses} value={status} onChange={(status) => change({ status })} />
              <span className="grow" />
              {!find && !project && <Week week={week} />}
            </div>
            <div className="card">{runs.length > 0 ? <RunTable runs={runs} /> : none}</div>
            <Pager offset={offset} size={pageSize} total={more} onChange={(offset) => change({ offset })} />
          </>
        )}
      </Loaded>
      {starting && <RunDialog onClose={() => setStarting(false)} />}
    </Page>
  );
}

function Week({ week }: Pick<History, "week">) {
  const total = (key: "runs" | "ok" | "usd") => week.reduce((all, flow) => all + flow[key], 0);
  if (week.length === 0) return null;
  return (
    <p className="muted">
      Last 7 days: {count(total("ok"))} of {count(total("runs"))} done, {dollars(total("usd"))} spent
    </p>
  );
}

function RunTable({ runs }: { runs: RunSummary[] }) {
  const now = useNow(runs.some(({ status }) => status === "running"));
  return (
    <table className="table run-table">
      <thead>
        <tr>
          <th>Status</th>
          <th>Task</th>
          <th>Project</th>
          <th>Started</th>
          <th className="number">Took</th>
          <th className="number">Cost</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.id}>
            <td>
              <Status status={standingOf(run)} />
            </td>
            <td>
              <Link className="row-link" href={runLink(run.id)}>
                {run.title || run.flow}
              </Link>
              <div className="row wrap muted small">
                <span className="mono">{run.id}</span>
                {run.fake && <Rehearsal />}
                <JobCount jobs={run.jobs} />
                {run.waiting > 0 && run.status === "running" && <Status status="asking" />}
                {run.cause !== run.status && run.cause}
              </div>
            </td>
            <td title={run.project}>
              <div className="truncate">{folderName(run.project)}</div>
            </td>
            <td className="muted">
              <time dateTime={run.started} title={moment(run.started)}>
                {ago(run.started, now)}
              </time>
            </td>
            <td className="number muted">{took(run, now)}</td>
            <td className={run.fake ? "number muted" : "number"}>
              <Price {...run} />
            </td>
          </tr>
        ))}
      </tbody>
    </table>
  );
}
