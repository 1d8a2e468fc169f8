import { FlaskConical, Play } from "lucide-react";
import { post } from "../api/client";
import { useAction, useOnward, useQuery } from "../api/hooks";
import type { Answer, RunSummary } from "../api/types";
import { Button, CapField, Checkbox, Dialog, ErrorNotice, Select, TextArea, useForm } from "../ui";
import { InputFields } from "./InputFields";
import { runLink } from "./links";

interface RunDialogProps {
  flow?: string;
  /** The version of the flow that the person has seen. Any other is refused. */
  version?: string;
  onClose: () => void;
}

interface Form {
  chosen?: string;
  task: string;
  typed: Record<string, string>;
  cap: string;
  worktree: boolean;
}

/** Starts a run of a flow as it is saved, and goes to it. Without a flow, it asks which. */
export function RunDialog({ flow: given, version, onClose }: RunDialogProps) {
  const onward = useOnward();
  const listed = useQuery<Answer<"/api/flows">>("/api/flows");
  const form = useForm<Form>(`start ${given ?? ""}`, { task: "", typed: {}, cap: "", worktree: false });
  const { chosen = given, task, typed, cap, worktree } = form.value;

  const flows = listed.data?.flows.toSorted((a, b) => Number(a.builtin) - Number(b.builtin)) ?? [];
  const flow = chosen === undefined ? flows[0] : flows.find(({ name }) => name === chosen);
  const inputs = flow?.inputs ?? [];
  const start = useAction(async (button: string) => {
    const run = await post<RunSummary>("/api/runs", {
      flow: flow?.name ?? chosen,
      task: flow?.needs_task ? task : undefined,
      inputs: Object.fromEntries(Object.entries(typed).filter(([key]) => inputs.some(({ name }) => name === key))),
      provider: button === "rehearse" ? "fake" : undefined,
      max_cost: cap || undefined,
      worktree,
      version,
      force: true, // a person is asking now, whatever day the schedule names
    });
    onClose();
    onward(runLink(run.id));
    form.accept();
  });

  // The dialog puts the focus in its first field, so it waits until the fields are known.
  if (!listed.data && !listed.error) return null;

  // Rehearse is first, so that Enter in a field spends nothing.
  const actions = (
    <>
      <span className="grow muted small">A rehearsal calls no model, but runs the flow's commands.</span>
      <Button type="submit" value="rehearse" icon={FlaskConical} disabled={!listed.data || start.busy}>
        Rehearse
      </Button>
      <Button type="submit" value="run" variant="primary" icon={Play} disabled={!listed.data} busy={start.busy}>
        Run
      </Button>
    </>
  );
  return (
    <Dialog
      title={given ? `Run ${given}` : "Start a run"}
      draft={form}
      onClose={onClose}
      onSubmit={start.run}
      actions={actions}
    >
      {!given && (
        <Select
          label="Flow"
          hint={flow?.description}
          options={flows.map(({ name }) => name)}
          {...form.field("chosen")}
          value={flow?.name ?? ""}
        />
      )}
      {flow?.needs_task && (
        <TextArea label="Task" placeholder="What should be done?" required {...form.field("task")} />
      )}
      <InputFields inputs={inputs} {...form.field("typed")} />
      <CapField {...form.field("cap")} />
      <Checkbox
        label="Work in a git worktree"
        hint="Changes go to a branch of their own, and your files stay as they are."
        {...form.field("worktree")}
      />
      <ErrorNotice error={start.error ?? listed.error} />
    </Dialog>
  );
}
