import { Inbox, ListFilter } from "lucide-react";
import { useEffect } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, Schemas } from "../api/types";
import { ago, count, dollars, folderName } from "../format";
import { SubjectFilters, useFilters } from "../runs/filters";
import { runLink } from "../runs/links";
import { withoutItem } from "../runs/names";
import { Price } from "../runs/Price";
import { noteKey, UnsentNotes } from "../runs/questions/notes";
import { Question } from "../runs/questions/Question";
import { useSteady } from "../runs/questions/useSteady";
import { Rehearsal } from "../runs/status";
import { Badge, Button, Empty, Loaded, Page, Pager, useNow, waitingCount } from "../ui";

type Approvals = Answer<"/api/inbox">;
type Entry = Schemas["Approval"];

const pageSize = 20;
const recountMs = 10_000;

export function InboxCount() {
  const { data, reload } = useQuery<Approvals>("/api/inbox?limit=0", { live: true });
  const total = data?.total ?? 0;
  useEffect(() => waitingCount.set(total), [total]);
  // A hidden tab hears no events, and its title is all that a person sees of it. Nor does a time limit send one.
  useEffect(() => {
    const timer = setInterval(reload, recountMs);
    return () => clearInterval(timer);
  }, [reload]);
  return total ? <Badge tone="warn">{count(total)}</Badge> : null;
}

export function InboxPage() {
  const [{ find, project, offset }] = useFilters();
  const path = url`/api/inbox?find=${find}&project=${project}&offset=${offset}&limit=${pageSize}`;
  return (
    <Page title="Inbox">
      <div className="filters row wrap">
        <SubjectFilters />
      </div>
      <Loaded query={useQuery<Approvals>(path, { live: true })}>{(list) => <Questions key={path} {...list} />}</Loaded>
    </Page>
  );
}

function Questions({ approvals, total }: Approvals) {
  const [{ find, project, offset }, change] = useFilters();
  const { slots, tidy } = useSteady(approvals, ({ run, step }) => noteKey(run.id, step));
  return (
    <>
      {slots.map(({ key, item, gone }) => (
        <Card key={key} entry={item} gone={gone} />
      ))}
      {approvals.length === 0 && (
        <div className="card">
          {find || project || total > 0 ? (
            <Empty
              icon={ListFilter}
              title="No question here"
              actions={<Button onClick={() => change({ find: "", project: "" })}>Show all questions</Button>}
            />
          ) : (
            <Empty icon={Inbox} tone="good" title="Nothing is waiting for you">
              When a run needs a decision, its question appears here, wherever the run was started.
            </Empty>
          )}
        </div>
      )}
      {slots.some(({ gone }) => gone) && (
        <div className="row">
          <Button onClick={tidy}>Clear those that no longer wait</Button>
        </div>
      )}
      <Pager offset={offset} size={pageSize} total={total} onChange={(offset) => change({ offset })} />
      <UnsentNotes onPage={slots.map(({ key }) => key)} />
    </>
  );
}

function Card({ entry, gone }: { entry: Entry; gone: boolean }) {
  const { run } = entry;
  const now = useNow(false);
  return (
    <article
      className={`card padded stack ${gone ? "" : "asking"}`}
      aria-label={`${run.flow}: ${entry.step}`}
      tabIndex={-1}
    >
      <div>
        <p className="verbatim">
          <span title={run.project}>{folderName(run.project)}</span> /{" "}
          <Link href={runLink(run.id)}>{run.title || run.flow}</Link>
          {entry.item_name && <strong> / {entry.item_name}</strong>}{" "}
          {entry.for !== "approval" && <Badge tone="warn">{entry.for}</Badge>} {run.fake && <Rehearsal />}
        </p>
        <p className="muted small truncate">
          <Price {...run} /> of {dollars(entry.max_cost)} so far · started {ago(run.started, now)} ·{" "}
          <Link href={runLink(run.id, entry.step)}>
            {run.flow} / {entry.item_name ? withoutItem(entry.step) : entry.step}
          </Link>
        </p>
      </div>
      <Question run={run.id} wait={entry} gone={gone} />
    </article>
  );
}
