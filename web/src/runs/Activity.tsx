import { count, dollars, moment, plural } from "../format";
import { Facts, Notice, Section } from "../ui";
import { StepLink } from "./links";
import { describeCounts, Progress, StatusIcon } from "./status";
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
      <Details run={run} />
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

function takeoversOf({ takeover_usd: usd, unmeasured_takeovers: unmeasured }: Run["spend"]) {
  const sums = [usd && dollars(usd), unmeasured && `${plural(unmeasured, "takeover")} of unknown cost`].filter(Boolean);
  return sums.length > 0 && `${sums.join(", and ")}, outside the cap and the cost above`;
}

export function Details({ run: { id, spend, workdir, branch, dir } }: { run: Run }) {
  return (
    <Section title="Details">
      <Facts
        of={{
          Run: <code>{id}</code>,
          "Model calls": count(spend.calls),
          Tokens: spend.calls > 0 && `${count(spend.input_tokens)} in, ${count(spend.output_tokens)} out`,
          "Without a price": spend.unpriced.join(", "),
          Billing: spend.list_price_equivalent
            ? "On a subscription: the cost is at list prices, and is not a bill"
            : spend.list_price_usd !== undefined &&
              `${dollars(spend.list_price_usd)} of it is on a subscription, at list prices`,
          Takeovers: takeoversOf(spend),
          "Work folder": <code>{workdir}</code>,
          Branch: branch && <code>{branch}</code>,
          Record: <code>{dir}</code>,
        }}
      />
    </Section>
  );
}
