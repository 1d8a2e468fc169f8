// What part of the canvas is in view, and where the focus is.
import { useReactFlow, useStoreApi, type FitViewOptions } from "@xyflow/react";
import { fit } from "../graph";
import { focusIsFree } from "../ui";
import type { DraftNode } from "./draft";
import { sizeOf } from "./kinds";

/** Below this, the text on a node is too small to read. */
const readableZoom = 0.8;

/** About how large the canvas is, which is not drawn yet. On a phone the panels are above and below it. */
const canvasSize = () =>
  innerWidth < 760
    ? { width: innerWidth - 60, height: innerHeight * 0.5 }
    : { width: Math.max(innerWidth - 680, 300), height: Math.max(innerHeight - 160, 200) };

/** A flow too large to read when it is all in view opens at its start. */
export function firstView(nodes: DraftNode[]): FitViewOptions {
  const [first] = nodes.toSorted((a, b) => a.position.y - b.position.y);
  if (!first) return fit;
  const { width, height } = canvasSize();
  const room = { width: width / readableZoom, height: height / readableZoom };
  const near = nodes.filter(
    ({ position: { x, y }, kind }) =>
      y + sizeOf(kind).height - first.position.y <= room.height && Math.abs(x - first.position.x) <= room.width / 2,
  );
  const xs = nodes.map(({ position }) => position.x);
  const allFit =
    nodes.every(({ position }) => position.y - first.position.y < room.height - sizeOf("agent").height) &&
    Math.max(...xs) - Math.min(...xs) < room.width - sizeOf("agent").width;
  return { ...fit, minZoom: readableZoom, ...(!allFit && { nodes: near.map(({ key }) => ({ id: key })) }) };
}

/** The most frames that a node takes to be drawn. */
const mostFrames = 30;

/** Focuses a node once it is drawn, unless the person has gone elsewhere by then. */
export function focusNode(key: string) {
  const from = document.activeElement;
  const attempt = (left: number) => {
    const node = document.querySelector<HTMLElement>(`.react-flow__node[data-id="${CSS.escape(key)}"]`);
    if (document.activeElement !== from && !focusIsFree()) return;
    node?.focus({ preventScroll: true });
    if (document.activeElement !== node && left > 0) requestAnimationFrame(() => attempt(left - 1));
  };
  queueMicrotask(() => attempt(mostFrames));
}

export const focusFirst = (selector: string) => document.querySelector<HTMLElement>(selector)?.focus();

/** Returns a function that pans to some nodes, unless they are in view, and focuses the first. */
export function useShow() {
  const { setCenter } = useReactFlow();
  const store = useStoreApi();
  return (nodes: DraftNode[]) => {
    const [first] = nodes;
    if (!first) return;
    focusNode(first.key);
    const { width, height, transform } = store.getState();
    const [left, top, zoom] = transform;
    const centre = (axis: "x" | "y", length: "width" | "height", offset: number, room: number) => {
      const start = Math.min(...nodes.map(({ position }) => position[axis]));
      const end = Math.max(...nodes.map(({ position, kind }) => position[axis] + sizeOf(kind)[length]));
      if (start * zoom + offset > 0 && end * zoom + offset < room) return (room / 2 - offset) / zoom;
      return (end - start) * zoom < room ? (start + end) / 2 : first.position[axis] + sizeOf(first.kind)[length] / 2;
    };
    void setCenter(centre("x", "width", left, width), centre("y", "height", top, height), { zoom });
  };
}
