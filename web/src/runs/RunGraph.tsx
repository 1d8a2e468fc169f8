import { Panel, type BuiltInEdge, type FitViewOptions } from "@xyflow/react";
import { Fragment, useMemo } from "react";
import { Link, useLocation } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import { count } from "../format";
import { Canvas, edgeStyle, fit, layout, type Link as GraphLink } from "../graph";
import { Loaded } from "../ui";
import { runLink, viewLink } from "./links";
import { useJobs } from "./names";
import { nodeSize, StepNode, type StepNodeType } from "./StepNode";
import type { Graph, GraphNode, Run } from "./types";

const nodeTypes = { step: StepNode };

/** A graph of more steps than this opens on a part of itself, at a size that can be read. */
const mostFitted = 14;

interface Props {
  run: Run;
  chosen: string;
}

export function RunGraph({ run, chosen }: Props) {
  const query = useQuery<Graph>(url`/api/runs/${run.id}/graph?step=${chosen}`, { live: true, keep: true });
  return (
    <Loaded query={query}>
      {(graph) => <Drawing key={graph.nodes[0]?.path} run={run} chosen={chosen} graph={graph} />}
    </Loaded>
  );
}

/** Lays a graph out again only when its shape changes, and not with every change of state. */
function usePositions({ nodes, edges }: Graph) {
  const links = edges.filter(({ kind }) => kind === "needs").map(({ from, to }) => ({ source: from, target: to }));
  const shape = JSON.stringify([nodes.map(({ path }) => path), links]);
  return useMemo(() => {
    const [ids, links] = JSON.parse(shape) as [string[], GraphLink[]];
    return layout(
      ids.map((id) => ({ id, ...nodeSize })),
      links,
    );
  }, [shape]);
}

function edgesOf({ nodes, edges }: Graph): BuiltInEdge[] {
  const steps = new Map(nodes.map((step) => [step.path, step]));
  return edges.map(({ from, to, kind, label }, i) => {
    const target = steps.get(to);
    const edge = { id: String(i), source: from, target: to, label: from === to ? undefined : label };
    if (kind !== "needs") {
      const side = { sourceHandle: "back-out", targetHandle: "back-in", pathOptions: { offset: 28, borderRadius: 12 } };
      return { ...edge, ...side, type: "smoothstep", ...edgeStyle(kind === "redo" ? "sendback" : "allow") };
    }
    const style = edgeStyle(target?.kind === "join" ? "join" : "chain");
    const idle = [steps.get(from), target].some((step) => step?.status === "pending" || step?.status === "unreached");
    const className = `${style.className} ${target?.status === "running" ? "" : "still"} ${idle ? "idle" : ""}`;
    return { ...edge, ...style, type: "default", sourceHandle: "out", targetHandle: "in", className };
  });
}

function firstView(steps: GraphNode[], chosen?: GraphNode): FitViewOptions<StepNodeType> {
  const focus = chosen ?? steps.find(({ status }) => ["running", "waiting", "failed"].includes(status)) ?? steps[0];
  return steps.length > mostFitted && focus ? { nodes: [{ id: focus.path }], maxZoom: 0.8 } : fit;
}

function Drawing({ run, chosen, graph }: Props & { graph: Graph }) {
  const [, navigate] = useLocation();
  const positions = usePositions(graph);
  const current = graph.nodes.find(({ path }) => chosen === path || chosen.startsWith(`${path}[`));
  const nodes = graph.nodes.map((step): StepNodeType => ({
    id: step.path,
    type: "step",
    position: positions.get(step.path) ?? { x: 0, y: 0 },
    ...nodeSize,
    measured: nodeSize, // or else React Flow forgets the handles, and the edges blink, at each update
    data: { step, href: runLink(run.id, step.path), chosen: step === current },
  }));
  return (
    <Canvas
      className="run-graph"
      nodes={nodes}
      edges={edgesOf(graph)}
      nodeTypes={nodeTypes}
      fitViewOptions={firstView(graph.nodes, current)}
      minimap={nodes.length > mostFitted}
      nodesDraggable={false}
      nodesConnectable={false}
      nodesFocusable={false}
      edgesFocusable={false}
      elementsSelectable={false}
      onPaneClick={() => chosen && !graph.scope && navigate(viewLink(run.id, "Graph"))}
    >
      {graph.scope && (
        <Panel position="top-left" className="card crumbs">
          <Crumbs run={run} scope={graph.scope} />
        </Panel>
      )}
      {graph.total > nodes.length && (
        <Panel position="top-right" className="card crumbs muted">
          {count(nodes.length)} of {count(graph.total)} steps. Choose another under Steps to see its part.
        </Panel>
      )}
    </Canvas>
  );
}

function Crumbs({ run, scope }: { run: Run; scope: string }) {
  const calls = scope.split("/");
  const paths = calls.map((_, i) => calls.slice(0, i + 1).join("/"));
  const jobs = useJobs();
  return (
    <nav aria-label="Sub-flows" className="truncate">
      <Link href={viewLink(run.id, "Graph")}>{run.flow}</Link>
      {paths.map((path, i) => (
        <Fragment key={path}>
          {" "}
          / <Link href={runLink(run.id, path)}>{jobs.find((job) => job.path === path)?.name ?? calls[i]}</Link>
        </Fragment>
      ))}
    </nav>
  );
}
