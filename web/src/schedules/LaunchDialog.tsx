import { url } from "../api/client";
import { postChange } from "../api/events";
import { useQuery } from "../api/hooks";
import { dollars } from "../format";
import { InputFields, inputValue } from "../runs/InputFields";
import { Ask, CapField, Loaded, Notice, TextArea, toast, useForm } from "../ui";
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
  const form = useForm<Typed>(`job ${job.id}`, { inputs: {}, cap: "" });
  const typed = form.value;
  const task = typed.task ?? outlook?.task ?? "";
  const cap = Number(typed.cap) || (outlook?.max_cost ?? 0);

  const launch = async () => {
    if (!outlook) return;
    // The inputs that are sent replace all that the job has stored.
    const given = outlook.inputs.map((input) => [input.name, inputValue(input, typed.inputs)] as const);
    await postChange(`/api/schedule/${verb}`, {
      job: job.id,
      task: outlook.needs_task ? task : undefined,
      inputs: Object.keys(typed.inputs).length > 0 ? Object.fromEntries(given) : undefined,
      // One run gets the cap that was shown. A job stores only a typed one, so that it follows a flow that lowers its own.
      max_cost: (verb === "run" ? cap : typed.cap) || undefined,
    });
    form.accept();
    toast(`${verb === "run" ? "Started" : "Enabled"} ${job.id}`);
  };
  const words =
    verb === "run" ? { title: `Run ${job.id} now`, confirm: "Run" } : { title: `Enable ${job.id}`, confirm: "Enable" };
  return (
    <Ask {...words} draft={form} ready={outlook !== undefined} perform={launch} onClose={onClose}>
      <Loaded query={query}>
        {(outlook) => (
          <>
            {outlook.needs_task && <TextArea label="Task" required {...form.field("task")} value={task} />}
            <InputFields inputs={outlook.inputs} {...form.field("inputs")} />
            {outlook.max_cost > 0 && <CapField usual={outlook.max_cost} {...form.field("cap")} />}
            <Effect verb={verb} outlook={outlook} cap={cap} schedule={schedule} />
          </>
        )}
      </Loaded>
    </Ask>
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
