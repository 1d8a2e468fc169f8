import { Inbox } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, Schemas } from "../api/types";
import { ago, count, dollars, useNow } from "../format";
import { runLink } from "../runs/links";
import { Price, Rehearsal } from "../runs/status";
import { Approval, keyOf } from "../runs/Waiting";
import { Badge, Empty, Loaded, Page, Pager } from "../ui";

type Approvals = Answer<"/api/inbox">;
type Entry = Schemas["Approval"];

const pageSize = 20;

export function InboxCount() {
  const total = useQuery<Approvals>("/api/inbox?limit=0", { live: true }).data?.total;
  return total ? <Badge tone="warn">{count(total)}</Badge> : null;
}

export function InboxPage() {
  const [offset, setOffset] = useState(0);
  const query = useQuery<Approvals>(url`/api/inbox?offset=${offset}&limit=${pageSize}`, { live: true });
  if (offset > 0 && query.data?.approvals.length === 0) setOffset(offset - pageSize);
  return (
    <Page title="Inbox">
      <Loaded query={query}>
        {({ approvals, total }) => (
          <>
            {total === 0 && (
              <div className="card">
                <Empty icon={Inbox} tone="good" title="Nothing is waiting for you">
                  When a run needs a decision, its question appears here, wherever the run was started.
                </Empty>
              </div>
            )}
            {approvals.map((entry) => (
              <Question key={`${entry.run.id} ${keyOf(entry)}`} entry={entry} />
            ))}
            <Pager offset={offset} size={pageSize} total={total} onChange={setOffset} />
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Question({ entry }: { entry: Entry }) {
  const { run } = entry;
  const now = useNow(false);
  return (
    <article className="card padded stack" aria-label={`${run.flow}: ${entry.step}`}>
      <div className="row wrap muted">
        <Link href={runLink(run.id, entry.step)}>
          {run.flow} / {entry.step}
        </Link>
        {entry.for !== "approval" && <Badge tone="warn">{entry.for}</Badge>}
        {run.fake && <Rehearsal />}
        <span className="grow" />
        <span className="small">
          Started {ago(run.started, now)} · <Price {...run} /> of {dollars(entry.max_cost)} so far
        </span>
      </div>
      <Approval run={run.id} wait={entry} />
    </article>
  );
}
