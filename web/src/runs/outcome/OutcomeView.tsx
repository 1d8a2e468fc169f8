import "./outcome.css";
import { Link } from "wouter";
import type { Query } from "../../api/hooks";
import { plural } from "../../format";
import { Loaded, Notice, Section } from "../../ui";
import { Running } from "../Activity";
import { StepLink, viewLink } from "../links";
import { useJobs } from "../names";
import { Judgement } from "../passes";
import { Waits } from "../questions/Waits";
import { RunDetails } from "../RunDetails";
import { hasEnded, lookOf } from "../status";
import { Prose, Reason } from "../texts";
import type { Outcome, Run } from "../types";
import { Jobs } from "./Jobs";
import { Doubts, Work } from "./Work";

interface Props {
  run: Run;
  outcome: Query<Outcome>;
  offset: number;
  onPage: (offset: number) => void;
}

/** Questions come first, where nothing that arrives later can push them about. */
export function OutcomeView({ run, outcome, ...paging }: Props) {
  const waiting = hasEnded(run) ? [] : run.waiting;
  const unlisted = waiting.length && run.waiting_total - waiting.length;
  return (
    <div className="outcome stack padding">
      <Waits run={run.id} waits={waiting} notes />
      {unlisted > 0 && <p className="muted">And {plural(unlisted, "more waiting step")}, under Steps.</p>}
      <Stop run={run} />
      {run.restored.map((note) => (
        <Notice key={note}>The last redo {note}</Notice>
      ))}
      {run.unsigned && (
        <Notice tone="warn">
          <p className="verbatim">Warning: {run.unsigned}</p>
        </Notice>
      )}
      <Running run={run} />
      <Loaded query={outcome}>
        {(outcome) => (
          <>
            {run.status === "running" && outcome.finished && (
              <Notice tone="accent">
                The work has ended. rein is pushing it, or waiting for its pull request's checks and reviews.
              </Notice>
            )}
            {(outcome.finished || ![run.status, outcome.status].includes("running")) &&
              (outcome.files.length > 0 || outcome.tests) && <Doubts of={outcome.doubts} />}
            {outcome.jobs.length > 0 && <Jobs run={run} outcome={outcome} {...paging} />}
            <Work run={run.id} work={outcome} />
          </>
        )}
      </Loaded>
      <Revisions run={run} />
      {run.result && run.result.size > 0 && (
        <Section title="Result">
          <Prose excerpt={run.result} markdown={run.prose} />
        </Section>
      )}
      {run.task.size > 0 && (
        <Section title="Task">
          <Prose excerpt={run.task} markdown={false} />
        </Section>
      )}
      {run.promises.length > 0 && (
        <Section title="Promises">
          {run.promises.map(({ text, status, detail }, i) => (
            <Judgement key={i} name={text} status={status} detail={detail} />
          ))}
        </Section>
      )}
      <RunDetails run={run} />
    </div>
  );
}

function Stop({ run }: { run: Run }) {
  if (!run.message || run.status === "parked") return null;
  return (
    <Notice tone={lookOf(run.status).tone}>
      <strong>
        Stopped
        {run.stopped_at && (
          <>
            {" "}
            at <StepLink run={run.id} step={run.stopped_at} />
          </>
        )}
      </strong>
      <Reason text={run.message} />
    </Notice>
  );
}

function Revisions({ run }: { run: Run }) {
  const jobs = useJobs();
  if (run.revisions.length === 0) return null;
  return (
    <Section title="Revisions">
      {run.revisions.map(({ job, note }, i) => (
        <div key={i} className="card padded">
          <p className="row wrap">
            <strong className="grow">
              Revision {i + 1}
              {job && ` of ${jobs.find(({ path }) => path === job)?.name ?? job}`}
            </strong>
            <Link href={viewLink(run.id, "Changes", { since: i + 1 })}>What has changed since</Link>
          </p>
          <p className="verbatim">{note.text}</p>
        </div>
      ))}
    </Section>
  );
}
