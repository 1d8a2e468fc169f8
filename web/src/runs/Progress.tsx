import type { StepStatus } from "../api/types";
import { count } from "../format";
import { lookOf } from "./status";
import type { Counts } from "./types";

const barOrder: StepStatus[] = ["ok", "failed", "waiting", "running", "skipped", "unreached", "cancelled", "pending"];

export const sum = (counts: Counts) => Object.values(counts).reduce((all, n) => all + n, 0);

export function describeCounts(counts: Counts): string {
  return barOrder
    .flatMap((status) => (counts[status] ? `${count(counts[status])} ${lookOf(status).label.toLowerCase()}` : []))
    .join(", ");
}

/** How far some steps have got. */
export function Progress({ counts }: { counts: Counts }) {
  return (
    <div className="meter" role="img" aria-label={describeCounts(counts)}>
      {barOrder
        .filter((status) => status !== "pending")
        .map((status) => (
          <span
            key={status}
            className={`tone-${lookOf(status).tone}`}
            style={{ width: `${(100 * (counts[status] ?? 0)) / sum(counts)}%` }}
          />
        ))}
    </div>
  );
}
