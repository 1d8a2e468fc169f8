import type { Answer } from "../api/types";

export type Work = Answer<"/api/work">;
export type Outlook = Answer<"/api/work/outlook">;
export type Item = Work["items"][number];
export type Task = Item["tasks"][number];
export type Report = NonNullable<Item["report"]>;
export type Proposal = Report["proposals"][number];

/** A proposal that nobody has decided on. */
export type Offer = Item["proposals"][number];
