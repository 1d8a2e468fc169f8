import {
  Bot,
  Box,
  Braces,
  CircleStop,
  Combine,
  FileOutput,
  FileText,
  FlaskConical,
  FolderLock,
  GitFork,
  Hourglass,
  Image,
  Megaphone,
  Merge,
  MessageSquareDashed,
  Moon,
  OctagonX,
  ScrollText,
  Send,
  Split,
  SquareTerminal,
  UserCheck,
  Workflow,
  type LucideIcon,
} from "lucide-react";

export const groups = ["Agents", "Control", "Injectors", "Output"] as const;

interface Look {
  label: string;
  group: (typeof groups)[number];
  icon: LucideIcon;
}

/** What the palette can offer, in its order. Each format says which it has, and what they mean there. */
export const kinds = {
  agent: { label: "Spawn Agent", group: "Agents", icon: Bot },
  join: { label: "Join", group: "Agents", icon: Merge },
  collect: { label: "Collect", group: "Agents", icon: Combine },
  media: { label: "Media", group: "Agents", icon: Image },
  parallel: { label: "Parallel", group: "Control", icon: GitFork },
  condition: { label: "Condition", group: "Control", icon: Split },
  approve: { label: "Approve", group: "Control", icon: UserCheck },
  wait: { label: "Wait", group: "Control", icon: Hourglass },
  run: { label: "Run Script", group: "Control", icon: SquareTerminal },
  suite: { label: "Run Tests", group: "Control", icon: FlaskConical },
  flow: { label: "Sub-flow", group: "Control", icon: Workflow },
  seed: { label: "Seed Context", group: "Injectors", icon: FileText },
  fake: { label: "Fake Context", group: "Injectors", icon: MessageSquareDashed },
  allow: { label: "Allow Paths", group: "Injectors", icon: FolderLock },
  schema: { label: "Complete Schema", group: "Injectors", icon: Braces },
  log: { label: "Log", group: "Output", icon: ScrollText },
  message: { label: "Send Message", group: "Output", icon: Send },
  write: { label: "Write File", group: "Output", icon: FileOutput },
  emit: { label: "Emit Event", group: "Output", icon: Megaphone },
  sleep: { label: "Sleep", group: "Output", icon: Moon },
  stop: { label: "Kill Agent", group: "Output", icon: CircleStop },
  fail: { label: "Fail", group: "Output", icon: OctagonX },
  other: { label: "Step", group: "Control", icon: Box },
} satisfies Record<string, Look>;

export type Kind = keyof typeof kinds;

export const isKind = (name: string): name is Kind => Object.hasOwn(kinds, name);
export const isPill = (kind: Kind) => kinds[kind].group === "Injectors";
export const isSeed = (kind: Kind) => kind === "seed" || kind === "fake";
/** A file or a system message is context. The other messages make up a conversation that never took place. */
export const kindOfSeed = ({ role, file }: Record<string, unknown>): Kind =>
  role === "system" || file ? "seed" : "fake";
export const sizeOf = (kind: Kind) => (isPill(kind) ? { width: 200, height: 40 } : { width: 240, height: 80 });

export const titleOf = ({ name, kind, type }: { name: string; kind: Kind; type?: string }) =>
  name || (kind === "other" && type) || kinds[kind].label;
