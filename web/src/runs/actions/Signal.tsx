import { Ask, TextArea, TextField, useForm } from "../../ui";
import { act, type ActionProps } from "./parts";

export function Signal({ run, onClose }: ActionProps) {
  const form = useForm<{ event?: string; data: string }>(`signal ${run.id}`, { data: "" });
  const { event = run.waiting.find((wait) => wait.event)?.event ?? run.events[0] ?? "", data } = form.value;
  const send = () => act(run.id, "signal", { event, data }).then(form.accept);
  return (
    <Ask title="Send a signal" confirm="Send" draft={form} perform={send} onClose={onClose}>
      <TextField
        label="Event"
        hint={`This flow waits for: ${run.events.join(", ")}`}
        required
        {...form.field("event")}
        value={event}
      />
      <TextArea label="Data" hint="Becomes the text of the steps that wait for it." {...form.field("data")} />
    </Ask>
  );
}
