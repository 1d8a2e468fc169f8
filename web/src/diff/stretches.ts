import { markEdits, parseDiff, tokenize, type ChangeData, type HunkData, type HunkTokens } from "react-diff-view";
import { revealed } from "../format";
import type { Line } from "./comments";
import { highlighter } from "./colours/grammars";
import type { Layout } from "./types";

/** Some lines of one hunk, few enough to be drawn within a frame or two. */
export interface Stretch {
  hunk: HunkData;
  /** The lines that are coloured together, since a string or a comment may begin before these. */
  context: ChangeData[];
  opensHunk: boolean;
}

const longestStretch = 40;
const longestContext = 400;
const longestColouredLine = 1000;

/** Cuts a file's hunks into stretches. Side by side, a removed line stays with the one that replaces it. */
export function stretchesOf(hunks: string, layout: Layout): Stretch[] {
  const options = { nearbySequences: layout === "split" ? ("zip" as const) : undefined };
  const [file] = parseDiff(`diff --git a/f b/f\n--- a/f\n+++ b/f\n${revealed(hunks)}`, options);
  return (file?.hunks ?? []).flatMap((hunk) =>
    cut(hunk.changes, longestContext).flatMap((context) =>
      cut(context, longestStretch).map((changes) => ({
        hunk: { ...hunk, changes },
        context,
        opensHunk: changes[0] === hunk.changes[0],
      })),
    ),
  );
}

function cut(changes: ChangeData[], size: number): ChangeData[][] {
  const parts: ChangeData[][] = [];
  for (let from = 0, to = size; from < changes.length; from = to, to += size) {
    if (changes[to - 1]?.type === "delete" && changes[to]?.type === "insert") to++;
    parts.push(changes.slice(from, to));
  }
  return parts;
}

export function lineOf(path: string, change: ChangeData): Line {
  const line = change.type === "normal" ? change.newLineNumber : change.lineNumber;
  return { path, line, removed: change.type === "delete", code: change.content.slice(0, 300) };
}

const coloured = new WeakMap<ChangeData[], HunkTokens>();

/** Colours the syntax, and marks the words that differ within a line. */
export function tokensOf({ hunk, context }: Stretch, language?: string): HunkTokens | undefined {
  if (context.some(({ content }) => content.length > longestColouredLine)) return undefined;
  const known = coloured.get(context);
  if (known) return known;
  // The library would colour a blank line for each that comes before the first, so the lines are numbered from 1.
  const before = (side: "insert" | "delete") => {
    const first = context.find(({ type }) => type === "normal" || type === side);
    if (first?.type !== "normal") return (first?.lineNumber ?? 1) - 1;
    return (side === "delete" ? first.oldLineNumber : first.newLineNumber) - 1;
  };
  const [oldBefore, newBefore] = [before("delete"), before("insert")];
  const changes = context.map((change) =>
    change.type === "normal"
      ? { ...change, oldLineNumber: change.oldLineNumber - oldBefore, newLineNumber: change.newLineNumber - newBefore }
      : { ...change, lineNumber: change.lineNumber - (change.type === "delete" ? oldBefore : newBefore) },
  );
  const hunks = [{ ...hunk, changes }];
  const enhancers = [markEdits(hunks, { type: "line" })];
  const found = tokenize(
    hunks,
    language ? { highlight: true, refractor: highlighter, language, enhancers } : { enhancers },
  );
  const tokens: HunkTokens = { old: [], new: [] };
  found.old.forEach((line, i) => (tokens.old[oldBefore + i] = line));
  found.new.forEach((line, i) => (tokens.new[newBefore + i] = line));
  coloured.set(context, tokens);
  return tokens;
}
