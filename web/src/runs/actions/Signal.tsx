import { TextArea, TextField, useDraft } from "../../ui";
import { act, Ask, type ActionProps } from "./Ask";

export function Signal({ run, close }: ActionProps) {
  const draft = useDraft<{ event?: string; data: string }>(`signal ${run.id}`, { data: "" });
  const { event = run.waiting.find((wait) => wait.event)?.event ?? run.events[0] ?? "", data } = draft.value;
  const send = () => act(run.id, "signal", { event, data }).then(draft.accept);
  return (
    <Ask title="Send a signal" confirm="Send" draft={draft} perform={send} close={close}>
      <TextField
        label="Event"
        hint={`This flow waits for: ${run.events.join(", ")}`}
        required
        value={event}
        onChange={(event) => draft.set({ event, data })}
      />
      <TextArea
        label="Data"
        hint="Becomes the text of the steps that wait for it."
        value={data}
        onChange={(data) => draft.set({ event, data })}
      />
    </Ask>
  );
}
