import type { Answer } from "../api/types";

export type Schedule = Answer<"/api/schedule">;
export type Job = Schedule["jobs"][number];
export type Outlook = Answer<"/api/schedule/outlook">;
