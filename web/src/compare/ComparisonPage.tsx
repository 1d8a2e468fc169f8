import type { ReactNode } from "react";
import { Link, useParams } from "wouter";
import { url } from "../api/client";
import { useFiles } from "../api/files";
import { count, dollars, duration, folderName, plural } from "../format";
import { runLink } from "../runs/links";
import { Status } from "../runs/status";
import { Loaded, Notice, Page } from "../ui";
import { Key, marked, percent, Standing } from "./parts";
import { Plot } from "./Plot";
import type { Comparison, Score, Trial } from "./types";

export function ComparisonPage() {
  const { id = "" } = useParams();
  const query = useFiles<Comparison>(url`/api/comparisons/${id}`);
  return (
    <Page title="Comparison" actions={query.data && <Standing status={query.data.status} />}>
      <Loaded query={query}>{(comparison) => <Result {...comparison} />}</Loaded>
    </Page>
  );
}

function Result(comparison: Comparison) {
  const { id, status, project, cases, done, planned, spent, max_cost, scores, notes } = comparison;
  return (
    <>
      <p className="muted">
        <span className="mono">{id}</span> · {plural(cases.length, "case")} of {folderName(project)} · {count(done)} of{" "}
        {plural(planned, "trial")} · {marked(spent.usd, spent)} of {dollars(max_cost)}
      </p>
      {(status === "over_budget" || status === "unfinished") && (
        <Notice tone="warn">
          To go on:{" "}
          <code>
            rein compare resume {id}
            {status === "over_budget" && " --max-cost USD"}
          </code>
        </Notice>
      )}
      <section className="card padded stack" aria-label="Passes against cost">
        <h2>Passes against cost</h2>
        {scores.some(({ trials }) => trials > 0) ? (
          <Plot scores={scores} />
        ) : (
          <p className="muted">No case has been finished by every contender yet.</p>
        )}
        <ul className="comparison-notes">
          {notes.map((note) => (
            <li key={note}>{note}</li>
          ))}
        </ul>
      </section>
      <Sheet title="Scores">
        <thead>
          <tr>
            <th>Contender</th>
            {["Passes", "95% interval", "Cost", "For each pass", "Mean time"].map((heading) => (
              <th key={heading} className="number">
                {heading}
              </th>
            ))}
          </tr>
        </thead>
        <tbody>
          {scores.map((score, index) => (
            <ScoreRow key={score.contender} index={index} {...score} />
          ))}
        </tbody>
      </Sheet>
      <Trials {...comparison} />
    </>
  );
}

/** A table that scrolls sideways in a narrow window, also by the keyboard. */
function Sheet({ title, children }: { title: string; children: ReactNode }) {
  return (
    <section className="card comparison-sheet" aria-label={title} tabIndex={0}>
      <table className="table">{children}</table>
    </section>
  );
}

function ScoreRow({
  index,
  contender,
  passes,
  trials,
  low,
  high,
  cost,
  cost_per_pass,
  seconds,
}: Score & { index: number }) {
  const figures = [
    `${percent(low)} to ${percent(high)}`,
    marked(cost.usd, cost),
    cost_per_pass === null ? "no pass" : marked(cost_per_pass, cost),
    duration(seconds / trials),
  ];
  return (
    <tr>
      <th scope="row">
        <span className="row">
          <Key index={index} />
          {contender}
        </span>
      </th>
      <td className="number">
        {count(passes)} of {count(trials)}
      </td>
      {figures.map((figure, i) => (
        <td key={i} className="number">
          {trials > 0 ? figure : "–"}
        </td>
      ))}
    </tr>
  );
}

function Trials({ cases, contenders, trials, status }: Comparison) {
  const cells = new Map<string, Trial[]>();
  const keyOf = (...names: string[]) => JSON.stringify(names);
  for (const trial of trials) {
    const key = keyOf(trial.case, trial.contender);
    cells.set(key, [...(cells.get(key) ?? []), trial]);
  }
  return (
    <Sheet title="Trials">
      <thead>
        <tr>
          <th>Case</th>
          {contenders.map(({ name }) => (
            <th key={name}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {cases.map(({ name, title }) => (
          <tr key={name}>
            <th scope="row">
              <span className="mono muted">{name}</span> {title}
            </th>
            {contenders.map((contender) => (
              <td key={contender.name}>
                <div className="row wrap">
                  {cells.get(keyOf(name, contender.name))?.map((trial) => (
                    <TrialLink key={trial.round} trial={trial} running={status === "running"} />
                  ))}
                </div>
              </td>
            ))}
          </tr>
        ))}
      </tbody>
    </Sheet>
  );
}

function TrialLink({ trial, running }: { trial: Trial; running: boolean }) {
  const { contender, round, run, verdict, why } = trial;
  const status = verdict ?? (run ? (running ? "running" : "interrupted") : "pending");
  const badge = <Status status={status} />;
  if (!run) return <span title={why}>{badge}</span>;
  const label = `${contender} on ${trial.case}, trial ${round}: ${status}${why ? `. ${why}` : ""}`;
  return (
    <Link href={runLink(run)} title={why} aria-label={label}>
      {badge}
    </Link>
  );
}
