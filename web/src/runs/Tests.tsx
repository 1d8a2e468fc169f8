import { count } from "../format";
import { Facts } from "../ui";
import type { Evidence } from "./types";

const mostListed = 20;

function listed(names: string[] = []) {
  if (names.length === 0) return undefined;
  const more = names.length - mostListed;
  const lines = more > 0 ? [...names.slice(0, mostListed), `and ${count(more)} more`] : names;
  return <span className="verbatim">{lines.join("\n")}</span>;
}

/** The results of the project's tests, by name. */
export function Tests({ evidence }: { evidence: Evidence }) {
  const nameless = evidence.exit_code_only ?? [];
  const named = (names: string[]) => listed(names.filter((name) => !nameless.includes(name)));
  return (
    <Facts
      of={{
        Suites: listed(evidence.commands),
        Passing:
          nameless.length < evidence.commands.length &&
          `${count(evidence.passed)}, of which ${count(evidence.still_passing)} passed at the start`,
        Failing: named(evidence.failing),
        "Failed before, and pass now": named(evidence.fixed),
        "Already broken": listed(evidence.already_broken),
        Flaky: listed(evidence.flaky),
        "Old tests changed": listed(evidence.changed_tests),
        "Test files changed": listed(evidence.changed_test_files),
        "New dependencies": listed(evidence.new_dependencies),
        "Allowed by a person": listed(evidence.allowed),
        "Weaker: judged only by exit code": listed(nameless),
        Notes: listed(evidence.notes),
      }}
    />
  );
}
