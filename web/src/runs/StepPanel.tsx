import { ArrowLeft, Check, RotateCcw } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import { dollars, duration } from "../format";
import { Button, Loaded } from "../ui";
import { Accept, Redo } from "./actions/Resume";
import { runLink } from "./links";
import { useStanding, useStepName } from "./names";
import { hasEnded, Status } from "./status";
import { StepTabs } from "./StepTabs";
import type { Run, StepDetail } from "./types";

export function StepPanel({ run, path, seq }: { run: Run; path: string; seq: number }) {
  const query = useQuery<StepDetail>(url`/api/runs/${run.id}/step?path=${path}`, { live: true });
  const step = query.data?.step;
  const parent = query.data?.parent;
  const { job: parentJob } = useStepName(parent ?? "");
  const back = `Back to ${parentJob ?? (parent || "the outcome")}`;
  const named = useStepName(path);
  const standingOf = useStanding();
  const [asking, ask] = useState<"redo" | "accept">();
  const close = () => ask(undefined);
  return (
    <>
      <header className="step-head row wrap">
        {named.job && (
          <p className="job-of truncate" title={named.job}>
            {named.job}
          </p>
        )}
        <Link className="button quiet icon-only" href={runLink(run.id, parent)} aria-label={back} title={back}>
          <ArrowLeft />
        </Link>
        <div className="grow">
          <h2 className="truncate" title={path}>
            {named.step}
          </h2>
          {step && (
            <p className="muted small truncate">
              {[step.kind, step.outcome, step.seconds && duration(step.seconds), step.usd && dollars(step.usd)]
                .filter(Boolean)
                .join(" · ")}
            </p>
          )}
        </div>
        {step && <Status status={standingOf(step)} />}
        {step && run.status !== "running" && step.status !== "pending" && step.status !== "unreached" && (
          <Button icon={RotateCcw} onClick={() => ask("redo")}>
            Redo from here
          </Button>
        )}
        {step?.status === "failed" && !step.inside && run.status !== "running" && run.status !== "ok" && (
          <Button icon={Check} onClick={() => ask("accept")}>
            Done by hand
          </Button>
        )}
        {asking === "redo" && <Redo run={run} from={path} onClose={close} />}
        {asking === "accept" && <Accept run={run} step={path} onClose={close} />}
      </header>
      <Loaded query={query}>
        {(detail) => <StepTabs run={run} detail={hasEnded(run) ? { ...detail, waiting: [] } : detail} wanted={seq} />}
      </Loaded>
    </>
  );
}
