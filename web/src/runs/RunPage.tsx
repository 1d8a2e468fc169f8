import "./runs.css";
import { useState } from "react";
import { Link, useParams, useSearchParams } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import { dollars, moment, useNow } from "../format";
import { Loaded, Tabs, useTitle } from "../ui";
import { RunActions } from "./actions";
import { RunGraph } from "./RunGraph";
import { lookOf, Price, Rehearsal, Shortfall, Status, took } from "./status";
import { StepList } from "./StepList";
import { StepPanel } from "./StepPanel";
import { Summary } from "./Summary";
import { Timeline } from "./Timeline";
import type { Run } from "./types";

const views = ["Graph", "Timeline", "Steps"] as const;

export function RunPage() {
  const { id } = useParams<{ id: string }>();
  const query = useQuery<Run>(url`/api/runs/${id}/overview`, { live: true });
  return <Loaded query={query}>{(run) => <RunView key={run.id} run={run} />}</Loaded>;
}

function RunView({ run }: { run: Run }) {
  const [params] = useSearchParams();
  const [view, setView] = useState<(typeof views)[number]>("Graph");
  const step = params.get("step") ?? "";
  useTitle(`${lookOf(run.status).label}: ${run.flow}`);
  return (
    <div className="run">
      <Header run={run} />
      <section className="run-views" aria-label="Steps">
        <Tabs label="View" tabs={views} value={view} onChange={setView}>
          {view === "Graph" && <RunGraph run={run} chosen={step} />}
          {view === "Timeline" && <Timeline run={run} chosen={step} />}
          {view === "Steps" && (
            <div className="padding">
              <StepList run={run.id} />
            </div>
          )}
        </Tabs>
      </section>
      <section className="run-panel" aria-label={step ? "Step" : "Summary"}>
        {step ? <StepPanel key={step} run={run} path={step} seq={Number(params.get("pass"))} /> : <Summary run={run} />}
      </section>
    </div>
  );
}

function Header({ run }: { run: Run }) {
  const now = useNow(run.status === "running");
  return (
    <header className="run-head">
      <div className="grow">
        <div className="row">
          <h1 className="truncate">{run.flow}</h1>
          <span role="status" className="row">
            <Status
              status={run.status === "parked" && run.waiting.some(({ decide }) => decide) ? "asking" : run.status}
            />
          </span>
          {run.fake && <Rehearsal />}
          <Shortfall jobs={run.jobs} />
        </div>
        <p className="muted small">
          <Link href="/runs">Runs</Link> / <code>{run.id}</code> · {moment(run.started)} · {took(run, now)}
        </p>
      </div>
      <Budget run={run} />
      <RunActions run={run} />
    </header>
  );
}

function Budget({ run: { spend, max_cost: cap, status } }: { run: Run }) {
  const share = cap > 0 ? Math.min(spend.usd / cap, 1) : 0;
  const tone = status === "over_budget" ? "bad" : share > 0.8 ? "warn" : "accent";
  return (
    <div className="budget">
      <p>
        <strong>
          <Price {...spend} unpriced={spend.unpriced.length > 0} />
        </strong>{" "}
        <span className="muted">of {dollars(cap)}</span>
      </p>
      <div
        className="meter"
        role="meter"
        aria-label="Spend against the cap"
        aria-valuemax={cap}
        aria-valuenow={Math.min(spend.usd, cap)}
      >
        <span className={`tone-${tone}`} style={{ width: `${100 * share}%` }} />
      </div>
    </div>
  );
}
