import { Play } from "lucide-react";
import { useState } from "react";
import { get, url } from "../api/client";
import { postChange } from "../api/events";
import { useFiles } from "../api/files";
import { useAction, useOnward } from "../api/hooks";
import type { RunSummary } from "../api/types";
import { dollars } from "../format";
import { Button, CapField, Checkbox, Dialog, ErrorNotice, Notice, TextArea, useDraft } from "../ui";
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
  const draft = useDraft(`work ${JSON.stringify(from ?? "new")}`, blank);
  const field = (name: keyof typeof blank) => ({
    value: draft.value[name],
    onChange: (text: string) => draft.set({ ...draft.value, [name]: text }),
  });
  // A consent is to what was shown beside it, and lapses if that changes.
  const [consents, setConsents] = useState<string[]>([]);
  const consent = (to = "") => ({
    value: consents.includes(to),
    onChange: (given: boolean) => setConsents(given ? [...consents, to] : consents.filter((other) => other !== to)),
  });
  const branches = outlook?.branches.join(", ");
  const cap = Number(draft.value.cap) || (outlook?.max_cost ?? 0);

  const start = useAction(async () => {
    const { goal, constraints, done_condition } = draft.value;
    const run = await postChange<RunSummary>("/api/work", {
      ...from,
      goal: oneLine(goal),
      constraints: oneLine(constraints),
      done_condition: oneLine(done_condition),
      max_cost: cap,
      allow_protected_branch: consent(branches).value,
      as_is: consent(outlook?.obstacle).value,
    });
    draft.accept();
    const work = await get<Work>("/api/work").catch(() => undefined); // the page then chooses the item at work
    const started = work?.items.find((listed) => listed.run?.id === run.id);
    onClose();
    onward(started ? url`/work?item=${started.id}` : "/work");
  });
  const actions = (
    <Button type="submit" variant="primary" icon={Play} disabled={!outlook} busy={start.busy}>
      {item ? "Carry on" : "Start"}
    </Button>
  );
  return (
    <Dialog title={title} onClose={onClose} onSubmit={() => start.run()} draft={draft} actions={actions}>
      {!from && <TextArea label="Goal" rows={2} required placeholder="Add a --version flag" {...field("goal")} />}
      {!from && (
        <TextArea label="Constraints" rows={1} placeholder="The project's conventions" {...field("constraints")} />
      )}
      {!item && (
        <TextArea
          label="Done when"
          rows={1}
          placeholder={from ? "The ticket's acceptance criteria hold" : "Every task's checks pass"}
          {...field("done_condition")}
        />
      )}
      {outlook && (
        <>
          <CapField usual={outlook.max_cost} {...field("cap")} />
          <Notice tone="warn">
            Agents will change files in this project, and each task is committed{branches && ` on ${branches}`}. The run
            may spend up to {dollars(cap)}.{item && " It takes the place of this item's earlier run."}
          </Notice>
          {/* A ticket may have an unfinished item, which is then no obstacle. The server knows, and will say. */}
          {outlook.obstacle && (item || !from || outlook.as_is) && !start.busy && (
            <Notice tone="bad">{outlook.obstacle}</Notice>
          )}
          {outlook.as_is && (
            <Checkbox label="Go on from HEAD and the records as they are now" required {...consent(outlook.obstacle)} />
          )}
          {outlook.protected && <Checkbox label={`Allow commits on ${branches}`} required {...consent(branches)} />}
        </>
      )}
      <ErrorNotice error={start.error ?? query.error} />
    </Dialog>
  );
}
