// A file gives its nodes no lasting identity, so a flow that is read again is matched with the draft node by node.
import { grouped, type Draft, type DraftNode, type Editing } from "../draft";
import { merged, type Values } from "../json";
import { isPill } from "../kinds";

export const without = (values: Values, keys: string[]) =>
  merged(values, Object.fromEntries(keys.map((key) => [key, undefined])));

/** What a node says, apart from what its links and its place say. */
export const contentOf = (editing: Editing, node: DraftNode) => without(node.values, editing.derivedKeys(node));

type Likeness = (node: DraftNode, neighbours: (side: "source" | "target") => string) => unknown[] | false;

/** The ways in which two nodes can be the same one, from the surest to the least sure. */
function likenesses(editing: Editing): Likeness[] {
  const content = (node: DraftNode) => contentOf(editing, node);
  const step = (node: DraftNode) => !isPill(node.kind);
  const named = (node: DraftNode) => editing.hasOwnName(node);
  return [
    (node) => named(node) && [node.name],
    (node, neighbours) => step(node) && [node.kind, content(node), neighbours("source")],
    (node) => step(node) && [node.kind, content(node)],
    (node) => node.name !== "" && [node.kind, without(content(node), [editing.nameKey])],
    (node, neighbours) => step(node) && !named(node) && [node.kind, neighbours("source")],
    (node, neighbours) => step(node) && !named(node) && [node.kind, neighbours("target")],
    (node, neighbours) => !step(node) && [node.kind, content(node), neighbours("target")],
    (node, neighbours) => !step(node) && [node.kind, neighbours("target")],
  ];
}

/** Returns a function that names the nearest steps on one side of a node. */
function neighboursIn(draft: Draft, keyOf: (key: string) => string) {
  const pills = new Set(draft.nodes.filter(({ kind }) => isPill(kind)).map(({ key }) => key));
  const links = { source: grouped(draft.links, (l) => l.target), target: grouped(draft.links, (l) => l.source) };
  return (node: DraftNode) => (side: "source" | "target") => {
    const reached = new Set([node.key]);
    for (const key of reached) {
      if (key === node.key || pills.has(key)) links[side].get(key)?.forEach((link) => reached.add(link[side]));
    }
    const steps = [...reached].filter((key) => key !== node.key && !pills.has(key));
    return steps.map(keyOf).sort().join("\n");
  };
}

/**
 * Gives the nodes of theirs the keys that they have in the base, or in mine if both sides have made them the same.
 * A new node's key starts with fresh.
 */
export function rekeyed(editing: Editing, base: Draft, mine: Draft, theirs: Draft, fresh: string): Draft {
  const keys = new Map<string, string>();
  const taken = new Set<string>();
  const keyOf = (key: string) => keys.get(key) ?? `${fresh} ${key}`;
  const nearTheirs = neighboursIn(theirs, keyOf);
  const pair = (draft: Draft, nodes: DraftNode[], likeness: Likeness) => {
    const near = neighboursIn(draft, (key) => key);
    const free = grouped(
      nodes.filter(({ key }) => !taken.has(key)),
      (node) => JSON.stringify(likeness(node, near(node))),
    );
    free.delete("false");
    for (const node of theirs.nodes) {
      const twin = keys.has(node.key) ? undefined : free.get(JSON.stringify(likeness(node, nearTheirs(node))))?.shift();
      if (!twin) continue;
      keys.set(node.key, twin.key);
      taken.add(twin.key);
    }
  };
  for (const likeness of likenesses(editing)) {
    pair(base, base.nodes, likeness);
    // A save whose answer never came leaves on disk what the draft still takes for its own changes.
    pair(mine, mine.nodes, (node, near) => likeness(node, near) && [likeness(node, near), contentOf(editing, node)]);
  }
  const known = new Set(theirs.nodes.map(({ key }) => key));
  const end = (key: string) => (known.has(key) ? keyOf(key) : key);
  return {
    ...theirs,
    nodes: theirs.nodes.map((node) => ({ ...node, key: keyOf(node.key) })),
    links: theirs.links.map((link) => ({ ...link, source: end(link.source), target: end(link.target) })),
  };
}
