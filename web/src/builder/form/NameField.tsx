import { Undo2 } from "lucide-react";
import { Button, TextField } from "../../ui";
import { chordOf } from "../useShortcuts";
import { useFormContext } from "./context";

interface NameFieldProps {
  /** The key of the node or the flow that the name is listed under. A node's own name has none. */
  under?: string;
  value: string;
  /** Says what is wrong with a name, if anything. */
  refuse: (name: string) => string | undefined;
  onChange: (name: string) => void;
}

/** A name that others use, so it changes only on Enter, on saving or on leaving the field. */
export function NameField({ under, value, refuse, onChange }: NameFieldProps) {
  const { typed, type, take } = useFormContext().nameAt(under, value);
  const error = typed === undefined ? undefined : typed === "" ? "It needs a name." : refuse(typed);
  const commit = () => typed !== undefined && !error && take(typed, () => onChange(typed));
  return (
    <div className="name-field">
      <TextField
        label="Name"
        className="mono"
        spellCheck={false}
        error={error}
        value={typed ?? value}
        onChange={(text) => type(text === value ? undefined : text)}
        onBlur={commit}
        onKeyDown={(event) => {
          const chord = chordOf(event.nativeEvent);
          if (chord === "enter" || chord === "mod+s") commit();
        }}
      />
      {error && value && (
        <Button variant="quiet" icon={Undo2} label={`Go back to ${value}`} onClick={() => type(undefined)} />
      )}
    </div>
  );
}
