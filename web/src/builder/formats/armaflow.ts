import type { EdgeKind } from "../../graph";
import type { Opened } from "../api";
import { byKey, origin, withNode, withUpstream } from "../draft";
import type { Draft, DraftNode, Editing, Form, Format, Link } from "../draft";
import { escapeRegExp, listOf, mapTexts, merged, textOf, textsOf, unusedName, valuesOf, type Values } from "../json";
import { isKind, isPill, isSeed, kindOfSeed, type Kind } from "../kinds";
import { entries, header } from "./armaflowEntries";

const synonyms = new Map<string, Kind>([
  ["spawn", "agent"],
  ["approval", "approve"],
  ["gate", "approve"],
  ["pipe", "run"],
  ["msg", "message"],
  ["kill", "stop"],
  ["context", "seed"],
  ["complete", "schema"],
]);

function kindOf(type: string, config: Values): Kind {
  const word = type === "task" || type === "end" ? textOf(config.action ?? config.task) : type;
  if (word === "join" && "collectTarget" in config) return "collect";
  if (word === "seed") return kindOfSeed(config);
  return synonyms.get(word) ?? (isKind(word) && entries[word] ? word : "other");
}

function readNode({ id, type, config }: Values): DraftNode {
  const values = valuesOf(config);
  const kind = kindOf(textOf(type), values);
  const { x, y } = valuesOf(values._position);
  const placed = typeof x === "number" && typeof y === "number";
  const name = kind === "agent" ? textOf(values.agentName) : "";
  return { key: textOf(id), kind, name, type: textOf(type), values, position: placed ? { x, y } : origin, placed };
}

function readLink({ from, to, label }: Values): Link {
  const word = textOf(label);
  return {
    source: textOf(from),
    port: word === "true" || word === "false" ? word : "",
    target: textOf(to),
    label: word,
  };
}

const labelsBeforeAgent: Partial<Record<Kind, string>> = { collect: "collect", run: "pipe" };
const labelsAfterAgent: Partial<Record<Kind, string>> = { ...labelsBeforeAgent, join: "join", wait: "wait" };

function labelOf(source: DraftNode, target: DraftNode): string {
  if (isPill(source.kind)) return isSeed(source.kind) ? "seed" : source.kind;
  if (source.kind === "parallel") return "";
  if (source.kind === "agent") return labelsAfterAgent[target.kind] ?? "chain";
  return (target.kind === "agent" && labelsBeforeAgent[source.kind]) || "chain";
}

function link(source: DraftNode, port: string, target: DraftNode): Link | string {
  const chained = isSeed(source.kind) && isSeed(target.kind);
  if (isPill(source.kind) && target.kind !== "agent" && !chained) return "Connect an injector to an agent.";
  if (isPill(target.kind) && !chained) return "An injector takes no input. Connect it to an agent.";
  return { source: source.key, port, target: target.key, label: port || labelOf(source, target) };
}

/** The key by which a node names the agent that leads to it, or that it leads to. */
const namesBefore: Partial<Record<Kind, string>> = {
  wait: "agentName",
  stop: "agentName",
  run: "source",
  message: "target",
};
const namesAfter: Partial<Record<Kind, string>> = { collect: "collectTarget", run: "target" };

/** A node names its agents in its config too, and that is what counts. */
function relinked(draft: Draft, changed: Link, added: boolean): Draft {
  const nodes = byKey(draft);
  const [source, target] = [nodes.get(changed.source), nodes.get(changed.target)];
  if (!source || !target) return draft;
  const set = (node: DraftNode, changes: Values) =>
    withNode(draft, node.key, (n) => ({ values: merged(n.values, changes) }));
  const name = (node: DraftNode, key: string, agent: string) =>
    textOf(node.values[key]) === (added ? "" : agent) ? set(node, { [key]: added ? agent : "" }) : draft;

  if (changed.label === "seed") {
    const line = withUpstream(
      [source.key],
      draft.links.filter(({ label }) => label === "seed"),
    );
    return line.reduce(
      (d, key) => withNode(d, key, (n) => ({ values: merged(n.values, { target: undefined }) })),
      draft,
    );
  }
  if (source.kind === "agent" && (target.kind === "join" || target.kind === "collect")) {
    const others = textsOf(target.values.agentNames).filter((agent) => agent !== source.name);
    return set(target, { agentNames: added ? [...others, source.name] : others });
  }
  const [before, after] = [namesBefore[target.kind], namesAfter[source.kind]];
  if (source.kind === "agent" && before) return name(target, before, source.name);
  return target.kind === "agent" && after ? name(source, after, target.name) : draft;
}

