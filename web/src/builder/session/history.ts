import type { Draft } from "../draft";
import { textOf, type Json } from "../json";

/** Brings a change that was made on disk into a draft from before it. */
export type Rebase = (draft: Draft) => Draft;

interface Entry {
  draft: Draft;
  /** How many of the changes on disk it has. */
  rebased: number;
}

export interface History {
  past: Entry[];
  present: Draft;
  future: Entry[];
  /** Undo takes back a person's own edits and nobody else's, so an entry gets these when it is reached. */
  rebases: Rebase[];
  /** Edits in a row under one name are undone together. */
  run?: string;
}

export const begin = (present: Draft): History => ({ past: [], present, future: [], rebases: [] });

const entryOf = ({ present, rebases }: History): Entry => ({ draft: present, rebased: rebases.length });

const reach = ({ rebases }: History, { draft, rebased }: Entry) =>
  rebases.slice(rebased).reduce((older, rebase) => rebase(older), draft);

export function edit(history: History, present: Draft, run?: string): History {
  if (present === history.present) return history;
  const continued = run !== undefined && run === history.run;
  return { ...history, past: continued ? history.past : [...history.past, entryOf(history)], present, future: [], run };
}

/** Typing on, or deleting on, in one field is one run. Pasting, replacing and emptying each stand alone. */
export function runOf(field: string, before: Json | undefined, after: Json | undefined): string | undefined {
  const growth = textOf(after).length - textOf(before).length;
  return Math.abs(growth) > 2 ? undefined : `${field} ${growth < 0 ? "deleting" : "typing"}`;
}

export function undo(history: History): History {
  const { past, future, rebases } = history;
  const previous = past.at(-1);
  if (!previous) return history;
  return { past: past.slice(0, -1), present: reach(history, previous), future: [entryOf(history), ...future], rebases };
}

export function redo(history: History): History {
  const { past, future, rebases } = history;
  const [next, ...rest] = future;
  return next ? { past: [...past, entryOf(history)], present: reach(history, next), future: rest, rebases } : history;
}

export function rebased(history: History, present: Draft, rebase: Rebase): History {
  return { ...history, present, rebases: [...history.rebases, rebase], run: undefined };
}
