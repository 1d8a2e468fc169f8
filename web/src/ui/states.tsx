import { TriangleAlert, type LucideIcon } from "lucide-react";
import type { ReactNode } from "react";
import { ApiError } from "../api/client";
import type { Query } from "../api/hooks";
import type { Problem } from "../api/types";
import type { Tone } from "./Badge";
import { Button } from "./Button";
import { TrustQuestion } from "./Trust";

interface EmptyProps {
  icon: LucideIcon;
  title: string;
  tone?: Tone;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Empty({ icon: Icon, title, tone = "neutral", actions, children }: EmptyProps) {
  return (
    <div className={`state tone-${tone}`}>
      <Icon />
      <h2>{title}</h2>
      <div className="muted verbatim">{children}</div>
      {actions && <div className="row">{actions}</div>}
    </div>
  );
}

export function ErrorState({ error, retry }: { error: Error; retry?: () => void }) {
  const missing = error instanceof ApiError && error.status === 404;
  return (
    <Empty
      icon={TriangleAlert}
      tone="bad"
      title={missing ? "Not found" : "This could not be loaded"}
      actions={retry && <Button onClick={retry}>Try again</Button>}
    >
      <p role="alert">{error.message}</p>
    </Empty>
  );
}

/** Why an action failed, with the problems that the server found. If it lacks trust, this asks for it. */
export function ErrorNotice({ error }: { error?: Error }) {
  if (!error) return null;
  const { problems = [], untrusted } = error instanceof ApiError ? error : {};
  // A warning stands in the way of nothing.
  const errors = problems.filter(({ severity }) => severity === "error");
  if (!untrusted) return <Refusal message={error.message} problems={errors} />;
  const others = errors.filter(({ kind }) => kind !== "untrusted");
  return (
    <>
      <TrustQuestion key={untrusted.digest} offer={untrusted} />
      {others.length > 0 && <Refusal message={error.message} problems={others} />}
    </>
  );
}

function Refusal({ message, problems }: { message: string; problems: Problem[] }) {
  return (
    <div role="alert" className="notice tone-bad">
      <p className="verbatim">{problems.length > 0 ? "These problems stand in the way:" : message}</p>
      {problems.length > 0 && (
        <ul>
          {problems.map((problem, i) => (
            <li key={i}>
              {problem.node_id && <code>{problem.node_id}: </code>}
              {problem.message} <span className="muted">{problem.hint}</span>
            </li>
          ))}
        </ul>
      )}
    </div>
  );
}

/** Shows a query's data, or else that it is on its way or why it is not. */
export function Loaded<T>({ query, children }: { query: Query<T>; children: (data: T) => ReactNode }) {
  if (query.data !== undefined) return children(query.data);
  if (query.error) return <ErrorState error={query.error} retry={query.reload} />;
  return (
    <p role="status" className="loading">
      Loading…
    </p>
  );
}
