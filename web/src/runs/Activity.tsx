import { moment } from "../format";
import { Notice, Section } from "../ui";
import { StepLink } from "./links";
import { describeCounts, Progress } from "./Progress";
import { RunDetails } from "./RunDetails";
import { StatusIcon } from "./status";
import { Log, PassText } from "./texts";
import type { Run } from "./types";

const mostFollowed = 3;
const longestTail = 8000;

/** What the panel shows while no step is chosen. */
export function Activity({ run }: { run: Run }) {
  return (
    <div className="activity stack padding" role="group" aria-label="About the run" tabIndex={0}>
      <Section title="Progress">
        <Progress counts={run.counts} />
        <p className="muted small">
          {describeCounts(run.counts)}. Choose a step to see its output, prompt, diff and cost.
        </p>
      </Section>
      <Running run={run} />
      <RunDetails run={run} />
    </div>
  );
}

/** The output of the first few steps that are running. */
export function Running({ run }: { run: Run }) {
  return (
    <>
      {run.steps.slice(0, mostFollowed).map(({ path, pass = 0, outage }) => (
        <div key={path} className="section stack">
          <p className="row">
            <StatusIcon status="running" />
            <StepLink run={run.id} step={path} />
          </p>
          {outage && (
            <Notice tone="warn">
              <strong>
                Waiting for {outage.vendor} since {moment(outage.since)}
              </strong>
              <p className="verbatim">{outage.reason}</p>
            </Notice>
          )}
          <PassText run={run.id} seq={pass} name="log" growing empty="No output yet.">
            {(text) => <Log text={text.slice(-longestTail)} />}
          </PassText>
        </div>
      ))}
    </>
  );
}
