// .flw and workflow.json, which are shown and not edited.
import type { Opened } from "../api";
import { origin, type DraftNode, type Format, type Link } from "../draft";
import { listOf, merged, textOf, valuesOf, type Values } from "../json";
import { isKind, isPill, type Kind } from "../kinds";

const synonyms = new Map<string, Kind>([
  ["llm", "agent"],
  ["human_approval", "approve"],
  ["delay", "sleep"],
  ["handoff", "flow"],
  ["tool", "run"],
]);

const labels: Record<string, string> = {
  promptTemplate: "Prompt",
  promptTemplatePath: "Prompt file",
  args: "Arguments",
};

function readNode(drawn: Values): DraftNode {
  const type = textOf(drawn.type);
  return {
    key: textOf(drawn.id),
    kind: isKind(type) && !isPill(type) ? type : (synonyms.get(type) ?? "other"),
    name: textOf(drawn.label ?? drawn.name),
    type,
    values: merged(valuesOf(drawn.config), { agent: drawn.agent }),
    position: origin, // their own editors draw from left to right, with smaller boxes
  };
}

const readLink = (drawn: Values): Link => ({
  source: textOf(drawn.from),
  port: drawn.on === "error" ? "failed" : textOf(drawn.label ?? (drawn.on === "always" ? drawn.on : "")),
  target: textOf(drawn.to),
  label: textOf(drawn.kind),
});

export function drawingFormat({ document }: Opened): Format {
  const nodes = listOf(document?.nodes).map(valuesOf).map(readNode);
  return {
    opened: { header: {}, nodes, links: listOf(document?.edges).map(valuesOf).map(readLink), files: {} },
    palette: {},
    summary: ({ values }) => textOf(values.promptTemplate ?? values.tool ?? values.promptTemplatePath ?? values.agent),
    ports: () => [""],
    edgeKind: ({ label }) => (label === "watch" ? "wait" : label === "inert" ? "allow" : "chain"),
    problemId: (node) => node.key,
    form: (node) => ({
      about: node ? "" : "Choose a node to see its settings.",
      main: Object.keys(node?.values ?? {}).map((name) => ({
        name,
        label: labels[name],
        type: "any",
        description: "",
      })),
      more: [],
    }),
  };
}
