import type { Cost } from "../api/types";
import { dollars } from "../format";
import { Badge, type Tone } from "../ui";
import type { Comparison } from "./types";

export const percent = (rate: number) => `${Math.round(100 * rate)}%`;

/** An amount with the marks that a comparison's notes explain. */
export const marked = (usd: number, from: Cost) =>
  (from.estimated ? "~" : "") + dollars(usd) + (from.unpriced ? "*" : "");

const standings: Record<Comparison["status"], [string, Tone]> = {
  running: ["Running", "accent"],
  finished: ["Finished", "good"],
  over_budget: ["Over budget", "bad"],
  unfinished: ["Unfinished", "warn"],
};

export function Standing({ status }: Pick<Comparison, "status">) {
  const [label, tone] = standings[status];
  return <Badge tone={tone}>{label}</Badge>;
}

const colours = ["blue", "amber", "green", "purple", "rose", "cyan"];

/** The colour of the contender at an index. Its number tells it apart too. */
export const colourOf = (index: number) => ({ color: `var(--${colours[index % colours.length]})` });

export function Key({ index }: { index: number }) {
  return (
    <span className="contender-key" style={colourOf(index)} aria-hidden>
      <span>{index + 1}</span>
    </span>
  );
}
