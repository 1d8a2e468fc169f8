// The shapes of the API's answers, as far as the page reads them. See docs/api.md.

export interface Problem {
  file: string | null;
  line: number | null;
  column: number | null;
  kind: string;
  severity: "error" | "warning";
  message: string;
  hint: string | null;
  node_id: string | null;
}

export interface FlowInput {
  name: string;
  /** Null makes it required. */
  default: string | null;
  description: string;
}

export interface ListedFlow {
  name: string;
  format: string;
  builtin: boolean;
  description: string;
  steps: number;
  needs_task: boolean;
  inputs: FlowInput[];
  schedule: string[];
  error?: string;
}

export type RunStatus = "running" | "ok" | "failed" | "parked" | "over_budget" | "interrupted" | "cancelled";
export type StepStatus = "pending" | "running" | "waiting" | "ok" | "failed" | "skipped" | "unreached" | "cancelled";

export interface Cost {
  usd: number;
  estimated: boolean;
  unpriced: boolean;
}

export interface RunSummary extends Cost {
  id: string;
  flow: string;
  fake: boolean;
  started: string;
  updated: string;
  status: RunStatus;
  cause?: string;
  waiting: number;
}
