import type { Answer, Schemas, StepStatus } from "../api/types";

export type History = Answer<"/api/runs">;
export type Run = Answer<"/api/runs/{run}/overview">;
export type Outcome = Answer<"/api/runs/{run}/outcome">;
export type Job = Outcome["jobs"][number];
export type JobList = Answer<"/api/runs/{run}/jobs">;
export type NamedJob = JobList["jobs"][number];
export type Work = Pick<Job, "files" | "notes" | "account" | "revised" | "tests" | "reviews" | "doubts">;
export type TestResults = NonNullable<Job["tests"]>;
export type PullRequest = NonNullable<Run["pull_requests"]>[number];
export type StepDetail = Answer<"/api/runs/{run}/step">;
export type Graph = Answer<"/api/runs/{run}/graph">;
export type GraphNode = Graph["nodes"][number];
export type Span = Answer<"/api/runs/{run}/timeline">["passes"][number];

/** A stretch of a text. There is more when next is less than size. */
export type Excerpt = Schemas["Excerpt"];
export type Step = Schemas["Step"];
export type Waiting = Schemas["Waiting"];
export type Evidence = Schemas["Evidence"];
export type Pass = Schemas["Pass"];
export type Grant = NonNullable<Pass["grant"]>;
export type Counts = Partial<Record<StepStatus, number>>;
