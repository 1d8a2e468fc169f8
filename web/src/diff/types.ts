import type { Answer } from "../api/types";

export type Changes = Answer<"/api/runs/{run}/changes">;
export type ChangedFile = Changes["files"][number];
export type Layout = "unified" | "split";

/** Which of a run's changes: those of one step or job, or all; and since which revision, if not from the start. */
export interface Part {
  run: string;
  step: string;
  since: number;
}
