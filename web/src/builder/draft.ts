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
}

export interface DraftNode {
  /** Lasts through a renaming. */
  key: string;
  kind: Kind;
  /** What other nodes call it, if they can. */
  name: string;
  values: Values;
  /** The format's own word for its kind. */
  type?: string;
  position: XYPosition;
  /** A person chose the position, so it is saved. */
  placed?: boolean;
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
