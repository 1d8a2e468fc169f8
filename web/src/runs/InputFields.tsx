import type { FlowInput } from "../api/types";
import { TextField } from "../ui";

type Typed = Record<string, string>;

/** What has been typed for an input, or else its default. */
export const inputValue = ({ name, default: usual }: FlowInput, typed: Typed) =>
  (Object.hasOwn(typed, name) ? typed[name] : usual) ?? "";

/** A field for each of a flow's inputs. */
export function InputFields({
  inputs,
  value,
  onChange,
}: {
  inputs: FlowInput[];
  value: Typed;
  onChange: (typed: Typed) => void;
}) {
  return inputs.map((input) => (
    <TextField
      key={input.name}
      label={input.name}
      hint={input.description}
      required={input.default === null}
      value={inputValue(input, value)}
      onChange={(text) => onChange({ ...value, [input.name]: text })}
    />
  ));
}
