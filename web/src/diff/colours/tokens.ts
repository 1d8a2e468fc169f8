import { markEdits, tokenize, type ChangeData, type HunkData, type HunkTokens } from "react-diff-view";
import { refractor } from "refractor/core";

type Nodes = ReturnType<typeof refractor.highlight>["children"];

/** The colours that diff.css has, and the kinds of token that get each. */
const colours = new Map(
  Object.entries({
    comment: "comment prolog doctype",
    keyword: "keyword tag atrule important selector",
    string: "string char regex attr-value url",
    constant: "number boolean constant builtin symbol attr-name property key",
    name: "function class-name title",
  }).flatMap(([colour, kinds]) => kinds.split(" ").map((kind) => [kind, colour])),
);

/** Gives one node for each run of one colour. Most tokens have none, and each element costs layout and painting. */
function highlight(text: string, language: string): Nodes {
  const runs: { value: string; colour?: string }[] = [];
  const walk = (nodes: Nodes, colour?: string) => {
    for (const node of nodes) {
      const last = runs.at(-1);
      if (node.type === "element") {
        const kinds = node.properties.className ?? [];
        walk(node.children, kinds.map((kind) => colours.get(kind)).find(Boolean) ?? colour);
      } else if (node.type === "text") {
        if (last && last.colour === colour) last.value += node.value;
        else runs.push({ value: node.value, colour });
      }
    }
  };
  walk(refractor.highlight(text, language).children);
  return runs.map(({ value, colour }) => {
    const text = { type: "text" as const, value };
    if (!colour) return text;
    return { type: "element", tagName: "span", properties: { className: [`syntax-${colour}`] }, children: [text] };
  });
}

/** Colours the syntax, and marks the words that differ within a line. */
export function tokensOf(hunk: HunkData, language?: string): HunkTokens {
  // The library would colour a blank line for each that comes before the first, so the lines are numbered from 1.
  const before = (side: "insert" | "delete") => {
    const first = hunk.changes.find(({ type }) => type === "normal" || type === side);
    if (first?.type !== "normal") return (first?.lineNumber ?? 1) - 1;
    return (side === "delete" ? first.oldLineNumber : first.newLineNumber) - 1;
  };
  const [oldBefore, newBefore] = [before("delete"), before("insert")];
  const changes = hunk.changes.map((change): ChangeData =>
    change.type === "normal"
      ? { ...change, oldLineNumber: change.oldLineNumber - oldBefore, newLineNumber: change.newLineNumber - newBefore }
      : { ...change, lineNumber: change.lineNumber - (change.type === "delete" ? oldBefore : newBefore) },
  );
  const hunks = [{ ...hunk, changes }];
  const enhancers = [markEdits(hunks, { type: "line" })];
  const found = tokenize(
    hunks,
    language ? { highlight: true, refractor: { highlight }, language, enhancers } : { enhancers },
  );
  const tokens: HunkTokens = { old: [], new: [] };
  found.old.forEach((line, i) => (tokens.old[oldBefore + i] = line));
  found.new.forEach((line, i) => (tokens.new[newBefore + i] = line));
  return tokens;
}
