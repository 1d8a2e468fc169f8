import { FlaskConical, Play } from "lucide-react";
import { post } from "../api/client";
import { useAction, useOnward, useQuery } from "../api/hooks";
import type { Answer, RunSummary } from "../api/types";
import { Button, Checkbox, Dialog, ErrorNotice, Select, TextArea, TextField, useDraft } from "../ui";
import { runLink } from "./links";

interface RunDialogProps {
  flow?: string;
  /** The version of the flow that the person has seen. Any other is refused. */
  version?: string;
  onClose: () => void;
}

/** Starts a run of a flow as it is saved, and goes to it. Without a flow, it asks which. */
export function RunDialog({ flow: given, version, onClose }: RunDialogProps) {
  const onward = useOnward();
  const listed = useQuery<Answer<"/api/flows">>("/api/flows");
  const draft = useDraft<Form>(`start ${given ?? ""}`, { task: "", typed: {}, cap: "", worktree: false });
  const { chosen = given, task, typed, cap, worktree } = draft.value;
  const change = (changed: Partial<Form>) => draft.set((last) => ({ ...last, ...changed }));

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
    draft.accept();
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
      draft={draft}
      onClose={onClose}
      onSubmit={start.run}
      actions={actions}
    >
      {!given && (
        <Select
          label="Flow"
          hint={flow?.description}
          options={flows.map(({ name }) => name)}
          value={flow?.name ?? ""}
          onChange={(chosen) => change({ chosen })}
        />
      )}
      {flow?.needs_task && (
        <TextArea
          label="Task"
          placeholder="What should be done?"
          required
          value={task}
          onChange={(task) => change({ task })}
        />
      )}
      {inputs.map((input) => (
        <TextField
          key={input.name}
          label={input.name}
          hint={input.description}
          required={input.default === null}
          value={(Object.hasOwn(typed, input.name) ? typed[input.name] : input.default) ?? ""}
          onChange={(value) => change({ typed: { ...typed, [input.name]: value } })}
        />
      ))}
      <TextField
        label="Cap in dollars"
        type="number"
        min="0.0001"
        step="any"
        placeholder="The flow's own"
        value={cap}
        onChange={(cap) => change({ cap })}
      />
      <Checkbox
        label="Work in a git worktree"
        hint="Changes go to a branch of their own, and your files stay as they are."
        value={worktree}
        onChange={(worktree) => change({ worktree })}
      />
      <ErrorNotice error={start.error ?? listed.error} />
    </Dialog>
  );
}

interface Form {
  chosen?: string;
  task: string;
  typed: Record<string, string>;
  cap: string;
  worktree: boolean;
}
