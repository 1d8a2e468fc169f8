import type { RunSummary } from "../api/types";
import type { Waiting } from "../runs/types";

export interface Work {
  active_work_item: string | null;
  problems: string[];
  items: Item[];
}

export interface Item {
  id: string;
  status: string;
  goal: string;
  constraints: string;
  done_condition: string;
  tasks: Task[];
  problems: string[];
  warnings: string[];
  report: Report | null;
  /** Those that nobody has decided on. */
  proposals: Offer[];
  run: RunSummary | null;
  approvals: Waiting[];
}

export interface Task {
  id: string;
  title: string;
  status: string | null;
  files: string[] | null;
  dependencies: string[] | null;
  verify: string[];
}

export interface Report {
  recommendation: string;
  route: string;
  findings: string;
  overruled?: string;
  answered: boolean;
  proposals: Proposal[];
  at: string;
}

export interface Proposal {
  fact: string;
  evidence: string;
  reason: string;
  decision?: "kept" | "declined";
}

export interface Offer extends Proposal {
  index: number;
  diff: string;
  refusal?: string;
}
