import { CircleAlert, TriangleAlert } from "lucide-react";
import type { Problem } from "../api/types";
import { plural } from "../format";
import { grouped, stepsOf, withUpstream, type Draft, type Format } from "./draft";

const loose: Problem = {
  file: null,
  line: null,
  column: null,
  node_id: null,
  kind: "loose_injector",
  severity: "warning",
  message: "this injector leads to no agent, so it is not saved",
  hint: "drag from its handle to an agent",
};

/** Sorts the checker's problems by node key. An injector that the file cannot hold yet is marked too. */
export function problemsByNode(format: Format, draft: Draft, problems: Problem[]): Map<string, Problem[]> {
  const byId = grouped(problems, ({ node_id }) => node_id ?? "");
  byId.delete("");
  const steps = stepsOf(draft).map(({ key }) => key);
  const used = new Set(withUpstream(steps, draft.links));
  return new Map(
    draft.nodes.map((node) => {
      const id = format.problemId(node);
      return [node.key, id === "" && !used.has(node.key) ? [loose] : (byId.get(id) ?? [])];
    }),
  );
}

export function ProblemText({ problem: { severity, message, hint } }: { problem: Problem }) {
  return (
    <span className={`problem tone-${severity === "error" ? "bad" : "warn"}`}>
      {severity === "error" ? <CircleAlert aria-label="Error" /> : <TriangleAlert aria-label="Warning" />}
      <span className="grow">
        {message}
        {hint && <span className="muted"> — {hint}</span>}
      </span>
    </span>
  );
}

const mostListed = 200;

export function ProblemList({ problems, onShow }: { problems: Problem[]; onShow: (problem: Problem) => void }) {
  if (problems.length === 0) return null;
  const errors = problems.filter(({ severity }) => severity === "error").length;
  const errorsFirst = problems.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const counted = (n: number, word: string) => (n === 0 ? [] : [plural(n, word)]);
  return (
    <details className="problems" open>
      <summary>{[...counted(errors, "error"), ...counted(problems.length - errors, "warning")].join(", ")}</summary>
      <ul aria-label="Problems">
        {errorsFirst.slice(0, mostListed).map((problem, i) => (
          <li key={i}>
            <button type="button" onClick={() => onShow(problem)}>
              <ProblemText problem={problem} />
              <code className="muted">
                {problem.node_id ?? [problem.file?.split("/").at(-1), problem.line].filter(Boolean).join(":")}
              </code>
            </button>
          </li>
        ))}
      </ul>
    </details>
  );
}
