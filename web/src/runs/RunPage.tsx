import "./runs.css";
import { useEffect, useState } from "react";
import { useLocation, useParams, useSearchParams } from "wouter";
import { url } from "../api/client";
import { useQuery, useReloadOn, type Query } from "../api/hooks";
import { later, Loaded, Tabs, useTitle } from "../ui";
import { RunActions } from "./actions/RunActions";
import { Activity } from "./Activity";
import { viewLink, views, type View } from "./links";
import { JobNames } from "./names";
import { jobsToAPage } from "./outcome/Jobs";
import { OutcomeView } from "./outcome/OutcomeView";
import { RunChanges } from "./RunChanges";
import { RunHead } from "./RunHead";
import { lookOf, standingOf } from "./status";
import { StepList } from "./StepList";
import { StepPanel } from "./StepPanel";
import { Timeline } from "./Timeline";
import type { Outcome, Run } from "./types";

const RunGraph = later(async () => (await import("./RunGraph")).RunGraph);

export function RunPage() {
  const { id } = useParams<{ id: string }>();
  const query = useQuery<Run>(url`/api/runs/${id}/overview`, { live: true });
  useReloadAtDeadline(query);
  return (
    <Loaded query={query}>
      {(run) => (
        <JobNames key={run.id} run={run}>
          <RunView run={run} />
        </JobNames>
      )}
    </Loaded>
  );
}

/** No event says that a parked step's time has run out. */
function useReloadAtDeadline({ data, reload }: Query<Run>) {
  useEffect(() => {
    const deadlines = data?.waiting.flatMap(({ until, lapsed }) => (until && !lapsed ? Date.parse(until) : [])) ?? [];
    if (deadlines.length === 0) return;
    const [soonest, latest] = [2000, 3_600_000];
    const timer = setTimeout(reload, Math.min(Math.max(Math.min(...deadlines) - Date.now(), soonest), latest));
    return () => clearTimeout(timer);
  }, [data, reload]);
}

/** An outcome costs some calls of git for each job, so while jobs run it is read only as they begin and end. */
function versionOf({ status, jobs, steps, passes_total }: Run): string {
  const atWork = [...new Set(steps.map(({ path }) => path.split("]")[0]))];
  return JSON.stringify([status, jobs, jobs && status === "running" ? atWork : passes_total]);
}

const showsSteps = (view: View) => view !== "Outcome" && view !== "Changes";

/** The view is in the address. A link to a step names none, and is shown in whichever view of steps was last open. */
function useView(step: string): View {
  const [params] = useSearchParams();
  const [ofSteps, setOfSteps] = useState<View>("Graph");
  const asked = views.find((view) => view.toLowerCase() === params.get("view"));
  if (asked && showsSteps(asked) && asked !== ofSteps) setOfSteps(asked);
  return asked ?? (step ? ofSteps : "Outcome");
}

function RunView({ run }: { run: Run }) {
  const [params] = useSearchParams();
  const [, navigate] = useLocation();
  const step = params.get("step") ?? "";
  const view = useView(step);
  const [offset, setOffset] = useState(0);
  const outcome = useQuery<Outcome>(url`/api/runs/${run.id}/outcome?offset=${offset}&limit=${jobsToAPage}`, {
    keep: true,
  });
  useReloadOn(versionOf(run), outcome.reload);
  useTitle(`${lookOf(standingOf(run)).label}: ${run.title || run.flow}`);
  const choose = (to: View) => navigate(viewLink(run.id, to, showsSteps(to) ? { step } : {}));
  return (
    <div className={showsSteps(view) ? "run with-panel" : "run"}>
      <RunHead run={run}>
        <RunActions run={run} view={view} outcome={outcome.data} />
      </RunHead>
      <section className="run-views" aria-label="The run">
        <Tabs label="View" tabs={views} value={view} onChange={choose}>
          {view === "Outcome" && <OutcomeView run={run} outcome={outcome} offset={offset} onPage={setOffset} />}
          {view === "Changes" && <RunChanges run={run} />}
          {view === "Graph" && <RunGraph run={run} chosen={step} />}
          {view === "Timeline" && <Timeline run={run} chosen={step} />}
          {view === "Steps" && (
            <div className="padding">
              <StepList run={run.id} />
            </div>
          )}
        </Tabs>
      </section>
      {showsSteps(view) && (
        <section className="run-panel" aria-label={step ? "Step" : "Activity"}>
          {step ? (
            <StepPanel key={step} run={run} path={step} seq={Number(params.get("pass"))} />
          ) : (
            <Activity run={run} />
          )}
        </section>
      )}
    </div>
  );
}
