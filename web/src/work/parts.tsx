import { Badge, Notice, type Tone } from "../ui";
import type { Item } from "./types";

/** The states of items, tasks, reports and proposals. */
const looks: Record<string, [label: string, tone: Tone]> = {
  planned: ["Planned", "neutral"],
  todo: ["To do", "neutral"],
  "in-progress": ["In progress", "accent"],
  "in-review": ["In review", "accent"],
  asking: ["Needs you", "warn"],
  blocked: ["Blocked", "bad"],
  failed: ["Run failed", "bad"],
  over_budget: ["Over budget", "bad"],
  interrupted: ["Interrupted", "warn"],
  cancelled: ["Cancelled", "neutral"],
  parked: ["Parked", "warn"],
  stopped: ["Stopped", "warn"],
  planning: ["Planning", "accent"],
  done: ["Done", "good"],
  complete: ["Complete", "good"],
  accepted: ["Accepted", "good"],
  revise: ["Revise", "warn"],
  kept: ["Kept", "good"],
  declined: ["Declined", "neutral"],
};

/** An item's record says how far it has got, and only its run says whether anything is happening to it. */
export function standingOf({ status, run, approvals }: Item): string {
  if (approvals.length > 0) return "asking";
  if (status === "complete" || !(status in looks)) return status;
  if (run?.status === "running") return status === "planned" ? "planning" : status;
  if (run) return run.status === "ok" ? "stopped" : run.status;
  return status;
}

export function Standing({ status }: { status: string | null }) {
  const [label, tone] = looks[status ?? ""] ?? [status || "Unreadable", "bad"];
  return <Badge tone={tone}>{label}</Badge>;
}

export function Problems({ of }: { of: string[] }) {
  if (of.length === 0) return null;
  return (
    <Notice tone="bad">
      The records have problems:
      <ul>
        {of.map((problem, i) => (
          <li key={i}>{problem}</li>
        ))}
      </ul>
    </Notice>
  );
}
