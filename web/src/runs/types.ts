import type { Cost, RunStatus, RunSummary, StepStatus } from "../api/types";

export interface History {
  runs: RunSummary[];
  more: boolean;
  week: (Cost & { flow: string; runs: number; ok: number })[];
}

/** A stretch of a text. There is more when next is less than size. */
export interface Excerpt {
  text: string;
  next: number;
  size: number;
}

export type Counts = Partial<Record<StepStatus, number>>;

export interface Step {
  path: string;
  kind: string;
  status: StepStatus;
  outcome?: string;
  cause?: string;
  error?: string;
  usd?: number;
  seconds?: number;
  since?: string;
  /** The pass that is in flight. */
  pass?: number;
  inside?: Counts;
}

export interface Waiting {
  step: string;
  question: string;
  for: string;
  decide: boolean;
  asking: number;
  notice?: string;
  choices?: string[];
  event?: string;
  until?: string;
  show: Excerpt;
  diff?: string;
}

export interface Run {
  id: string;
  flow: string;
  fake: boolean;
  dir: string;
  workdir: string;
  branch: string | null;
  status: RunStatus;
  message?: string;
  stopped_at?: string;
  started: string;
  updated: string;
  task: Excerpt;
  result: Excerpt | null;
  max_cost: number;
  spend: {
    calls: number;
    input_tokens: number;
    output_tokens: number;
    usd: number;
    estimated: boolean;
    unpriced: string[];
    list_price_equivalent?: boolean;
  };
  /** The first that are running. */
  steps: Step[];
  counts: Counts;
  waiting: Waiting[];
  waiting_total: number;
  promises: { text: string; status: string; detail?: string }[];
  tests?: Evidence;
  events: string[];
}

/** What the project's tests showed. */
export interface Evidence {
  claim: string;
  holds: boolean;
  commands: string[];
  exit_code_only?: string[];
  passed: number;
  still_passing: number;
  failing: string[];
  fixed: string[];
  already_broken: string[];
  flaky: string[];
  changed_tests?: string[];
  changed_test_files?: string[];
  new_dependencies?: string[];
  allowed?: string[];
  notes?: string[];
}

export interface Span {
  seq: number;
  path: string;
  round: number;
  phase: string;
  outcome: string;
  time: string;
  seconds: number;
  charged: number;
}

export interface Grant {
  tools: string[] | null;
  read_only?: boolean;
  writes?: string[];
  protect?: string[];
  allow?: string[];
  enforced: boolean;
  enforced_by: string[] | null;
  checked_by: string[] | null;
  caveat?: string;
  argv?: string[];
  cli_version?: string;
}

export interface Pass extends Span {
  why: string | null;
  provider: string | null;
  model: string | null;
  model_reported: string | null;
  tokens: { counted: boolean; input: number; output: number; cache_read: number; cache_creation: number } | null;
  priced: number | null;
  cost: number | null;
  billing?: string;
  grant: Grant | null;
  denied?: string[];
  gates: { gate: string; status: string; detail?: string }[];
  tests?: Evidence;
  exit?: number;
  commit?: string;
  message?: string;
  decision?: { approved: boolean; choice?: string; note?: string; by?: string };
  notes?: string[];
}

export interface StepDetail {
  step: Step;
  parent: string;
  passes: Pass[];
  waiting: Waiting[];
}

export type GraphNode = Step & { rounds: number; notes: string[] | null };

export interface Graph {
  scope: string;
  total: number;
  nodes: GraphNode[];
  edges: { from: string; to: string; kind: "needs" | "redo" | "stops"; label?: string }[];
}
