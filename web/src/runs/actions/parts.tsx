import { url } from "../../api/client";
import { postChange } from "../../api/events";
import { dollars } from "../../format";
import { TextField } from "../../ui";
import type { Run } from "../types";

export const act = <T = void,>(run: string, verb: string, body?: object) =>
  postChange<T>(url`/api/runs/${run}/${verb}`, body);

export interface ActionProps {
  run: Run;
  onClose: () => void;
}

export function maySpend({ fake, max_cost, spend }: Run, cap = ""): string {
  if (fake) return "This is a rehearsal, so it costs nothing.";
  return `It may spend up to ${dollars(Math.max((Number(cap) || max_cost) - spend.usd, 0))} more.`;
}

/** Asks for a new cap. One is needed only if the cap is what stopped the run. */
export function NewCap({ run, ...field }: { run: Run; value: string; onChange: (cap: string) => void }) {
  const floor = run.can.raise_cap ? Math.max(run.max_cost, run.spend.usd) : run.spend.usd;
  return (
    <TextField
      label="New cap in dollars"
      hint={`${dollars(run.spend.usd)} of ${dollars(run.max_cost)} is spent. ${maySpend(run, field.value)}`}
      type="number"
      min={(Math.floor(floor * 10_000 + 1e-6) + 1) / 10_000}
      step="any"
      placeholder={run.can.raise_cap ? undefined : "As it is"}
      required={run.can.raise_cap}
      {...field}
    />
  );
}

const mostNamed = 200;

export function FileNames({ title, names }: { title: string; names: string[] }) {
  if (names.length === 0) return null;
  const more = names.length - mostNamed;
  return (
    <div className="section stack">
      <h3>{title}</h3>
      <pre className="code file-names" role="group" aria-label={title} tabIndex={0}>
        {[...names.slice(0, mostNamed), ...(more > 0 ? [`and ${more} more`] : [])].join("\n")}
      </pre>
    </div>
  );
}
