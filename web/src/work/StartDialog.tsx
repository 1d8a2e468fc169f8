import { useState } from "react";
import { get, url } from "../api/client";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import { useOnward } from "../api/hooks";
import type { RunSummary } from "../api/types";
import { dollars } from "../format";
import { Ask, CapField, Checkbox, ErrorNotice, Notice, TextArea, useForm } from "../ui";
import type { Outlook, Work } from "./types";

interface StartProps {
  title: string;
  /** The work item to carry on, or the ticket to make one of. With neither, the dialog asks for a goal. */
  from?: { item: string } | { team: string; ticket: string };
  onClose: () => void;
}

const blank = { goal: "", constraints: "", done_condition: "", cap: "" };

/** A term is one line of its file. */
const oneLine = (text: string) => text.trim().replace(/\s*\n\s*/g, " ");

export const useOutlook = (item: string) => useFiles<Outlook>(url`/api/work/outlook?item=${item}`);

/** Says what work will change and may spend, starts it, and goes to its item. */
export function StartDialog({ title, from, onClose }: StartProps) {
  const onward = useOnward();
  const item = from && "item" in from ? from.item : "";
  const query = useOutlook(item);
  const outlook = query.data;
  const form = useForm(`work ${JSON.stringify(from ?? "new")}`, blank);
  // A consent is to what was shown beside it, and lapses if that changes.
  const [consents, setConsents] = useState<string[]>([]);
  const consent = (to = "") => ({
    value: consents.includes(to),
    onChange: (given: boolean) => setConsents(given ? [...consents, to] : consents.filter((other) => other !== to)),
  });
  const branches = outlook?.branches.join(", ");
  const cap = Number(form.value.cap) || (outlook?.max_cost ?? 0);

  // Once it has begun, the new work is itself an obstacle to any other.
  const [starting, setStarting] = useState(false);
  const start = async () => {
    setStarting(true);
    const { goal, constraints, done_condition } = form.value;
    const run = await postChange<RunSummary>("/api/work", {
      ...from,
      goal: oneLine(goal),
      constraints: oneLine(constraints),
      done_condition: oneLine(done_condition),
      max_cost: cap,
      allow_protected_branch: consent(branches).value,
      as_is: consent(outlook?.obstacle).value,
    });
    form.accept();
    const work = await get<Work>("/api/work").catch(() => undefined); // the page then chooses the item at work
    const started = work?.items.find((listed) => listed.run?.id === run.id);
    onward(started ? url`/work?item=${started.id}` : "/work");
  };
  const perform = () => start().finally(() => setStarting(false));
  return (
    <Ask
      title={title}
      confirm={item ? "Carry on" : "Start"}
      draft={form}
      ready={outlook !== undefined}
      perform={perform}
      onClose={onClose}
    >
      {!from && <TextArea label="Goal" rows={2} required placeholder="Add a --version flag" {...form.field("goal")} />}
      {!from && (
        <TextArea label="Constraints" rows={1} placeholder="The project's conventions" {...form.field("constraints")} />
      )}
      {!item && (
        <TextArea
          label="Done when"
          rows={1}
          placeholder={from ? "The ticket's acceptance criteria hold" : "Every task's checks pass"}
          {...form.field("done_condition")}
        />
      )}
      {outlook && (
        <>
          <CapField usual={outlook.max_cost} {...form.field("cap")} />
          <Notice tone="warn">
            Agents will change files in this project, and each task is committed{branches && ` on ${branches}`}. The run
            may spend up to {dollars(cap)}.{item && " It takes the place of this item's earlier run."}
          </Notice>
          {/* A ticket may have an unfinished item, which is then no obstacle. The server knows, and will say. */}
          {outlook.obstacle && (item || !from || outlook.as_is) && !starting && (
            <Notice tone="bad">{outlook.obstacle}</Notice>
          )}
          {outlook.as_is && (
            <Checkbox label="Go on from HEAD and the records as they are now" required {...consent(outlook.obstacle)} />
          )}
          {outlook.protected && <Checkbox label={`Allow commits on ${branches}`} required {...consent(branches)} />}
        </>
      )}
      <ErrorNotice error={query.error} />
    </Ask>
  );
}
