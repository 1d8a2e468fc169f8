import { useState } from "react";
import { moment } from "../format";
import { RunLine } from "../runs/RunLine";
import { Waits } from "../runs/questions/Waits";
import { Facts, Markdown, Notice, Section } from "../ui";
import { Halt } from "./Halt";
import { Problems, Standing, standingOf } from "./parts";
import { Plan } from "./Plan";
import { asksAbout, Proposal } from "./Proposal";
import { StartDialog } from "./StartDialog";
import type { Item, Report, Task } from "./types";

export function ItemView({ item }: { item: Item }) {
  const { run, approvals, proposals } = item;
  const otherQuestions = approvals.filter((wait) => !proposals.some((offer) => asksAbout(wait, offer)));
  return (
    <div className="stack">
      <Terms item={item} />
      <Problems of={item.problems} />
      {item.warnings.length > 0 && (
        <Notice tone="warn">
          <Lines of={item.warnings} />
        </Notice>
      )}
      {item.tasks.length > 0 && <Tasks tasks={item.tasks} />}
      {run && <Waits key={run.id} run={run.id} waits={otherQuestions} />}
      {proposals.map((offer) => (
        <Proposal key={offer.index} item={item} offer={offer} />
      ))}
      {item.report && <Review report={item.report} />}
      <Plan item={item.id} />
    </div>
  );
}

function Terms({ item }: { item: Item }) {
  const { run } = item;
  const [carrying, setCarrying] = useState(false);
  const idle = item.status !== "complete" && run?.status !== "running" && item.approvals.length === 0;
  return (
    <section className="card padded stack">
      <div className="row wrap work-title">
        <h2 className="verbatim">{item.goal || item.id}</h2>
        <Standing status={standingOf(item)} />
      </div>
      <Facts
        of={{
          Constraints: item.constraints,
          "Done when": item.done_condition,
          Run: run && <RunLine run={run}>{run.id}</RunLine>,
        }}
      />
      {idle && <Halt item={item.id} onCarryOn={() => setCarrying(true)} />}
      {carrying && (
        <StartDialog title={`Carry on ${item.id}`} from={{ item: item.id }} onClose={() => setCarrying(false)} />
      )}
    </section>
  );
}

function Lines({ of }: { of: string[] | null }) {
  return of?.map((line, i) => <div key={i}>{line}</div>);
}

function Tasks({ tasks }: { tasks: Task[] }) {
  return (
    <div className="card">
      <table className="table work-tasks" aria-label="Tasks">
        <thead>
          <tr>
            <th>Task</th>
            <th>Files</th>
            <th>Verify</th>
            <th>State</th>
          </tr>
        </thead>
        <tbody>
          {tasks.map(({ id, title, files, verify, dependencies, status }) => (
            <tr key={id}>
              <td>
                {title || id}
                <div className="muted small">
                  {[title && id, dependencies?.length && `after ${dependencies.join(", ")}`]
                    .filter(Boolean)
                    .join(" · ")}
                </div>
              </td>
              <td className="mono" data-label="Files">
                <Lines of={files} />
              </td>
              <td className="mono" data-label="Verify">
                <Lines of={verify} />
              </td>
              <td>
                <Standing status={status} />
              </td>
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}

function Review({ report }: { report: Report }) {
  const decided = report.proposals.filter(({ decision }) => decision);
  return (
    <section className="card padded stack" aria-label="Review">
      <div className="row wrap">
        <h2>Review</h2>
        <Standing status={report.route === "blocked" ? "blocked" : report.recommendation} />
        <span className="grow" />
        <span className="muted small">
          {moment(report.at)}
          {report.answered && " · work has gone on since"}
        </span>
      </div>
      {report.overruled && <Notice tone="warn">rein did not take this as acceptance. {report.overruled}</Notice>}
      <Markdown text={report.findings.replace(/^## Reviewer Report.*/, "")} />
      {decided.length > 0 && (
        <Section title="Memory">
          {decided.map(({ fact, decision }, i) => (
            <p key={i} className="verbatim">
              <Standing status={decision ?? null} /> {fact}
            </p>
          ))}
        </Section>
      )}
    </section>
  );
}
