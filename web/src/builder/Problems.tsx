import { CircleAlert, TriangleAlert } from "lucide-react";
import type { Problem } from "../api/types";
import { plural } from "../format";
import type { Finding } from "./findings";
import { titleOf } from "./kinds";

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

export function ProblemList({ problems, onShow }: { problems: Finding[]; onShow: (problem: Finding) => void }) {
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
                {(problem.node && titleOf(problem.node)) ??
                  problem.node_id ??
                  [problem.file?.split("/").at(-1), problem.line].filter(Boolean).join(":")}
              </code>
            </button>
          </li>
        ))}
      </ul>
    </details>
  );
}
