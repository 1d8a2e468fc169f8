import { TextField } from "./Field";

export function SearchField({ label, ...field }: { label: string; value: string; onChange: (words: string) => void }) {
  return <TextField type="search" label={label} hideLabel placeholder={label} {...field} />;
}
