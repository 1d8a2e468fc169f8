import { useState, type ReactNode } from "react";
import { url } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Answer } from "../../api/types";
import { count, plural } from "../../format";
import { Badge, Button, Loaded, type Tone } from "../../ui";
import { Log } from "../texts";
import type { TestResults } from "../types";

/** What the project's tests have shown, as the report has it. */
export function Evidence({ run, job, tests }: { run: string; job: string; tests: TestResults }) {
  const named = tests.exit_code_only.length < tests.commands.length;
  const withOutput = (name: string) => <Failure {...{ run, job, name }} />;
  return (
    <div className="evidence card padded stack">
      <p className="verbatim">
        <strong>{tests.holds ? "" : "The tests went against this work. "}</strong>
        {headline(tests, named)} <code className="muted">{tests.commands.join("; ")}</code>
      </p>
      <Names title="Failing now" tone="bad" names={tests.failing}>
        {withOutput}
      </Names>
      <Names title="Failed before, and pass now" tone="good" names={tests.fixed}>
        {withOutput}
      </Names>
      <Names title="New, and passing" tone="good" names={tests.new} />
      <Names title="Old tests that changed" tone="warn" names={tests.changed} />
      <Names title="Old test files that changed" tone="warn" names={tests.changed_files} />
      <Names title="Objections that a person overruled" tone="warn" names={tests.allowed} />
      <Names title="Already broken" tone="neutral" names={tests.already_broken}>
        {withOutput}
      </Names>
      <Names title="Flaky" tone="neutral" names={tests.flaky} />
      {named && <Names title="Judged only by exit code" tone="warn" names={tests.exit_code_only} />}
      {tests.omitted > 0 && (
        <p className="muted small">The record has no room for {plural(tests.omitted, "more name")}.</p>
      )}
    </div>
  );
}

function headline({ claim, passed, still_passing }: TestResults, named: boolean): string {
  if (claim === "start") return "The tests ran only before the work began.";
  if (!named) return "Only an exit code judged it, which is weaker than tests' names.";
  return `Passing: ${plural(passed, "test")}, of which ${count(still_passing)} passed at the start.`;
}

interface NamesProps {
  title: string;
  tone: Tone;
  names: string[];
  children?: (name: string) => ReactNode;
}

function Names({ title, tone, names, children = (name) => <code>{name}</code> }: NamesProps) {
  const [shown, setShown] = useState(10);
  if (names.length === 0) return null;
  return (
    <div role="group" aria-label={title}>
      <h3 className="row">
        {title} <Badge tone={tone}>{count(names.length)}</Badge>
      </h3>
      <ul>
        {names.slice(0, shown).map((name) => (
          <li key={name}>{children(name)}</li>
        ))}
      </ul>
      {names.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown * 10)}>
          Show more
        </Button>
      )}
    </div>
  );
}

function Failure(props: { run: string; job: string; name: string }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <code>{props.name}</code>
      </summary>
      {open && <Output {...props} />}
    </details>
  );
}

function Output({ run, job, name }: { run: string; job: string; name: string }) {
  return (
    <Loaded query={useQuery<Answer<"/api/runs/{run}/failures">>(url`/api/runs/${run}/failures?job=${job}`)}>
      {({ failures }) => {
        const output = failures.find(({ test }) => test === name)?.output;
        return output ? <Log text={output} /> : <p className="muted small">No output of its failure is on record.</p>;
      }}
    </Loaded>
  );
}
