// A flow while it is edited, in any format. A draft is never changed: each edit makes another.
import type { XYPosition } from "@xyflow/react";
import type { EdgeKind } from "../graph";
import type { Edit, Key } from "./api";
import type { Values } from "./json";
import { isPill, type Kind } from "./kinds";

export interface Draft {
  /** The document's keys, apart from those that the nodes and links stand for. */
  header: Values;
  nodes: DraftNode[];
  links: Link[];
  files: Record<string, string>;
  /** Names that are being typed or were refused, by typedKey. The files do not have them. */
  typed?: Record<string, string>;
}

export interface DraftNode {
  /** Lasts through a renaming. */
  key: string;
  /** What the file calls it, where that is not its name. */
  id?: string;
  kind: Kind;
  /** What other nodes call it, if they can. */
  name: string;
  values: Values;
  /** The format's own word for its kind. */
  type?: string;
  position: XYPosition;
  /** A person chose the position, so it is saved. */
  placed?: boolean;
  /** The file has this pill although it leads nowhere, so it stays there. */
  stray?: boolean;
}

/** An end that is no node's key is a name in the file that nothing answers to. */
export interface Link {
  source: string;
  /** The handle that it leaves by: "" for success, an outcome, or sendBack. */
  port: string;
  target: string;
  /** The format's own word for it. */
  label?: string;
}

export const sendBack = "send back";
export const origin = { x: 0, y: 0 };

export const linkId = ({ source, port, target, label }: Link) => JSON.stringify([source, port, target, label]);

export interface Form {
  about: string;
  /** Always shown. The others are shown when they are set, or on request. */
  main: Key[];
  more: Key[];
}

/** All that the canvas needs to know of a format. */
export interface Format {
  opened: Draft;
  /** The kinds that can be added, each with what it means in this format. */
  palette: Partial<Record<Kind, string>>;
  summary(node: DraftNode): string;
  ports(node: DraftNode): string[];
  edgeKind(link: Link, source: DraftNode, target: DraftNode): EdgeKind;
  /** The id by which the checker's problems name a node. */
  problemId(node: DraftNode): string;
  /** The keys of the pills that have no effect, because they lead to no agent. */
  loose?(draft: Draft): Set<string>;
  form(node?: DraftNode): Form;
  /** The prompt files of a node or of the flow, which need not exist yet. */
  promptFiles?(node?: DraftNode): string[];
  /** Absent from a format that is only shown. */
  editing?: Editing;
}

export interface Editing {
  create(kind: Kind, draft: Draft): Pick<DraftNode, "name" | "values" | "type">;
  /** The link that a connection makes, or why there can be none. */
  link(source: DraftNode, port: string, target: DraftNode): Link | string;
  /** Follows up a link that has just been added or removed. */
  relinked(draft: Draft, link: Link, added: boolean): Draft;
  /** The label of the link that replaces two, when the node between them goes. */
  bridgeLabel(into: Link, out: Link): string | undefined;
  /** Gives a node the values from its form. */
  setValues?(draft: Draft, node: DraftNode, values: Values): Draft;
  /** The values with which a node reads another prompt file. */
  withFile?(node: DraftNode, file: string): Values;
  /** The key that holds a node's name. */
  nameKey: string;
  /** Whether a node's name is its own, and not made from its position. */
  hasOwnName(node: DraftNode): boolean;
  /** The keys that only repeat what the picture says. */
  derivedKeys(node: DraftNode): string[];
  /** Renames the uses of an input or a field, which is listed under a key of a node or of the flow. */
  renameUses(draft: Draft, node: DraftNode | undefined, key: string, from: string, to: string): Draft;
  /** The keys of the nodes that a save leaves out. */
  unwritten(draft: Draft): Set<string>;
  /** Renames a node, and all that refers to it. */
  rename(draft: Draft, node: DraftNode, name: string): Draft;
  /** Brings what follows from the rest of a draft up to date, after any edit. */
  settle?(draft: Draft): Draft;
  /** The values that a node's templates can read. */
  references?(draft: Draft, node?: DraftNode): string[];
  /** The label of a link that brings no input, if the format has such. */
  orderOnly?: string;
  write(draft: Draft): Edit;
}

