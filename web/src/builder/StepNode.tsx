import "./nodes.css";
import { Handle, Position, type Node, type NodeHandle, type NodeProps } from "@xyflow/react";
import { CircleAlert, ShieldCheck, Repeat, TriangleAlert } from "lucide-react";
import { memo } from "react";
import type { Problem } from "../api/types";
import { sendBack, type DraftNode } from "./draft";
import { listOf, textOf } from "./json";
import { isPill, kinds, sizeOf, titleOf, type Kind } from "./kinds";

export type CanvasNode = Node<
  { node: DraftNode; summary: string; ports: string[]; problems: Problem[]; startsAtOnce: boolean },
  "step"
>;

export const [entry, returnEntry] = ["in", "back"];
export const handleOf = (port: string) => `out:${port}`;
export const portOf = (handle?: string | null) => handle?.slice(handleOf("").length) ?? "";

interface Socket {
  id: string;
  type: "source" | "target";
  position: Position;
  /** How far along its side it is, from 0 to 1. */
  along: number;
}

function socketsOf(ports: string[]): Socket[] {
  const outcomes = ports.filter((port) => port !== "failed" && port !== sendBack);
  const room = outcomes.length > 1 && ports.includes("failed") ? 0.76 : 1;
  const along = (port: string) =>
    port === "failed" ? 0.86 : (room * (outcomes.indexOf(port) + 0.5)) / outcomes.length;
  return [
    { id: entry, type: "target", position: Position.Top, along: 0.5 },
    { id: returnEntry, type: "target", position: Position.Right, along: 0.25 },
    ...ports.map((port): Socket => {
      const side =
        port === sendBack
          ? { position: Position.Right, along: 0.6 }
          : { position: Position.Bottom, along: along(port) };
      return { id: handleOf(port), type: "source", ...side };
    }),
  ];
}

export const handleSize = 10;

/** Where a node's handles are. Told this, the canvas need not draw a node to know where its edges end. */
export function handlesOf(kind: Kind, ports: string[]): NodeHandle[] {
  const { width, height } = sizeOf(kind);
  return socketsOf(ports).map(({ along, ...socket }) => {
    const [x, y] = socket.position === Position.Right ? [1, along] : [along, socket.position === Position.Top ? 0 : 1];
    return {
      ...socket,
      x: x * width - handleSize / 2,
      y: y * height - handleSize / 2,
      width: handleSize,
      height: handleSize,
    };
  });
}

function Sockets({ ports, isConnectable }: { ports: string[]; isConnectable: boolean }) {
  return socketsOf(ports).map(({ along, ...socket }) => {
    const port = socket.type === "source" ? portOf(socket.id) : "";
    return (
      <Handle
        key={socket.id}
        {...socket}
        className={port === "failed" || port === sendBack ? "seldom" : undefined}
        style={{ [socket.position === Position.Right ? "top" : "left"]: `${along * 100}%` }}
        isConnectable={isConnectable}
        isConnectableStart={isConnectable && socket.type === "source"}
      >
        {port && <span>{port}</span>}
      </Handle>
    );
  });
}

function ProblemMark({ problems }: { problems: Problem[] }) {
  if (problems.length === 0) return null;
  const error = problems.some(({ severity }) => severity === "error");
  return (
    <span
      className={`problem-mark badge tone-${error ? "bad" : "warn"}`}
      title={problems.map((p) => p.message).join("\n")}
    >
      {error ? <CircleAlert /> : <TriangleAlert />}
      {problems.length}
    </span>
  );
}

export const StepNode = memo(function StepNode({ data, isConnectable }: NodeProps<CanvasNode>) {
  const { node, summary, ports, problems, startsAtOnce } = data;
  const { icon: Icon, group, label } = kinds[node.kind];
  const { gates, each, fanout, model, if: guard } = node.values;
  const faulty = problems.some(({ severity }) => severity === "error");
  return (
    <div className={`box group-${group} ${isPill(node.kind) ? "pill" : ""} ${faulty ? "faulty" : ""}`}>
      <span className="box-icon">
        <Icon />
      </span>
      <div className="grow">
        <div className="box-title row">
          <strong className="truncate">{titleOf(node)}</strong>
          {listOf(gates).length > 0 && <ShieldCheck aria-label="Has gates" />}
          {Boolean(each ?? fanout) && <Repeat aria-label="Runs for each item" />}
          {guard !== undefined && <code title={textOf(guard)}>if</code>}
          {node.name && (
            <span className="box-kind">{textOf(model) || (node.kind === "other" ? node.type : label)}</span>
          )}
        </div>
        <div className="box-summary">{summary}</div>
      </div>
      {startsAtOnce && <span className="start-mark">starts at once</span>}
      <ProblemMark problems={problems} />
      <Sockets ports={ports} isConnectable={isConnectable} />
    </div>
  );
});
