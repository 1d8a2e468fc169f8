import type { ComponentProps, ReactNode } from "react";
import { url } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Answer } from "../../api/types";
import { plural } from "../../format";
import { Ask, Checkbox, Loaded, Notice, Select, useForm } from "../../ui";
import { useStepName } from "../names";
import { hasLapsed } from "../status";
import { act, FileNames, NewCap, type ActionProps } from "./parts";

const ifGone = [
  { value: "", label: "Stop, and tell me" },
  { value: "restore_files", label: "Put it back" },
  { value: "keep_files", label: "Go on without it" },
];

type CarryOnProps = ActionProps &
  Pick<ComponentProps<typeof Ask>, "title" | "confirm" | "ready"> & { how?: object; children: ReactNode };

/** What every way of carrying a stopped run on has in common. */
function CarryOn({ run, how, children, ...ask }: CarryOnProps) {
  const otherLimit = run.status === "over_budget" && !run.can.raise_cap;
  const form = useForm<{ cap: string; reload?: boolean; gone: string }>(`resume ${run.id}`, { cap: "", gone: "" });
  const { cap, reload = otherLimit, gone } = form.value;
  const body = { ...how, reload, max_cost: cap || undefined, ...(gone && { [gone]: true }) };
  return (
    <Ask {...ask} draft={form} perform={() => act(run.id, "resume", body).then(form.accept)}>
      {children}
      {otherLimit && (
        <Notice tone="warn">
          <p className="verbatim">{run.message}</p>A higher cap does not lift this limit. Raise it in the flow's file
          first.
        </Notice>
      )}
      <NewCap run={run} {...form.field("cap")} />
      <Checkbox
        label="Use the flow as it is now"
        hint="Otherwise the run keeps the copy that it started with."
        {...form.field("reload")}
        value={reload}
      />
      <Select label="If finished work is gone from the folder" options={ifGone} {...form.field("gone")} />
    </Ask>
  );
}

export function Resume(props: ActionProps) {
  return (
    <CarryOn {...props} title="Resume this run" confirm="Resume">
      <p>
        Finished steps are kept, and are not paid for again.
        {hasLapsed(props.run) && " A step whose time has run out fails, and the flow goes on if it provides for that."}
      </p>
    </CarryOn>
  );
}

export function RetryJobs(props: ActionProps) {
  return (
    <CarryOn {...props} title="Try the failed jobs again" confirm="Retry" how={{ failed: true }}>
      <p>
        This runs {plural(props.run.jobs?.failed ?? 0, "failed job")} again, and then the steps after the jobs. Finished
        jobs are kept, and are not paid for again. No file is put back.
      </p>
    </CarryOn>
  );
}

export function Accept({ step, ...props }: ActionProps & { step: string }) {
  return (
    <CarryOn {...props} title={`Take ${useStepName(step).step} as done`} confirm="Go on" how={{ accept: step }}>
      <p>
        The step counts as done by you, with the files as they are now. Its gates do not judge them, and the steps after
        it then run.
      </p>
    </CarryOn>
  );
}

/** Goes back to a step, or to a job if that has a name. */
export function Redo({ from, job, ...props }: ActionProps & { from: string; job?: string }) {
  const plan = useQuery<Answer<"/api/runs/{run}/redo">>(url`/api/runs/${props.run.id}/redo?from=${from}`);
  const named = useStepName(from);
  const words = job
    ? { title: `Try again: ${job}`, confirm: "Try again" }
    : { title: `Redo from ${named.step}${named.job ? `: ${named.job}` : ""}`, confirm: "Redo" };
  return (
    <CarryOn {...props} {...words} how={{ from }} ready={plan.data !== undefined}>
      <p>
        This {job ? "job, and the steps after the jobs," : "step, and all that follows it,"} will be run and paid for
        again.
      </p>
      <Loaded query={plan}>
        {({ files, edited }) =>
          files.length === 0 ? (
            <p>No file is put back, so it starts from the files as they are now.</p>
          ) : (
            <>
              <FileNames title="Put back as they were before it" names={files} />
              <FileNames title="Edited since the run saw them, and losing those edits" names={edited} />
              <p className="verbatim">
                What they hold now is first copied to <code>{props.run.dir}/replaced</code>.
              </p>
            </>
          )
        }
      </Loaded>
    </CarryOn>
  );
}