const agentKeys = ["agentName", "agentNames", "target", "source", "collectTarget", "parent"];

function rename(draft: Draft, { name: from }: DraftNode, to: string): Draft {
  const variable = new RegExp(String.raw`\$${escapeRegExp(from)}(?![\w-])`, "g");
  const change = (key: string) => (text: string) =>
    agentKeys.includes(key) && text.replace(/^#/, "") === from ? to : text.replace(variable, () => `$${to}`);
  const nodes = draft.nodes.map((node) => ({
    ...node,
    name: node.name === from ? to : node.name,
    values: Object.fromEntries(Object.entries(node.values).map(([key, value]) => [key, mapTexts(value, change(key))])),
  }));
  return { ...draft, nodes };
}

const editing: Editing = {
  create(kind, { nodes }) {
    const { type, fresh = {} } = entries[kind] ?? {};
    if (kind !== "agent") return { name: "", type, values: fresh };
    const name = unusedName("agent", (taken) => nodes.some((node) => node.name === taken));
    return { name, type, values: { agentName: name, ...fresh } };
  },
  link,
  relinked,
  rename,
  write: (draft) => ({
    document: {
      ...draft.header,
      nodes: draft.nodes.map(({ key, type, values, position, placed }) => ({
        id: key,
        type,
        config: merged(values, { _position: placed ? { ...valuesOf(values._position), ...position } : undefined }),
      })),
      edges: draft.links.map(({ source, target, label }) => ({ from: source, to: target, label: label || undefined })),
    },
    files: null,
    layout: null,
  }),
};

function form(node?: DraftNode): Form {
  if (!node) return { about: "", main: header, more: [] };
  const entry = entries[node.kind];
  if (entry) return { about: entry.about, main: entry.main, more: entry.more ?? [] };
  const own = Object.keys(node.values).filter((name) => name !== "_position" && name !== "action");
  return { about: "", main: own.map((name) => ({ name, type: "text", description: "" })), more: [] };
}

function summary({ kind, type, values }: DraftNode): string {
  const fields = listOf(valuesOf(values.completionSchema ?? values).fields);
  if (kind === "schema") return fields.map((field) => textOf(valuesOf(field).name)).join(", ");
  if (kind === "parallel") return "Starts its branches at once";
  if (type === "end" && kind === "other") return "The parallel branches meet here";
  if (kind === "agent") return textOf(values.task) || "Idle until it is sent something";
  const keys = ["prompt", "expression", "message", "content", "file", "script", "paths", "agentNames", "agentName"];
  const said = [...keys, "duration", "line", "variable"].map((key) => textsOf(values[key]).join(", ")).find(Boolean);
  return [said, textOf(values.collectTarget ?? (isSeed(kind) ? "" : values.target))].filter(Boolean).join(" → ");
}

const edgeKinds: EdgeKind[] = ["collect", "join", "seed", "pipe", "allow", "wait"];

export function armaFlowFormat({ document }: Opened): Format {
  const nodes = listOf(document?.nodes).map(valuesOf).map(readNode);
  return {
    opened: { header: document ?? {}, nodes, links: listOf(document?.edges).map(valuesOf).map(readLink), files: {} },
    palette: Object.fromEntries(Object.entries(entries).map(([kind, { about }]) => [kind, about])),
    summary,
    ports: ({ kind }) => (kind === "condition" ? ["true", "false"] : [""]),
    edgeKind: ({ label }, source) =>
      edgeKinds.find((kind) => kind === label) ??
      (source.kind === "schema" ? "seed" : label === "child" ? "wait" : "chain"),
    problemId: (node) => node.key,
    form,
    editing,
  };
}
