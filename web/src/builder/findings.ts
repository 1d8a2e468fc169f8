// The checker's problems and the canvas's own, each with its node and in the words of that node's form.
import type { Problem } from "../api/types";
import { grouped, leftOut, type Draft, type DraftNode, type Format } from "./draft";
import { labelOf } from "./form/context";

export type Finding = Problem & { node?: DraftNode };

const own = (node: DraftNode | undefined, kind: string, message: string, hint: string): Finding => ({
  ...{ file: null, line: null, column: null, node_id: null, severity: "warning" },
  ...{ node, kind, message, hint },
});

/** Where a message names a key: as what it is about, as code, or as what to add, keep or remove. */
const keyWord =
  /"(?:\\.|[^"\\])*"|`(\w+)`|(?<![\w./{-])([a-z]+_[a-z_]+|(?<=^|\b(?:both|needs|with|remove|of:) |\bboth \w+ and |of: [\w, ]+, )[a-z]+)(?=$|[,;:]| (?:takes|has|is|must|and|names|needs)\b)/g;

function inFormWords(format: Format, finding: Finding): Finding {
  if (!format.editing || (finding.node_id !== null && !finding.node)) return finding;
  const { main, more } = format.form(finding.node);
  const labels = new Map([...main, ...more].map((key) => [key.name, labelOf(key)]));
  const reworded = (text: string) =>
    text.replace(keyWord, (found, code?: string, word?: string) => labels.get(code ?? word ?? "") ?? found);
  return { ...finding, message: reworded(finding.message), hint: finding.hint && reworded(finding.hint) };
}

export function findings(format: Format, draft: Draft, problems: Problem[]) {
  const nodes = new Map(draft.nodes.toReversed().map((node) => [format.problemId(node), node]));
  const checked = problems.map((p) =>
    inFormWords(format, { ...p, node: p.node_id ? nodes.get(p.node_id) : undefined }),
  );
  const left = leftOut(format, draft);
  const names = left.flatMap(({ node, name }) =>
    name === undefined
      ? []
      : own(
          node,
          "typed_name",
          `the name “${name}” is not saved`,
          "correct it and press Enter, or go back to the old one",
        ),
  );
  const loose = format.loose?.(draft);
  const pills = draft.nodes.flatMap((node) => {
    if (!loose?.has(node.key)) return [];
    const fate = left.some((item) => item.node === node) ? "it is not saved" : "it may have no effect";
    return own(node, "loose_injector", `this injector leads to no agent, so ${fate}`, "connect it to an agent");
  });
  const all = [...checked, ...pills, ...names];
  return { all, byNode: grouped(all, ({ node }) => node?.key ?? "") };
}
