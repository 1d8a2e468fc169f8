// An open flow: its files as they were last read, and the edits on top of them.
import type { Edit, Opened, Options } from "../api";
import { leftOut, type Draft, type Format } from "../draft";
import { withPositions } from "../edits";
import { formatOf } from "../formats";
import { same } from "../json";
import { mergeDrafts, type Clash } from "../merge/drafts";
import { rekeyed } from "../merge/match";
import type { Side } from "../merge/values";
import * as history from "./history";
import type { Kept } from "./kept";

export interface State {
  disk: Opened;
  format: Format;
  /** The draft as the files have it, and their version then. It is behind the disk until the two are merged. */
  base: Draft;
  version: string;
  history: history.History;
  /** The flow as it is on disk now, if the draft cannot take that in. */
  unmerged?: Opened;
  /** Why the files cannot be followed. */
  trouble?: Error;
}

export function opening(disk: Opened, options: Options): State {
  const format = formatOf(disk, options);
  const base = withPositions(format.opened);
  return { disk, format, base, version: disk.version, history: history.begin(base) };
}

const writings = new WeakMap<Draft, { format: Format; edit?: Edit; spelt?: string }>();

/** What a save of a draft would send. */
export function written(format: Format, draft: Draft) {
  let writing = writings.get(draft);
  if (writing?.format !== format) {
    const edit = format.editing?.write(draft);
    writings.set(draft, (writing = { format, edit, spelt: JSON.stringify(edit) }));
  }
  return writing;
}

export const isDirty = ({ format, base, history: { present } }: State) =>
  present !== base && written(format, present).spelt !== written(format, base).spelt;

/** Whether the draft holds anything that the files do not. */
export const isUnsaved = (state: State) => isDirty(state) || leftOut(state.format, state.history.present).length > 0;

/** Leaves out the prompts that are as they were, so that a change to one of them on disk is no conflict. */
export function requestOf({ format, base, disk, history: { present } }: State) {
  const { edit } = written(format, present);
  const files = Object.entries(edit?.files ?? {}).filter(([name, text]) => base.files[name] !== text);
  return { ...edit, files: Object.fromEntries(files), digests: disk.digests };
}

/** Takes up the work of an earlier visit, or of another tab. */
export function adopting(state: State, { version, base, draft }: Kept): State {
  // Nodes have the same keys only in drafts that come from the same base.
  const related = same(base, state.base) || same(base, state.history.present);
  const before = related ? state.history : history.begin(base);
  return { ...state, base, version, history: history.edit(before, draft, "elsewhere") };
}

/** The part of a draft that a save puts in the files. */
export function asSaved({ editing }: Format, draft: Draft): Draft {
  const loose = editing?.unwritten(draft) ?? new Set();
  if (loose.size === 0 && !draft.typed) return draft;
  const links = draft.links.filter(({ source }) => !loose.has(source));
  return { ...draft, nodes: draft.nodes.filter(({ key }) => !loose.has(key)), links, typed: undefined };
}

/** Takes in the flow as it is on disk now. If any clash has no choice, the draft stays as it is. */
export function merging(
  state: State,
  disk: Opened,
  options: Options,
  choose?: (clash: Clash) => Side | undefined,
): [State, Clash[]] {
  if (disk.version === state.version) {
    const format = disk.version === state.disk.version ? state.format : formatOf(disk, options);
    return [{ ...state, disk, format, unmerged: undefined }, []];
  }
  const format = formatOf(disk, options);
  const { editing } = format;
  if (!editing || !state.format.editing || disk.path !== state.disk.path) {
    return [isUnsaved(state) ? { ...state, unmerged: disk } : opening(disk, options), []];
  }
  const { base, history: old } = state;
  const theirs = rekeyed(editing, base, old.present, format.opened, disk.version.slice(0, 8));
  const merge = (mine: Draft, side: (clash: Clash) => Side) => mergeDrafts(editing, { base, mine, theirs }, side);
  const clashes: Clash[] = [];
  const present = merge(old.present, (clash) => (clashes.push(clash), choose?.(clash) ?? "mine"));
  if (clashes.some((clash) => !choose?.(clash))) return [{ ...state, unmerged: disk }, clashes];
  const rebase = (mine: Draft) => merge(mine, () => "mine");
  let next = history.rebased(old, present, rebase);
  if (clashes.length > 0) {
    // The first Undo gives every version that was passed over.
    const passedOver = merge(old.present, (clash) => (choose?.(clash) === "mine" ? "theirs" : "mine"));
    next = history.edit({ ...next, present: passedOver }, present);
  }
  return [{ disk, format, base: rebase(base), version: disk.version, history: next }, clashes];
}
