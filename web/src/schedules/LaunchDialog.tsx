import { url } from "../api/client";
import { postChange } from "../api/events";
import { useAction, useQuery } from "../api/hooks";
import { dollars } from "../format";
import { Button, CapField, Dialog, ErrorNotice, Loaded, Notice, TextArea, TextField, toast, useDraft } from "../ui";
import type { Job, Outlook, Schedule } from "./types";

export interface Launch {
  job: Job;
  verb: "enable" | "run";
}

interface Typed {
  task?: string;
  inputs: Record<string, string>;
  cap: string;
}

/** Says what a job will do and may spend, before it is enabled or started. */
export function LaunchDialog({ job, verb, schedule, onClose }: Launch & { schedule: Schedule; onClose: () => void }) {
  const query = useQuery<Outlook>(url`/api/schedule/outlook?job=${job.id}`);
  const outlook = query.data;
  const draft = useDraft<Typed>(`job ${job.id}`, { inputs: {}, cap: "" });
  const typed = draft.value;
  const change = (part: Partial<Typed>) => draft.set({ ...typed, ...part });
  const task = typed.task ?? outlook?.task ?? "";
  const inputs = new Map(Object.entries(typed.inputs));
  const cap = Number(typed.cap) || (outlook?.max_cost ?? 0);

  const launch = useAction(async () => {
    if (!outlook) return;
    // The inputs that are sent replace all that the job has stored.
    const given = outlook.inputs.map(({ name, default: usual }) => [name, inputs.get(name) ?? usual ?? ""] as const);
    await postChange(`/api/schedule/${verb}`, {
      job: job.id,
      task: outlook.needs_task ? task : undefined,
      inputs: inputs.size > 0 ? Object.fromEntries(given) : undefined,
      // One run gets the cap that was shown. A job stores only a typed one, so that it follows a flow that lowers its own.
      max_cost: (verb === "run" ? cap : typed.cap) || undefined,
    });
    draft.accept();
    toast(`${verb === "run" ? "Started" : "Enabled"} ${job.id}`);
    onClose();
  });
  const actions = (
    <Button type="submit" variant="primary" disabled={!outlook} busy={launch.busy}>
      {verb === "run" ? "Run" : "Enable"}
    </Button>
  );
  const title = verb === "run" ? `Run ${job.id} now` : `Enable ${job.id}`;
  return (
    <Dialog title={title} onClose={onClose} onSubmit={() => launch.run()} draft={draft} actions={actions}>
      <Loaded query={query}>
        {(outlook) => (
          <>
            {outlook.needs_task && (
              <TextArea label="Task" required value={task} onChange={(task) => change({ task })} />
            )}
            {outlook.inputs.map(({ name, description, default: usual }) => (
              <TextField
                key={name}
                label={name}
                hint={description}
                required={usual === null}
                value={inputs.get(name) ?? usual ?? ""}
                onChange={(value) => change({ inputs: { ...typed.inputs, [name]: value } })}
              />
            ))}
            {outlook.max_cost > 0 && (
              <CapField usual={outlook.max_cost} value={typed.cap} onChange={(cap) => change({ cap })} />
            )}
            <Effect verb={verb} outlook={outlook} cap={cap} schedule={schedule} />
          </>
        )}
      </Loaded>
      <ErrorNotice error={launch.error} />
    </Dialog>
  );
}

interface EffectProps {
  verb: Launch["verb"];
  outlook: Outlook;
  cap: number;
  schedule: Schedule;
}

function Effect({ verb, outlook: { workdir, tools, rehearsal, max_cost }, cap, schedule }: EffectProps) {
  const left = Math.max(schedule.daily_cap - schedule.spent_today - schedule.held, 0);
  const money =
    verb === "run"
      ? `It may spend up to ${dollars(cap)}, within the ${dollars(left)} that is left of today's cap.`
      : `Each run may spend up to ${dollars(cap)}, and all jobs together ${dollars(schedule.daily_cap)} a day.`;
  return (
    <Notice tone="warn">
      {verb === "run" ? "It runs once" : "It will run at its times with nobody there"}, and can run commands and change
      files in <code>{workdir}</code>. {tools.length > 0 && `Its agent has these tools: ${tools.join(", ")}. `}
      {max_cost === 0 ? "It calls no model." : money} {rehearsal && "It is a rehearsal, so that cost is pretended."}
    </Notice>
  );
}
