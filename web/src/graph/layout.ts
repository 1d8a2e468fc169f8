import dagre from "@dagrejs/dagre";
import type { XYPosition } from "@xyflow/react";

export const grid = 20;

interface Box {
  id: string;
  width: number;
  height: number;
}

export interface Link {
  source: string;
  target: string;
}

export const snap = (n: number) => Math.round(n / grid) * grid;

/** Places boxes in ranks, and returns the top left corner of each, on the grid. Leave send-backs out of links. */
export function layout(boxes: Box[], links: Link[]): Map<string, XYPosition> {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({
    nodesep: 2 * grid,
    ranksep: 3 * grid,
    ranker: boxes.length > 150 ? "longest-path" : "network-simplex",
  });
  // dagre keeps nodes in plain objects, where an id such as "constructor" would not be safe.
  const keys = new Map(boxes.map(({ id }, i) => [id, `n${i}`]));
  const placed = boxes.map((box) => ({ ...box, x: 0, y: 0 }));
  placed.forEach((box, i) => graph.setNode(`n${i}`, box));
  for (const { source, target } of links) {
    const [from, to] = [keys.get(source), keys.get(target)];
    if (from && to && from !== to) graph.setEdge(from, to, {});
  }
  dagre.layout(graph);
  return new Map(
    placed.map(({ id, x, y, width, height }) => [id, { x: snap(x - width / 2), y: snap(y - height / 2) }]),
  );
}
