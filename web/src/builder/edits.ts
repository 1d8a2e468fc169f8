// The edits that are the same in every format.
import type { XYPosition } from "@xyflow/react";
import { grid, layout, snap } from "../graph";
import { byKey, forwardLinks, grouped, sendBack, withUpstream } from "./draft";
import type { Draft, DraftNode, Editing } from "./draft";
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

type Box = Pick<DraftNode, "kind" | "position">;

/** How far to the right some boxes must go together, for no node to cover any of them. */
export function shiftToFree(draft: Draft, boxes: Box[]): number {
  let shift = 0;
  const covered = ({ position: at, kind: own }: Box) =>
    draft.nodes.some(
      ({ position: { x, y }, kind }) =>
        at.x + shift < x + sizeOf(kind).width + grid &&
        x < at.x + shift + sizeOf(own).width + grid &&
        at.y < y + sizeOf(kind).height &&
        y < at.y + sizeOf(own).height,
    );
  while (boxes.some(covered)) shift += 2 * grid;
  return shift;
}

/** Where a node goes that nobody has dropped anywhere: under its neighbour, or over it if it is a pill. */
export function placeBeside(draft: Draft, kind: Kind, neighbour?: DraftNode): XYPosition {
  if (neighbour) {
    const { x, y } = neighbour.position;
    const position = { x: snap(x), y: snap(y + (isPill(kind) ? -5 : 7) * grid) };
    return { ...position, x: position.x + shiftToFree(draft, [{ kind, position }]) };
  }
  const lowest = draft.nodes.reduce((y, node) => Math.max(y, node.position.y + 7 * grid), 0);
  return { x: draft.nodes[0]?.position.x ?? 0, y: lowest };
}

export const unusedKey = (draft: Draft, kind: Kind) =>
  unusedName(`${kind}-new`, (key) => draft.nodes.some((node) => node.key === key || node.id === key));

export function add(editing: Editing, draft: Draft, kind: Kind, at: XYPosition): [Draft, DraftNode] {
  const node = {
    ...editing.create(kind, draft),
    key: unusedKey(draft, kind),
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
