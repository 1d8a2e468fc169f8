import { count, dollars, duration, moment } from "../format";
import { Code, Facts, Notice } from "../ui";
import { lookOf, Status } from "./status";
import { Tests } from "./Tests";
import { Log, Reason } from "./texts";
import type { Pass, Span } from "./types";

const phases: Record<string, string> = {
  gather: "gathering",
  regate: "gates again",
  confirm: "confirming",
  merge: "merging",
  restore: "restoring files",
  decide: "decision",
  signal: "signal",
  edit: "your edit",
  takeover: "taken over by a person",
  "hand back": "handed back",
  accept: "accepted by hand",
};

/** What sets a pass apart from the other passes of its step. */
export function describePass({ round, phase }: Pick<Span, "round" | "phase">): string {
  return [round > 1 && `round ${round}`, phases[phase]].filter(Boolean).join(", ");
}

export function Judgement({ name, status, detail }: { name: string; status: string; detail?: string }) {
  return (
    <div className="section stack">
      <p className="row">
        <Status status={status} />
        <span className="verbatim">{name}</span>
      </p>
      {detail &&
        (status === "unchecked" ? (
          <p className="muted small">{detail}</p>
        ) : (
          <div className="reason">
            <Log text={detail} />
          </div>
        ))}
    </div>
  );
}

/** How a pass ended, where there is more to say than its status. */
export function Ending({ pass: { why, outcome, decision, message, notes } }: { pass: Pass }) {
  return (
    <>
      {decision && (
        <Notice tone={decision.approved ? "good" : "bad"}>
          <strong>
            {decision.approved ? "Approved" : "Rejected"}
            {decision.choice && ` as ${decision.choice}`}
            {decision.by && ` by ${decision.by}`}
          </strong>
          <p className="verbatim">{decision.note}</p>
        </Notice>
      )}
      {why && !decision && outcome !== "waiting" && (
        <Notice tone={lookOf(outcome).tone}>
          <Reason text={why} />
        </Notice>
      )}
      {[message, ...(notes ?? [])].map(
        (text, i) =>
          text && (
            <Notice key={i}>
              <p className="verbatim">{text}</p>
            </Notice>
          ),
      )}
    </>
  );
}

export function Gates({ pass }: { pass: Pass }) {
  if (pass.gates.length === 0 && !pass.tests) return <p className="muted">No gate judged this pass.</p>;
  return (
    <>
      {pass.gates.map(({ gate, status, detail }, i) => (
        <Judgement key={i} name={gate} status={status} detail={detail} />
      ))}
      {pass.tests && <Tests evidence={pass.tests} />}
    </>
  );
}

const listed = (names?: string[] | null) => names?.join(", ");

export function GrantFacts({ pass: { grant, denied } }: { pass: Pass }) {
  if (!grant) return <p className="muted">No agent was called in this pass.</p>;
  return (
    <>
      {grant.caveat && <Notice tone="warn">{grant.caveat}</Notice>}
      <Facts
        of={{
          Tools: listed(grant.tools) || "None",
          "May change": grant.read_only
            ? "Nothing"
            : listed(grant.writes) || "Whatever its tools can, and is not protected",
          Protected: listed(grant.protect),
          "Also allowed": listed(grant.allow),
          "Enforced by": (grant.enforced && listed(grant.enforced_by)) || "Nothing: it was only asked for",
          "Checked by": listed(grant.checked_by),
          Denied: listed(denied),
          Version: grant.cli_version,
        }}
      />
      {grant.argv && <Code text={grant.argv.join(" ")} />}
    </>
  );
}

export function CostFacts({ pass }: { pass: Pass }) {
  const { tokens } = pass;
  return (
    <Facts
      of={{
        Charged:
          dollars(pass.charged) +
          (tokens && pass.priced === null ? ", at the dearest rate: the model has no price" : ""),
        "Provider's figure": pass.cost !== null && dollars(pass.cost),
        Provider: pass.provider,
        Model: pass.model_reported ?? pass.model,
        Billing: pass.billing,
        Tokens:
          tokens && `${count(tokens.input)} in, ${count(tokens.output)} out${tokens.counted ? "" : " (estimated)"}`,
        Cache:
          tokens &&
          tokens.cache_read + tokens.cache_creation > 0 &&
          `${count(tokens.cache_read)} read, ${count(tokens.cache_creation)} written`,
        Began: moment(pass.time),
        Took: duration(pass.seconds),
        "Exit code": pass.exit?.toString(),
        Commit: pass.commit && <code>{pass.commit}</code>,
      }}
    />
  );
}
