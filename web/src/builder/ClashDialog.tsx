import { useId, useMemo } from "react";
import { useStore } from "../store";
import { Button, Dialog, useDraft } from "../ui";
import type { Format } from "./draft";
import { labelOf } from "./form/context";
import type { Json } from "./json";
import { clashId, type Clash } from "./merge/drafts";
import type { Side } from "./merge/values";
import { usePassedOver } from "./PassedOver";
import type { Session } from "./session/session";

interface ClashDialogProps {
  session: Session;
  onResolved: () => void;
  onClose: () => void;
}

/** Shows both versions of each place that was changed here and on disk, and takes a choice for each. */
export function ClashDialog({ session, onResolved, onClose }: ClashDialogProps) {
  const state = useStore(session.store);
  const clashes = useMemo(() => session.clashes(state), [session, state]);
  // A clash's id holds both of its versions, so a kept choice never applies to one that was not seen.
  const draft = useDraft<[string, Side][]>(`clashes ${state.disk.path}`, []);
  const choices = new Map(draft.value);
  const passedOver = usePassedOver(state.disk.path);
  const resolve = () => {
    const versions = clashes.flatMap((clash) => {
      const side = choices.get(clashId(clash));
      const [whose, other] = side === "mine" ? ["from the disk", clash.theirs] : ["mine", clash.mine];
      if (side === "both" || other === undefined || other === "") return [];
      return { title: `${titleOf(state.format, clash)} (${whose})`, text: shown(other) };
    });
    passedOver.set((last) => [...versions, ...last]);
    session.resolve((clash) => choices.get(clashId(clash)));
    draft.accept();
    onResolved();
  };
  const actions = (
    <Button type="submit" variant="primary">
      Merge and save
    </Button>
  );
  return (
    <Dialog title="Changed here and on disk" onClose={onClose} onSubmit={resolve} actions={actions}>
      <p className="muted small">
        All other changes are merged. Nothing is written until you have chosen, and the version that you pass over stays
        under the canvas until you discard it.
      </p>
      {clashes.map((clash, i) => (
        <Choice
          key={i}
          title={titleOf(state.format, clash)}
          clash={clash}
          value={choices.get(clashId(clash))}
          onChange={(side) => draft.set([...new Map(choices).set(clashId(clash), side)])}
        />
      ))}
    </Dialog>
  );
}

function titleOf(format: Format, { where, node, path: [first, ...rest] }: Clash): string {
  const { main, more } = format.form(node);
  const key = [...main, ...more].find(({ name }) => name === first);
  return [where, key ? labelOf(key) : first, ...rest].filter(Boolean).join(" › ");
}

function shown(value: Json | undefined): string {
  if (value === undefined || value === "") return "(removed)";
  return typeof value === "string" ? value : JSON.stringify(value, null, 1);
}

interface ChoiceProps {
  title: string;
  clash: Clash;
  value?: Side;
  onChange: (side: Side) => void;
}

function Choice({ title, clash, value, onChange }: ChoiceProps) {
  const name = useId();
  const option = (side: Side, label: string, text?: string) => (
    <div className={`side-${side}`}>
      <label className="row">
        <input type="radio" required name={name} checked={value === side} onChange={() => onChange(side)} />
        {label}
      </label>
      {text !== undefined && <pre>{text}</pre>}
    </div>
  );
  return (
    <fieldset className="clash">
      <legend>{title}</legend>
      {option("mine", "Mine", shown(clash.mine))}
      {option("theirs", "On disk", shown(clash.theirs))}
      {clash.joinable && option("both", "Both, with mine last")}
    </fieldset>
  );
}
