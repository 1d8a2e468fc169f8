import { parseDiff, type ChangeData, type HunkData } from "react-diff-view";
import { revealed } from "../format";
import type { Line } from "./comments";
import type { Layout } from "./types";

/** Some lines of one hunk, few enough to be drawn within a frame. */
export interface Slice {
  hunk: HunkData;
  /** The lines that are coloured together, since a string or a comment may begin before these. */
  context: HunkData;
  opensHunk: boolean;
}

/** The slices that the browser skips together while they are far from the window. It checks each stretch at every frame. */
export type Stretch = Slice[];

export const linesInSlice = 16;
const linesInStretch = 120;
const linesInContext = 400;

/** What a line costs to draw, in lines of a usual length. */
const weightOf = ({ content }: ChangeData) => Math.max(content.length / 100, 1);

export const weightOfSlice = ({ hunk }: Slice) => hunk.changes.reduce((sum, change) => sum + weightOf(change), 0);

/** Side by side, a removed line stays with the one that replaces it. */
const paired = (last: ChangeData, next: ChangeData) => last.type === "delete" && next.type === "insert";

export function stretchesOf(hunks: string, layout: Layout): Stretch[] {
  const options = { nearbySequences: layout === "split" ? ("zip" as const) : undefined };
  const [file] = parseDiff(`diff --git a/f b/f\n--- a/f\n+++ b/f\n${revealed(hunks)}`, options);
  const slices = (file?.hunks ?? []).flatMap((hunk) =>
    cut(hunk.changes, linesInContext, weightOf, paired).flatMap((lines) => {
      const context = { ...hunk, changes: lines };
      return cut(lines, linesInSlice, weightOf, paired).map((changes) => ({
        hunk: { ...hunk, changes },
        context,
        opensHunk: changes[0] === hunk.changes[0],
      }));
    }),
  );
  const total = slices.reduce((sum, slice) => sum + weightOfSlice(slice), 0);
  return cut(slices, total / Math.ceil(total / linesInStretch), weightOfSlice);
}

/** Cuts a list wherever a part has reached a weight, but not between two that belong together. */
function cut<T>(items: T[], most: number, weigh: (item: T) => number, together?: (last: T, next: T) => boolean): T[][] {
  const parts: T[][] = [];
  let room = 0;
  for (const item of items) {
    const last = parts.at(-1)?.at(-1);
    if (!last || (room <= 0 && !together?.(last, item))) {
      parts.push([]);
      room = most;
    }
    parts.at(-1)?.push(item);
    room -= weigh(item);
  }
  return parts;
}

export const lineHeight = 20;

/** The height of some slices, if no line wraps. */
export const heightOf = (slices: Slice[]) =>
  slices.reduce((lines, { hunk, opensHunk }) => lines + hunk.changes.length + Number(opensHunk), 0) * lineHeight;

export function lineOf(path: string, change: ChangeData): Line {
  const line = change.type === "normal" ? change.newLineNumber : change.lineNumber;
  return { path, line, removed: change.type === "delete", code: change.content.slice(0, 300) };
}
