import { GitBranch, GitPullRequest } from "lucide-react";
import type { ReactNode } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { dollars, folderName, moment } from "../format";
import { useNow } from "../ui";
import { Price } from "./Price";
import { JobCount, Rehearsal, standingOf, Status, took } from "./status";
import type { PullRequest, Run } from "./types";

export function RunHead({ run, children }: { run: Run; children: ReactNode }) {
  const now = useNow(run.status === "running");
  const own = run.pull_requests?.find(({ job }) => !job);
  return (
    <header className="run-head">
      <div className="run-name">
        <p className="muted small truncate">
          <Link href={url`/runs?project=${run.project}`} title={run.project}>
            {folderName(run.project) || "Runs"}
          </Link>{" "}
          / {run.flow} · {moment(run.started)} · {took(run, now)}
        </p>
        <h1 title={run.title}>{run.title || run.flow}</h1>
      </div>
      {children}
      <div className="run-facts row wrap">
        <span role="status" className="row">
          <Status status={standingOf(run)} />
        </span>
        <JobCount jobs={run.jobs} />
        {run.fake && <Rehearsal />}
        <Budget run={run} />
        {own ? <PullLink pull={own} /> : run.branch && <Branch name={run.branch} />}
      </div>
    </header>
  );
}

export function Branch({ name }: { name: string }) {
  return (
    <span className="row branch muted" title={name}>
      <GitBranch aria-label="Branch" />
      <code className="truncate">{name}</code>
    </span>
  );
}

export function PullLink({ pull: { url, number, state, draft, green } }: { pull: PullRequest }) {
  const standing =
    state === "open" ? [draft ? "draft" : "open", green && "checks passed"].filter(Boolean).join(", ") : state;
  return (
    <span className="row branch">
      <GitPullRequest />
      {/* The address is the forge's word. */}
      <a href={/^https?:\/\//i.test(url) ? url : undefined} target="_blank" rel="noreferrer">
        Pull request #{number}
      </a>
      <span className="muted">{standing}</span>
    </span>
  );
}

function Budget({ run: { spend, max_cost: cap, can } }: { run: Run }) {
  const share = cap > 0 ? Math.min(spend.usd / cap, 1) : 0;
  const tone = can.raise_cap ? "bad" : share > 0.8 ? "warn" : "accent";
  return (
    <div className="budget row">
      <p>
        <strong>
          <Price {...spend} unpriced={spend.unpriced.length > 0} />
        </strong>{" "}
        <span className="muted">of {dollars(cap)}</span>
      </p>
      <div
        className="meter"
        role="meter"
        aria-label="Spend against the cap"
        aria-valuemax={cap}
        aria-valuenow={Math.min(spend.usd, cap)}
      >
        <span className={`tone-${tone}`} style={{ width: `${100 * share}%` }} />
      </div>
    </div>
  );
}
