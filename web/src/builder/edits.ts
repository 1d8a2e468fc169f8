// The edits that are the same in every format.
import type { XYPosition } from "@xyflow/react";
import { grid, layout, snap } from "../graph";
import { byKey, forwardLinks, grouped, linkId, sendBack, withUpstream } from "./draft";
import type { Draft, DraftNode, Editing, Link } from "./draft";
import { unusedName } from "./json";
import { isPill, sizeOf, type Kind } from "./kinds";

function autoPositions(draft: Draft) {
  const boxes = draft.nodes.map(({ key, kind }) => ({ id: key, ...sizeOf(kind) }));
  const positions = layout(boxes, forwardLinks(draft));
  if (!readsBackwards(draft, positions)) return positions;
  const right = boxes.reduce((x, { id, width }) => Math.max(x, positions.get(id)!.x + width), 0);
  return new Map(
    boxes.map(({ id, width }) => [id, { ...positions.get(id)!, x: right - positions.get(id)!.x - width }]),
  );
}

/** A layout is as good mirrored. Branches should run from left to right in the file's order, and true before false. */
function readsBackwards(draft: Draft, positions: Map<string, XYPosition>): boolean {
  let votes = 0;
  for (const links of grouped(forwardLinks(draft), ({ source }) => source).values()) {
    const [first, last] = [
      links.find(({ port }) => port === "true") ?? links[0]!,
      links.findLast(({ port }) => port !== "true"),
    ];
    const [a, b] = [positions.get(first.target), positions.get(last?.target ?? "")];
    if (a && b) votes += Math.sign(a.x - b.x) * (first.port === "true" ? 2 : 1);
  }
  return votes > 0;
}

/** Lays out the nodes that nobody has placed, beside those that somebody has. */
export function withPositions(draft: Draft): Draft {
  const placed = draft.nodes.filter((node) => node.placed);
  if (placed.length === draft.nodes.length) return draft;
  const left = placed.reduce((x, { position, kind }) => Math.max(x, position.x + sizeOf(kind).width + 2 * grid), 0);
  const positions = autoPositions({ ...draft, nodes: draft.nodes.filter((node) => !node.placed) });
  const place = (node: DraftNode) => {
    const at = positions.get(node.key);
    return at ? { ...node, position: { x: at.x + left, y: at.y } } : node;
  };
  return { ...draft, nodes: draft.nodes.map(place) };
}

/** Once one node is placed all are, so that the picture opens as it was left. */
export function move(draft: Draft, positions: Map<string, XYPosition>): Draft {
  const place = (node: DraftNode) =>
    node.placed && !positions.has(node.key)
      ? node
      : { ...node, position: positions.get(node.key) ?? node.position, placed: true };
  return { ...draft, nodes: draft.nodes.map(place) };
}

export const autoFormat = (draft: Draft) => move(draft, autoPositions(draft));

/** The nearest place to the right of a wish that no node covers. */
function freePlace(draft: Draft, kind: Kind, wish: XYPosition): XYPosition {
  const at = { x: snap(wish.x), y: snap(wish.y) };
  const { width, height } = sizeOf(kind);
  const covers = ({ position: { x, y }, kind }: DraftNode) =>
    at.x < x + sizeOf(kind).width + grid &&
    x < at.x + width + grid &&
    at.y < y + sizeOf(kind).height &&
    y < at.y + height;
  while (draft.nodes.some(covers)) at.x += 2 * grid;
  return at;
}

/** Where a node goes that nobody has dropped anywhere: under its neighbour, or over it if it is a pill. */
export function placeBeside(draft: Draft, kind: Kind, neighbour?: DraftNode): XYPosition {
  if (neighbour) {
    const { x, y } = neighbour.position;
    return freePlace(draft, kind, { x, y: y + (isPill(kind) ? -5 : 7) * grid });
  }
  const lowest = draft.nodes.reduce((y, node) => Math.max(y, node.position.y + 7 * grid), 0);
  return { x: draft.nodes[0]?.position.x ?? 0, y: lowest };
}

const unusedKey = (draft: Draft, stem: string) => unusedName(stem, (key) => draft.nodes.some((n) => n.key === key));

export function add(editing: Editing, draft: Draft, kind: Kind, at: XYPosition): [Draft, DraftNode] {
  const node = {
    ...editing.create(kind, draft),
    key: unusedKey(draft, `${kind}-new`),
    kind,
    position: { x: snap(at.x), y: snap(at.y) },
    placed: draft.nodes.some(({ placed }) => placed),
  };
  return [{ ...draft, nodes: [...draft.nodes, node] }, node];
}

/** Returns the draft with a new link, or why it cannot have it. */
export function connect(editing: Editing, draft: Draft, from: string, port: string, to: string): Draft | string {
  const nodes = byKey(draft);
  const [source, target] = [nodes.get(from), nodes.get(to)];
  if (!source || !target) return draft;
  const link = editing.link(source, port, target);
  if (typeof link === "string") return link;
  if (port !== sendBack && withUpstream([from], forwardLinks(draft)).includes(to)) {
    return "That would go round in a circle. A loop is a send-back, from the handle on a step's right.";
  }
  if (draft.links.some((old) => old.source === from && old.port === port && old.target === to)) return draft;
  return editing.relinked({ ...draft, links: [...draft.links, link] }, link, true);
}

/** Removes nodes, by key, and links, by id. */
export function remove(editing: Editing, draft: Draft, ids: ReadonlySet<string>): Draft {
  const goes = (link: Link) => ids.has(linkId(link)) || ids.has(link.source) || ids.has(link.target);
  const unlinked = draft.links.filter(goes).reduce((rest, link) => editing.relinked(rest, link, false), {
    ...draft,
    links: draft.links.filter((link) => !goes(link)),
  });
  return { ...unlinked, nodes: unlinked.nodes.filter(({ key }) => !ids.has(key)) };
}

/** The chosen nodes and the links among them, as a draft of their own. */
export function excerpt(draft: Draft, keys: ReadonlySet<string>, files: string[]): Draft {
  return {
    header: {},
    nodes: draft.nodes.filter(({ key }) => keys.has(key)),
    links: draft.links.filter(({ source, target }) => keys.has(source) && keys.has(target)),
    files: Object.fromEntries(Object.entries(draft.files).filter(([name]) => files.includes(name))),
  };
}

/** Adds an excerpt under new names, and returns the keys that its nodes get. */
export function paste(editing: Editing, draft: Draft, copied: Draft): [Draft, string[]] {
  const names = new Set(draft.nodes.map(({ name }) => name));
  const taken = (name: string) => names.has(name) || copied.nodes.some((node) => node.name === name);
  for (const node of copied.nodes) {
    if (node.name && names.has(node.name)) copied = editing.rename(copied, node, unusedName(node.name, taken));
  }
  const [first] = copied.nodes;
  if (!first) return [draft, []];
  const shift = freePlace(draft, first.kind, first.position).x - first.position.x;
  const placed = draft.nodes.some((node) => node.placed);
  const keys = new Map<string, string>();
  const pasted = { ...draft, nodes: [...draft.nodes], files: { ...copied.files, ...draft.files } };
  for (const node of copied.nodes) {
    const key = unusedKey(pasted, `${node.kind}-new`);
    keys.set(node.key, key);
    pasted.nodes.push({ ...node, key, placed, position: { x: node.position.x + shift, y: node.position.y } });
  }
  const links = copied.links.map((link) => ({
    ...link,
    source: keys.get(link.source)!,
    target: keys.get(link.target)!,
  }));
  return [{ ...pasted, links: [...draft.links, ...links] }, [...keys.values()]];
}
