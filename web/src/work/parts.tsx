import { Badge, Notice, type Tone } from "../ui";

/** The states of items, tasks, reports and proposals. */
const looks: Record<string, [label: string, tone: Tone]> = {
  planned: ["Planned", "neutral"],
  todo: ["To do", "neutral"],
  "in-progress": ["In progress", "accent"],
  "in-review": ["In review", "accent"],
  asking: ["Needs you", "warn"],
  blocked: ["Blocked", "bad"],
  done: ["Done", "good"],
  complete: ["Complete", "good"],
  accepted: ["Accepted", "good"],
  revise: ["Revise", "warn"],
  kept: ["Kept", "good"],
  declined: ["Declined", "neutral"],
};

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
