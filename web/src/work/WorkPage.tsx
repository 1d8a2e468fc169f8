import "./work.css";
import { ListChecks } from "lucide-react";
import { Link, useSearchParams } from "wouter";
import { url } from "../api/client";
import { useFiles } from "../api/files";
import { Code, Empty, ErrorNotice, Loaded, Notice, Page } from "../ui";
import { ItemView } from "./ItemView";
import { Problems, Standing } from "./parts";
import type { Item, Work } from "./types";

export function WorkPage() {
  const query = useFiles<Work>("/api/work");
  return (
    <Page title="Work">
      <Loaded query={query}>
        {(work) => (
          <>
            <ErrorNotice error={query.error} />
            <Problems of={work.problems} />
            {work.items.length > 0 ? <Items work={work} /> : <NoItems />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function NoItems() {
  return (
    <div className="card">
      <Empty icon={ListChecks} title="This project has no work items yet">
        <div className="stack">
          <p>A work item goes from a goal to reviewed commits. Start one in a terminal, and follow it here.</p>
          <Code text={'rein work start "Add a --version flag"'} />
        </div>
      </Empty>
    </div>
  );
}

function Items({ work }: { work: Work }) {
  const [params] = useSearchParams();
  const items = [...work.items].reverse();
  const asked = params.get("item");
  const atWork = items.find(({ id, status }) => id === work.active_work_item && status !== "complete");
  const chosen = asked ? items.find(({ id }) => id === asked) : (atWork ?? items[0]);
  return (
    <div className="work">
      <nav className="card work-items" aria-label="Work items">
        {items.map((item) => (
          <Entry key={item.id} item={item} chosen={item === chosen} />
        ))}
      </nav>
      {chosen ? <ItemView key={chosen.id} item={chosen} /> : <Notice tone="warn">There is no {asked} here.</Notice>}
    </div>
  );
}

function Entry({ item, chosen }: { item: Item; chosen: boolean }) {
  const done = item.tasks.filter(({ status }) => status === "done").length;
  return (
    <Link href={url`/work?item=${item.id}`} aria-current={chosen || undefined}>
      <span className="work-goal">{item.goal || item.id}</span>
      <span className="row">
        <span className="muted small grow">
          {item.id.replace("work-item-", "")}
          {item.tasks.length > 0 && ` · ${done} of ${item.tasks.length} done`}
        </span>
        <Standing status={item.approvals.length > 0 ? "asking" : item.status} />
      </span>
    </Link>
  );
}
