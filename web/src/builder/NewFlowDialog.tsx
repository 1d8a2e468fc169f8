import { post, url } from "../api/client";
import { useAction, useOnward } from "../api/hooks";
import { Button, Dialog, ErrorNotice, Select, TextField, useDraft } from "../ui";

const templates = [
  { value: "blank", label: "An empty canvas" },
  { value: "starter", label: "A worker and a reviewer" },
  { value: "armaflow", label: "An empty ArmaFlow script" },
];

interface NewFlowProps {
  /** The flow to copy or convert, and what that is called. */
  from?: { name: string; verb: string };
  onClose: () => void;
}

/** Makes a flow in the project's folder of flows, and opens it. */
export function NewFlowDialog({ from, onClose }: NewFlowProps) {
  const onward = useOnward();
  const offered = from ? `my-${from.name.replace(/[^\p{L}\p{N}_-]+/gu, "-")}` : "";
  const draft = useDraft(`new flow ${from?.name ?? ""}`, { name: offered, template: "blank" });
  const { name, template } = draft.value;
  const create = useAction(async () => {
    await (from ? post(url`/api/flows/${from.name}/copy`, { name }) : post("/api/flows", { name, template }));
    onward(url`/flows/${name}`);
    draft.accept();
  });
  const submit = (
    <Button type="submit" variant="primary" busy={create.busy}>
      {from?.verb ?? "Create"}
    </Button>
  );
  return (
    <Dialog
      title={from ? `${from.verb} ${from.name}` : "New flow"}
      onClose={onClose}
      onSubmit={() => create.run()}
      draft={draft}
      actions={submit}
    >
      <TextField
        label="Name"
        hint="Letters, digits, - and _. It is also the name of its folder."
        placeholder="review-changes"
        required
        value={name}
        onChange={(name) => draft.set({ name, template })}
      />
      {!from && (
        <Select
          label="Start from"
          options={templates}
          value={template}
          onChange={(template) => draft.set({ name, template })}
        />
      )}
      <ErrorNotice error={create.error} />
    </Dialog>
  );
}
