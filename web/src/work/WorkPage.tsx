import "./work.css";
import { ListChecks, Plus } from "lucide-react";
import { useState, type ReactNode } from "react";
import { Link } from "wouter";
import { url } from "../api/client";
import { useFiles } from "../api/files";
import { plural } from "../format";
import { Badge, Button, Empty, ErrorNotice, Loaded, Notice, Page, usePinned } from "../ui";
import { ItemView } from "./ItemView";
import { Problems, Standing, standingOf } from "./parts";
import { StartDialog } from "./StartDialog";
import type { Item, Work } from "./types";

export function WorkPage() {
  const query = useFiles<Work>("/api/work");
  const [starting, setStarting] = useState(false);
  const add = (
    <Button variant="primary" icon={Plus} onClick={() => setStarting(true)}>
      New work item
    </Button>
  );
  return (
    <Page title="Work" actions={add}>
      <Loaded query={query}>
        {(work) => (
          <>
            <ErrorNotice error={query.error} />
            <Problems of={work.problems} />
            {work.items.length > 0 ? <Items work={work} /> : <NoItems add={add} />}
          </>
        )}
      </Loaded>
      {starting && <StartDialog title="New work item" onClose={() => setStarting(false)} />}
    </Page>
  );
}

function NoItems({ add }: { add: ReactNode }) {
  return (
    <div className="card">
      <Empty icon={ListChecks} title="This project has no work items yet" actions={add}>
        A work item goes from a goal to a plan, and then to reviewed commits.
      </Empty>
    </div>
  );
}

function Items({ work }: { work: Work }) {
  const items = [...work.items].reverse();
  const atWork = items.find(({ id, status }) => id === work.active_work_item && status !== "complete");
  const asked = usePinned("item", (atWork ?? items[0])?.id);
  const chosen = items.find(({ id }) => id === asked);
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
      <span className="row wrap">
        <span className="muted small work-count">
          {item.id.replace("work-item-", "")}
          {item.tasks.length > 0 && ` · ${done} of ${item.tasks.length} done`}
        </span>
        {item.problems.length > 0 && <Badge tone="bad">{plural(item.problems.length, "problem")}</Badge>}
        <Standing status={standingOf(item)} />
      </span>
    </Link>
  );
}
