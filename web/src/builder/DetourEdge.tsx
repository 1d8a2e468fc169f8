import { BaseEdge, type Edge, type EdgeProps, type XYPosition } from "@xyflow/react";
import { grid } from "../graph";
import type { DraftNode } from "./draft";
import { sizeOf } from "./kinds";

/** An edge that goes round the nodes in its way, along the vertical line at lane. */
export type Detour = Edge<{ lane: number; back: boolean }, "detour">;

const radius = 12;

/** The left and right of each node that lies between two heights, with a margin, from left to right. */
function obstacles(nodes: DraftNode[], top: number, bottom: number): [number, number][] {
  return nodes
    .filter(({ position: { y }, kind }) => y < bottom && y + sizeOf(kind).height > top)
    .map(({ position: { x }, kind }): [number, number] => [x - grid, x + sizeOf(kind).width + grid])
    .sort(([a], [b]) => a - b);
}

const freeRightOf = (start: number, spans: [number, number][]) =>
  spans.reduce((x, [left, right]) => (left < x && x < right ? right : x), start);

const freeLeftOf = (start: number, spans: [number, number][]) =>
  -freeRightOf(-start, spans.map(([left, right]): [number, number] => [-right, -left]).reverse());

/** The lane for an edge that goes down, or none if no node is in its way. */
export function laneDown(nodes: DraftNode[], from: XYPosition, to: XYPosition): number | undefined {
  if (to.y - from.y < 5 * grid) return undefined;
  const spans = obstacles(nodes, from.y + grid, to.y - grid);
  if (!spans.some(([left, right]) => left < Math.max(from.x, to.x) && right > Math.min(from.x, to.x))) return undefined;
  const length = (lane: number) => Math.abs(lane - from.x) + Math.abs(lane - to.x);
  const lanes = [from.x, to.x].flatMap((x) => [freeRightOf(x, spans), freeLeftOf(x, spans)]);
  return lanes.reduce((best, lane) => (length(lane) < length(best) ? lane : best));
}

/** The lane for a send-back, on the right of both its ends. */
export function laneBack(nodes: DraftNode[], from: DraftNode, to: DraftNode): number {
  const right = Math.max(...[from, to].map(({ position, kind }) => position.x + sizeOf(kind).width));
  return freeRightOf(right + 1.25 * grid, obstacles(nodes, to.position.y, from.position.y - grid));
}

function rounded(corners: [number, number][]): string {
  const points = corners.filter(([x, y], i) => i === 0 || x !== corners[i - 1]![0] || y !== corners[i - 1]![1]);
  const towards = ([x, y]: [number, number], [toX, toY]: [number, number]) => {
    const share = Math.min(0.5, radius / Math.hypot(toX - x, toY - y));
    return `${x + (toX - x) * share},${y + (toY - y) * share}`;
  };
  return points
    .map((point, i) => {
      const [before, after] = [points[i - 1], points[i + 1]];
      if (!before || !after) return `${before ? "L" : "M"}${point.join()}`;
      return `L${towards(point, before)} Q${point.join()} ${towards(point, after)}`;
    })
    .join(" ");
}

export function DetourEdge({ sourceX, sourceY, targetX, targetY, data, markerEnd }: EdgeProps<Detour>) {
  const { lane = 0, back } = data ?? {};
  const beside = Math.min(sourceX + grid, lane);
  const [out, into] = back ? [Math.max(sourceY - 3.5 * grid, targetY), targetY] : [sourceY + grid, targetY - grid];
  // prettier-ignore
  const path = rounded(back
    ? [[sourceX, sourceY], [beside, sourceY], [beside, out], [lane, out], [lane, into], [targetX, targetY]]
    : [[sourceX, sourceY], [sourceX, out], [lane, out], [lane, into], [targetX, into], [targetX, targetY]]);
  return <BaseEdge path={path} markerEnd={markerEnd} />;
}
