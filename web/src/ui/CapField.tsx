import { dollars } from "../format";
import { TextField } from "./Field";

/** Asks for the most that a run may spend. Left empty, it is the usual cap. */
export function CapField({ usual, ...field }: { usual?: number; value: string; onChange: (cap: string) => void }) {
  const placeholder = usual === undefined ? "The flow's own" : dollars(usual);
  return (
    <TextField label="Cap in dollars" type="number" min="0.0001" step="any" placeholder={placeholder} {...field} />
  );
}
