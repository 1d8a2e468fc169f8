import { ChevronDown, ChevronRight, FileDiff, RotateCcw } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { LineCounts } from "../../diff/labels";
import { count, plural } from "../../format";
import { Button, Pager, Section } from "../../ui";
import { Redo } from "../actions/Resume";
import { runLink, viewLink } from "../links";
import { Price } from "../Price";
import { Branch, PullLink } from "../RunHead";
import { Status } from "../status";
import { Reason } from "../texts";
import type { Job, Outcome, Run } from "../types";
import { Doubts, Work } from "./Work";

export const jobsToAPage = 100;

interface Props {
  run: Run;
  outcome: Outcome;
  offset: number;
  onPage: (offset: number) => void;
}

export function Jobs({ run, outcome, offset, onPage }: Props) {
  const [retrying, setRetrying] = useState<Job>();
  return (
    <Section title="Jobs">
      <ul className="rows card jobs">
        {outcome.jobs.map((job) => (
          <JobRow key={job.path} run={run} job={job} onRetry={() => setRetrying(job)} />
        ))}
      </ul>
      <Pager offset={offset} size={jobsToAPage} total={outcome.tally.total} onChange={onPage} />
      {retrying && <Redo run={run} from={retrying.path} job={retrying.name} onClose={() => setRetrying(undefined)} />}
    </Section>
  );
}

function testsOf({ tests }: Job): string {
  if (!tests) return "no tests run";
  if (tests.claim === "start") return "not tested";
  const counts = { failing: tests.failing.length, fixed: tests.fixed.length, new: tests.new.length };
  const some = Object.entries(counts).flatMap(([word, n]) => (n > 0 ? `${count(n)} ${word}` : []));
  if (!tests.holds && counts.failing === 0) return "tests went against it";
  return some.length > 0 ? `tests: ${some.join(", ")}` : "tests pass";
}

function JobRow({ run, job, onRetry }: { run: Run; job: Job; onRetry: () => void }) {
  const [open, setOpen] = useState(false);
  const pull = run.pull_requests?.find((one) => one.job === job.path);
  const doubtful = job.fate === "ok" && job.files.length > 0 && job.doubts.length > 0;
  return (
    <li className="stack" aria-label={job.name}>
      <div className="job row wrap">
        <button type="button" className="job-name" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          <Status status={job.fate} />
          <strong>{job.name}</strong>
        </button>
        <span className="muted small">
          {doubtful && "not fully proven · "}
          {testsOf(job)} · <Price {...job.spend} unpriced={job.spend.unpriced.length > 0} />
        </span>
        {job.files.length > 0 && (
          <Link className="button" href={viewLink(run.id, "Changes", { job: job.path })}>
            <FileDiff />
            {plural(job.files.length, "file")} <LineCounts files={job.files} />
          </Link>
        )}
        {job.fate === "failed" && run.status !== "running" && (
          <Button icon={RotateCcw} onClick={onRetry}>
            Try again
          </Button>
        )}
      </div>
      {pull ? <PullLink pull={pull} /> : job.branch && <Branch name={job.branch} />}
      {job.reason && job.fate !== "running" && job.fate !== "waiting" && <Reason text={job.reason} />}
      {open && (
        <>
          {job.text !== job.name && <p className="verbatim">{job.text}</p>}
          <Doubts of={job.doubts} />
          <Work run={run.id} job={job.path} work={job} />
          <p className="small">
            <Link href={runLink(run.id, job.path)}>Its steps</Link>
          </p>
        </>
      )}
    </li>
  );
}
