import { Handle, Position, useReactFlow, type Node, type NodeProps } from "@xyflow/react";
import type { FocusEvent } from "react";
import { Link } from "wouter";
import { count, dollars, duration, secondsBetween } from "../format";
import { Badge, useNow } from "../ui";
import { useStanding } from "./names";
import { Progress, sum } from "./Progress";
import { lookOf, StatusIcon } from "./status";
import type { GraphNode } from "./types";

export const nodeSize = { width: 240, height: 60 };

export type StepNodeType = Node<{ step: GraphNode; href: string; chosen: boolean }, "step">;

export function StepNode({ id, data: { step, href, chosen } }: NodeProps<StepNodeType>) {
  const canvas = useReactFlow();
  const bringIntoView = ({ currentTarget }: FocusEvent) => {
    const zoom = canvas.getZoom();
    if (currentTarget.matches(":focus-visible")) void canvas.fitView({ nodes: [{ id }], minZoom: zoom, maxZoom: zoom });
  };
  const standing = useStanding()(step);
  const { tone, label } = lookOf(standing);
  const name = step.path.slice(step.path.lastIndexOf("/") + 1);
  const { inside } = step;
  const progress = inside && `${count(inside.ok ?? 0)}/${count(sum(inside))}`;
  const notes = [progress, step.outcome && `→ ${step.outcome}`, step.cause, ...(step.notes ?? [])]
    .filter(Boolean)
    .join(" · ");
  return (
    <>
      <Handle type="target" position={Position.Top} id="in" isConnectable={false} />
      <Handle type="target" position={Position.Right} id="back-in" isConnectable={false} style={{ top: "30%" }} />
      <Link
        href={href}
        className={`step-node nopan tone-${tone} ${step.status}`}
        draggable={false}
        aria-current={chosen}
        title={notes}
        onFocus={bringIntoView}
      >
        <div className="row">
          <StatusIcon status={standing} />
          <strong className="truncate grow">
            {name}
            <span className="unseen">: {label}</span>
          </strong>
          {step.rounds > 1 && <Badge tone="warn">{step.rounds} rounds</Badge>}
          <span className="muted small">
            {step.since ? <Elapsed since={step.since} /> : step.seconds && duration(step.seconds)}
          </span>
        </div>
        <div className="row muted small">
          <span className="truncate grow">{notes}</span>
          {step.usd && dollars(step.usd)}
        </div>
        {inside && <Progress counts={inside} />}
      </Link>
      <Handle type="source" position={Position.Bottom} id="out" isConnectable={false} />
      <Handle type="source" position={Position.Right} id="back-out" isConnectable={false} style={{ top: "70%" }} />
    </>
  );
}

function Elapsed({ since }: { since: string }) {
  return duration(secondsBetween(since, useNow(true)));
}
