import { count, dollars, moment, plural } from "../format";
import { Facts, Notice, Section } from "../ui";
import { StepLink } from "./links";
import { Judgement } from "./passes";
import { describeCounts, hasEnded, lookOf, Progress, StatusIcon } from "./status";
import { Tests } from "./Tests";
import { Log, PassText, Prose } from "./texts";
import type { Run } from "./types";
import { keyOf, Wait } from "./Waiting";

const mostFollowed = 3;
const longestTail = 8000;

/** What the panel shows while no step is chosen: first whatever needs a person, then what is going on. */
export function Summary({ run }: { run: Run }) {
  const waiting = hasEnded(run) ? [] : run.waiting;
  const unlisted = waiting.length && run.waiting_total - waiting.length;
  return (
    <div className="summary stack padding" role="group" aria-label="About the run" tabIndex={0}>
      {run.message && run.status !== "parked" && (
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
          <p className="verbatim">{run.message}</p>
        </Notice>
      )}
      {waiting.map((wait) => (
        <Wait key={keyOf(wait)} run={run.id} wait={wait} />
      ))}
      {unlisted > 0 && <p className="muted">And {plural(unlisted, "more waiting step")}, under Steps.</p>}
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
      {run.result && run.result.size > 0 && (
        <Section title="Result">
          <Prose excerpt={run.result} />
        </Section>
      )}
      {run.task.size > 0 && (
        <Section title="Task">
          <Prose excerpt={run.task} />
        </Section>
      )}
      {run.tests && (
        <Section title="Tests">
          <Tests evidence={run.tests} />
        </Section>
      )}
      {run.promises.length > 0 && (
        <Section title="Promises">
          {run.promises.map(({ text, status, detail }, i) => (
            <Judgement key={i} name={text} status={status} detail={detail} />
          ))}
        </Section>
      )}
      <Section title="Progress">
        <Progress counts={run.counts} />
        <p className="muted small">
          {describeCounts(run.counts)}. Choose a step to see its output, prompt, diff and cost.
        </p>
      </Section>
      <Section title="Details">
        <Details run={run} />
      </Section>
    </div>
  );
}

function Details({ run: { spend, workdir, branch, dir } }: { run: Run }) {
  return (
    <Facts
      of={{
        "Model calls": count(spend.calls),
        Tokens: spend.calls > 0 && `${count(spend.input_tokens)} in, ${count(spend.output_tokens)} out`,
        "Without a price": spend.unpriced.join(", "),
        Billing: spend.list_price_equivalent
          ? "On a subscription: the cost is at list prices, and is not a bill"
          : spend.list_price_usd !== undefined &&
            `${dollars(spend.list_price_usd)} of it is on a subscription, at list prices`,
        "Work folder": <code>{workdir}</code>,
        Branch: branch && <code>{branch}</code>,
        Record: <code>{dir}</code>,
      }}
    />
  );
}
