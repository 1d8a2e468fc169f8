import type { EdgeKind } from "../../graph";
import type { Edit, Opened } from "../api";
import { byKey, injections, loosePills, origin, withNode, withUpstream } from "../draft";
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
  return {
    key: textOf(id),
    id: textOf(id),
    kind,
    name,
    type: textOf(type),
    values,
    position: placed ? { x, y } : origin,
    placed,
  };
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

/** Renames `$agent.field`, for an agent's own field or that of a pill which leads to it. */
function renameUses(draft: Draft, node: DraftNode | undefined, _key: string, from: string, to: string): Draft {
  const pillsInto = injections(draft);
  const has = (agent: DraftNode) => [agent, ...pillsInto(agent)].some(({ key }) => key === node?.key);
  const agents = draft.nodes.filter((agent) => agent.name && has(agent)).map(({ name }) => escapeRegExp(name));
  if (agents.length === 0) return draft;
  const use = new RegExp(String.raw`(\$\{?(?:${agents.join("|")})\.)${escapeRegExp(from)}(?![\p{L}\p{N}_])`, "gu");
  const change = (text: string) => text.replace(use, (_, root: string) => root + to);
  return { ...draft, nodes: draft.nodes.map((n) => ({ ...n, values: valuesOf(mapTexts(n.values, change)) })) };
}

/** A seed can name its agent, and a pill in the script's sequence acts on what follows. Neither needs an edge out. */
function loose(draft: Draft): Set<string> {
  const inSequence = new Set(draft.links.filter(({ label }) => label !== "seed").map(({ target }) => target));
  return loosePills(draft, ({ key, values }) => Boolean(values.target) || inSequence.has(key));
}

/** A loose Allow Paths would be written as a line that holds for every agent below it. */
function unwritten(draft: Draft): Set<string> {
  const keys = loose(draft);
  return new Set(draft.nodes.filter(({ key, stray }) => keys.has(key) && !stray).map(({ key }) => key));
}

function write(draft: Draft): Edit {
  const left = unwritten(draft);
  const nodes = draft.nodes.filter(({ key }) => !left.has(key));
  const stored = new Set(nodes.map(({ id }) => id));
  const ids = new Map(nodes.map(({ key, id }) => [key, id ?? (stored.has(key) ? `${key}-mine` : key)]));
  const idOf = (key: string) => ids.get(key) ?? key;
  const document = {
    ...draft.header,
    nodes: nodes.map(({ key, id, type, values, position, placed }) => ({
      id: id ?? idOf(key),
      type,
      config: merged(values, { _position: placed ? { ...valuesOf(values._position), ...position } : undefined }),
    })),
    edges: draft.links
      .filter(({ source }) => !left.has(source))
      .map(({ source, target, label }) => ({ from: idOf(source), to: idOf(target), label: label || undefined })),
  };
  return { document, files: null, layout: null };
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
  // The other labels name an agent to the node that they lead to, which the removed node's agent is not.
  bridgeLabel: ({ port, label }) => (port || label === "" || label === "seed" ? label : "chain"),
  nameKey: "agentName",
  hasOwnName: ({ name }) => name !== "",
  derivedKeys: () => ["_position"],
  unwritten,
  rename,
  renameUses,
  write,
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
  const draft = {
    header: document ?? {},
    nodes,
    links: listOf(document?.edges).map(valuesOf).map(readLink),
    files: {},
  };
  const strays = loose(draft);
  return {
    opened: { ...draft, nodes: nodes.map((node) => (strays.has(node.key) ? { ...node, stray: true } : node)) },
    palette: Object.fromEntries(Object.entries(entries).map(([kind, { about }]) => [kind, about])),
    summary,
    ports: ({ kind }) => (kind === "condition" ? ["true", "false"] : [""]),
    edgeKind: ({ label }, source) =>
      edgeKinds.find((kind) => kind === label) ??
      (source.kind === "schema" ? "seed" : label === "child" ? "wait" : "chain"),
    problemId: (node) => node.id ?? node.key,
    loose,
    form,
    editing,
  };
}