export const byKey = (draft: Draft) => new Map(draft.nodes.map((node) => [node.key, node]));

export const stepsOf = (draft: Draft) => draft.nodes.filter(({ kind }) => !isPill(kind));

export function grouped<T>(items: T[], keyOf: (item: T) => string): Map<string, T[]> {
  const groups = new Map<string, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

export function withNode(draft: Draft, key: string, change: (node: DraftNode) => Partial<DraftNode>): Draft {
  return { ...draft, nodes: draft.nodes.map((node) => (node.key === key ? { ...node, ...change(node) } : node)) };
}

/** The keys of the given nodes and of all that lead to them by links, each after those that lead to it. */
export function withUpstream(keys: string[], links: Link[]): string[] {
  const into = grouped(links, (link) => link.target);
  const [seen, order] = [new Set<string>(), new Set<string>()];
  for (const stack = keys.toReversed(); stack.length > 0;) {
    const key = stack.at(-1)!;
    if (seen.has(key)) {
      order.add(stack.pop()!);
      continue;
    }
    seen.add(key);
    const sources = (into.get(key) ?? []).map((link) => link.source);
    stack.push(...sources.filter((source) => !seen.has(source)).reverse());
  }
  return [...order];
}

export const forwardLinks = (draft: Draft) => draft.links.filter((link) => link.port !== sendBack);

/** Finds the pills that lead to a node, with its seeds in the order of their messages. */
export function injections(draft: Draft): (step: DraftNode) => DraftNode[] {
  const nodes = byKey(draft);
  const links = draft.links.filter(({ source }) => isPill(nodes.get(source)?.kind ?? "other"));
  const injected = new Set(links.map(({ target }) => target));
  return ({ key }) =>
    injected.has(key) ? withUpstream([key], links).flatMap((k) => (k === key ? [] : nodes.get(k)!)) : [];
}

/** The keys of the pills that lead to no step, and to none of the given pills. */
export function loosePills(draft: Draft, anchored: (pill: DraftNode) => boolean = () => false): Set<string> {
  const ends = draft.nodes.filter((node) => !isPill(node.kind) || anchored(node)).map(({ key }) => key);
  if (ends.length === draft.nodes.length) return new Set();
  const used = new Set(withUpstream(ends, draft.links));
  return new Set(draft.nodes.map(({ key }) => key).filter((key) => !used.has(key)));
}

/** The steps that wait for no other. */
export function startingSteps(draft: Draft): DraftNode[] {
  const nodes = byKey(draft);
  const leaving = grouped(forwardLinks(draft), ({ source }) => source);
  const following = new Set<string>();
  const follow = (key: string) => leaving.get(key)?.forEach(({ target }) => following.add(target));
  stepsOf(draft).forEach(({ key }) => follow(key));
  // An ArmaFlow can have a pill in its sequence.
  for (const key of following) if (isPill(nodes.get(key)?.kind ?? "other")) follow(key);
  return stepsOf(draft).filter(({ key }) => !following.has(key));
}

/** Names a name's field: that of a node itself, or of the entry that has this name under one of its keys. */
export const typedKey = (node: DraftNode | undefined, key = "", name = "") =>
  JSON.stringify([node?.key ?? "", key, name]);

/** What is on the canvas and would not be in the files after a save. */
export interface LeftOut {
  node?: DraftNode;
  /** A name that has not been taken. Without one, it is the node itself. */
  name?: string;
}

export function leftOut({ editing }: Format, draft: Draft): LeftOut[] {
  const loose = editing?.unwritten(draft) ?? new Set();
  const names = Object.entries(draft.typed ?? {}).flatMap(([field, name]) => {
    const [owner, key, entry] = JSON.parse(field) as string[];
    const node = draft.nodes.find((node) => node.key === owner);
    const values = owner === "" ? draft.header : node?.values;
    const remains = values && (key === "" || JSON.stringify(values).includes(JSON.stringify(entry)));
    return remains ? { node, name } : [];
  });
  return [...draft.nodes.filter(({ key }) => loose.has(key)).map((node) => ({ node })), ...names];
}
