import {
  Ban,
  Check,
  CircleDashed,
  CircleDollarSign,
  CircleDot,
  Hand,
  LoaderCircle,
  Minus,
  Pause,
  SkipForward,
  TimerOff,
  TriangleAlert,
  Undo2,
  Unplug,
  X,
  type LucideIcon,
} from "lucide-react";
import { reconnecting } from "../api/events";
import type { RunSummary } from "../api/types";
import { count, duration, plural, secondsBetween } from "../format";
import { useStore } from "../store";
import { Badge, Select, type Tone } from "../ui";
import type { Run } from "./types";

interface Look {
  label: string;
  tone: Tone;
  icon: LucideIcon;
}

/** The states of runs, steps, passes, gates and promises. */
const looks: Record<string, Look> = {
  running: { label: "Running", tone: "accent", icon: LoaderCircle },
  ok: { label: "Done", tone: "good", icon: Check },
  passed: { label: "Passed", tone: "good", icon: Check },
  kept: { label: "Kept", tone: "good", icon: Check },
  failed: { label: "Failed", tone: "bad", icon: X },
  any_failure: { label: "Any failure", tone: "bad", icon: X },
  broken: { label: "Broken", tone: "bad", icon: X },
  over_budget: { label: "Over budget", tone: "bad", icon: CircleDollarSign },
  asking: { label: "Needs you", tone: "warn", icon: Hand },
  partly: { label: "Partly done", tone: "warn", icon: TriangleAlert },
  lapsed: { label: "Timed out", tone: "warn", icon: TimerOff },
  parked: { label: "Parked", tone: "warn", icon: Pause },
  waiting: { label: "Waiting", tone: "warn", icon: Pause },
  redo: { label: "Sent back", tone: "warn", icon: Undo2 },
  interrupted: { label: "Interrupted", tone: "warn", icon: Unplug },
  cancelled: { label: "Cancelled", tone: "neutral", icon: Ban },
  pending: { label: "Pending", tone: "neutral", icon: CircleDashed },
  skipped: { label: "Skipped", tone: "neutral", icon: SkipForward },
  unreached: { label: "Not reached", tone: "neutral", icon: Minus },
};

export function lookOf(status: string): Look {
  return looks[status] ?? { label: status.charAt(0).toUpperCase() + status.slice(1), tone: "neutral", icon: CircleDot };
}

export const hasEnded = ({ status }: Run) => status === "ok" || status === "failed" || status === "cancelled";

export const asks = (run: Run) => !hasEnded(run) && run.waiting.some(({ decide, lapsed }) => decide && !lapsed);

export const hasLapsed = (run: Run) => run.status === "parked" && run.waiting.some(({ lapsed }) => lapsed);

/** A run's status as a person would give it. One that has left jobs out is not simply done. */
export function standingOf(run: Run | RunSummary): string {
  if (run.status === "ok" && run.jobs?.failed) return "partly";
  if (run.status !== "parked") return run.status;
  const [asking, lapsed] = "can" in run ? [asks(run), hasLapsed(run)] : [run.waiting > 0, run.lapsed];
  return asking ? "asking" : lapsed ? "lapsed" : "parked";
}

export function JobCount({ jobs }: Pick<RunSummary, "jobs">) {
  if (!jobs) return null;
  return (
    <Badge tone={jobs.failed > 0 ? "warn" : "neutral"}>
      {count(jobs.ok)} of {plural(jobs.total, "job")} done{jobs.failed > 0 && `, ${count(jobs.failed)} failed`}
    </Badge>
  );
}

/** How long a run took, or has taken so far. */
export const took = ({ status, started, updated }: Run | RunSummary, now: number) =>
  duration(secondsBetween(started, status === "running" ? now : Date.parse(updated)));

export function StatusIcon({ status }: { status: string }) {
  const { icon: Icon, tone } = lookOf(status);
  const away = useStore(reconnecting);
  return <Icon className={`status-icon tone-${tone} ${status === "running" && !away ? "spin" : ""}`} />;
}

export function Status({ status }: { status: string }) {
  const { label, tone } = lookOf(status);
  return (
    <Badge tone={tone}>
      <StatusIcon status={status} />
      {label}
    </Badge>
  );
}

export function StatusFilter({
  statuses,
  ...field
}: {
  statuses: string[];
  value: string;
  onChange: (status: string) => void;
}) {
  const options = statuses.map((value) => ({ value, label: lookOf(value).label }));
  return <Select label="Status" hideLabel options={[{ value: "", label: "Any status" }, ...options]} {...field} />;
}

export function Rehearsal() {
  return <Badge title="No model was called, and the cost is pretended">Rehearsal</Badge>;
}
