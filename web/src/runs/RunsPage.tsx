import "./runs.css";
import { Activity, ListFilter, Play } from "lucide-react";
import { useState } from "react";
import { Link, useSearchParams } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, RunSummary } from "../api/types";
import { ago, count, dollars, moment, useNow } from "../format";
import { Button, Empty, Loaded, Page, Pager, Select } from "../ui";
import { runLink } from "./links";
import { RunDialog } from "./RunDialog";
import { Price, Rehearsal, Shortfall, Status, StatusFilter, took } from "./status";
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

/** The filters live in the address, so that they outlast a reload and can be shared. */
function useFilters() {
  const [params, setParams] = useSearchParams();
  const filters = {
    flow: params.get("flow") ?? "",
    status: params.get("status") ?? "",
    offset: Number(params.get("offset")) || 0,
  };
  const change = (changed: Partial<typeof filters>) => {
    const entries = Object.entries({ ...filters, offset: 0, ...changed }).filter(([, value]) => value);
    setParams(entries.map(([name, value]) => [name, String(value)]));
  };
  return [filters, change] as const;
}

export function RunsPage() {
  const [{ flow, status, offset }, change] = useFilters();
  const [starting, setStarting] = useState(false);
  const narrowed = flags[status] ?? (status && url`&status=${status}`);
  const history = useQuery<History>(url`/api/runs?limit=${pageSize}&offset=${offset}&flow=${flow}` + narrowed, {
    live: true,
    keep: true,
  });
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
    flow || status || offset ? (
      <Empty
        icon={ListFilter}
        title="No run matches"
        actions={<Button onClick={() => change({ flow: "", status: "" })}>Show all runs</Button>}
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
            <div className="row wrap">
              <Select label="Flow" hideLabel options={flowOptions} value={flow} onChange={(flow) => change({ flow })} />
              <StatusFilter statuses={statuses} value={status} onChange={(status) => change({ status })} />
              <span className="grow" />
              <Week week={week} />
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
          <th>Flow</th>
          <th>Run</th>
          <th>Started</th>
          <th className="number">Took</th>
          <th className="number">Cost</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <tr key={run.id}>
            <td>
              <Status status={run.waiting > 0 && run.status === "parked" ? "asking" : run.status} />
            </td>
            <td>
              <div className="row">
                <Link className="row-link truncate" href={runLink(run.id)}>
                  {run.flow}
                </Link>
                {run.fake && <Rehearsal />}
                <Shortfall jobs={run.jobs} />
                {run.waiting > 0 && run.status === "running" && <Status status="asking" />}
                {run.cause !== run.status && <span className="muted small">{run.cause}</span>}
              </div>
            </td>
            <td className="mono muted">{run.id}</td>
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
