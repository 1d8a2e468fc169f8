import { post, url } from "../api/client";
import { useOnward } from "../api/hooks";
import { Ask, Select, TextField, useForm } from "../ui";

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
  const form = useForm(`new flow ${from?.name ?? ""}`, { name: offered, template: "blank" });
  const { name, template } = form.value;
  const create = async () => {
    await (from ? post(url`/api/flows/${from.name}/copy`, { name }) : post("/api/flows", { name, template }));
    onward(url`/flows/${name}`);
    form.accept();
  };
  const words = from
    ? { title: `${from.verb} ${from.name}`, confirm: from.verb }
    : { title: "New flow", confirm: "Create" };
  return (
    <Ask {...words} draft={form} perform={create} onClose={onClose}>
      <TextField
        label="Name"
        hint="Letters, digits, - and _. It is also the name of its folder."
        placeholder="review-changes"
        required
        {...form.field("name")}
      />
      {!from && <Select label="Start from" options={templates} {...form.field("template")} />}
    </Ask>
  );
}
