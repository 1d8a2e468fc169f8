import { MarkerType, type Edge } from "@xyflow/react";

/** Each kind of edge has a colour and a pattern of its own, in graph.css. */
export type EdgeKind = "chain" | "collect" | "join" | "seed" | "pipe" | "allow" | "wait" | "sendback";

/** Spread this into an edge to draw it as its kind. */
export function edgeStyle(kind: EdgeKind): Pick<Edge, "className" | "markerEnd"> {
  return {
    className: `edge edge-${kind}`,
    markerEnd: { type: MarkerType.ArrowClosed, color: `var(--edge-${kind})`, width: 14, height: 14 },
  };
}
