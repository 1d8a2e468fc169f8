import { Link } from "wouter";
import { Labels, LineCounts } from "../../diff/labels";
import { count, plural, revealed } from "../../format";
import { Badge, Markdown, Notice, Section } from "../../ui";
import { StepLink, viewLink } from "../links";
import type { Work as WorkDone } from "../types";
import { Evidence } from "./Evidence";

const mostFiles = 8;

export function Doubts({ of }: { of: string[] }) {
  if (of.length === 0) return null;
  return (
    <Notice tone="warn">
      <strong>Not fully proven</strong>
      <ul>
        {of.map((doubt, i) => (
          // The report puts names between backticks.
          <li key={i}>{doubt.split("`").map((part, at) => (at % 2 ? <code key={at}>{part}</code> : part))}</li>
        ))}
      </ul>
    </Notice>
  );
}

/** What a run or one of its jobs has made, and how that was judged. */
export function Work({ run, job = "", work }: { run: string; job?: string; work: WorkDone }) {
  const { files, tests, account, revised = [] } = work;
  const reviews = work.reviews.filter(({ step }) => job || !step.includes("["));
  return (
    <>
      {tests && (
        <Section title="Evidence">
          <Evidence run={run} job={job} tests={tests} />
        </Section>
      )}
      {files.length > 0 && (
        <Section title="Changed files">
          <ul className="rows card">
            {files.slice(0, mostFiles).map((file, i) => (
              <li key={i} className="row wrap">
                <code className="verbatim">{revealed(file.path)}</code>
                <Labels file={file} />
                <span className="grow" />
                {!file.binary && <LineCounts files={[file]} />}
              </li>
            ))}
            <li>
              <Link href={viewLink(run, "Changes", { job })}>
                Read the diff of{" "}
                {files.length > mostFiles ? `all ${count(files.length)} files` : plural(files.length, "file")}
              </Link>
            </li>
          </ul>
          <p className="muted small verbatim">{work.notes.join(" ")}</p>
        </Section>
      )}
      {account && (
        <Section title="In the agent's words">
          <blockquote>
            <Markdown text={account.text} />
          </blockquote>
          {revised.length > 0 && <p className="muted small">On revising it:</p>}
          {revised.map(({ text }, i) => (
            <blockquote key={i}>
              <Markdown text={text} />
            </blockquote>
          ))}
        </Section>
      )}
      {reviews.length > 0 && (
        <Section title="Reviews">
          {reviews.map(({ step, round, verdict, passed, earlier, outdated, findings }, i) => (
            <div key={i} className="section stack">
              <p className="row wrap">
                <Badge tone={earlier || (outdated && passed) ? "neutral" : passed ? "good" : "warn"}>{verdict}</Badge>
                <StepLink run={run} step={step} />
                {earlier && <span className="muted small">round {round}, and asked again since</span>}
                {outdated && !earlier && <Badge tone="warn">Files have changed since it looked</Badge>}
              </p>
              {findings && (
                <blockquote>
                  <Markdown text={findings} />
                </blockquote>
              )}
            </div>
          ))}
        </Section>
      )}
    </>
  );
}
