// A draft in the terms of the canvas.
import type { Edge, XYPosition } from "@xyflow/react";
import type { Problem } from "../api/types";
import { edgeStyle } from "../graph";
import { laneBack, laneDown } from "./DetourEdge";
import { byKey, grouped, linkId, sendBack, startingSteps, type Draft, type DraftNode, type Format } from "./draft";
import { kinds, sizeOf, titleOf } from "./kinds";
import { entry, handleOf, handleSize, handlesOf, returnEntry, type CanvasNode } from "./StepNode";

export function nodesOf(format: Format, draft: Draft, problems: Map<string, Problem[]>): CanvasNode[] {
  const leaving = grouped(draft.links, ({ source }) => source);
  // With one step to start from, nothing needs saying.
  const starting = new Set(format.editing ? startingSteps(draft) : []);
  return draft.nodes.map((node) => {
    const used = (leaving.get(node.key) ?? []).map(({ port }) => port);
    const ports = [...new Set([...format.ports(node), ...used])];
    const own = problems.get(node.key) ?? [];
    return {
      id: node.key,
      type: "step",
      position: node.position,
      ...sizeOf(node.kind),
      measured: sizeOf(node.kind),
      handles: handlesOf(node.kind, ports),
      className: used.map((port) => ({ failed: "uses-failed", [sendBack]: "uses-send-back" })[port] ?? "").join(" "),
      ariaLabel: [kinds[node.kind].label, node.name, own.length > 0 && "with problems"].filter(Boolean).join(" "),
      data: {
        node,
        ports,
        summary: format.summary(node),
        problems: own,
        startsAtOnce: starting.size > 1 && starting.has(node),
      },
    };
  });
}

function endAt(format: Format, node: DraftNode, handle: string): XYPosition {
  const { width, height } = sizeOf(node.kind);
  const { x = width / 2, y = height } = handlesOf(node.kind, format.ports(node)).find(({ id }) => id === handle) ?? {};
  return { x: node.position.x + x + handleSize / 2, y: node.position.y + y + handleSize / 2 };
}

export function edgesOf(format: Format, draft: Draft): Edge[] {
  const nodes = byKey(draft);
  const links = new Map(draft.links.map((link) => [linkId(link), link]));
  return [...links].flatMap(([id, link]) => {
    const [source, target] = [nodes.get(link.source), nodes.get(link.target)];
    if (!source || !target) return [];
    const back = link.port === sendBack;
    const lane = back
      ? laneBack(draft.nodes, source, target)
      : laneDown(draft.nodes, endAt(format, source, handleOf(link.port)), endAt(format, target, entry));
    const style = edgeStyle(link.port === "failed" ? "sendback" : format.edgeKind(link, source, target));
    return {
      id,
      source: link.source,
      target: link.target,
      sourceHandle: handleOf(link.port),
      targetHandle: back ? returnEntry : entry,
      ariaLabel: `From ${titleOf(source)} ${link.port} to ${titleOf(target)}`,
      ...style,
      ...(link.port === "failed" && { className: `${style.className} edge-failed` }),
      ...(lane !== undefined && { type: "detour", data: { lane, back } }),
    };
  });
}
