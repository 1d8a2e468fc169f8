import "@xyflow/react/dist/style.css";
import "./graph.css";
import { Background, Controls, MiniMap, ReactFlow, type Edge, type Node, type ReactFlowProps } from "@xyflow/react";
import { useTheme } from "../shell/theme";
import { grid } from "./layout";

/** How a whole graph is brought into view. */
export const fit = { maxZoom: 1, padding: 0.12 };
const snapGrid: [number, number] = [grid, grid];

/** Beyond this many nodes, only those in view are drawn and edges stand still. */
const manyNodes = 150;

type CanvasProps<N extends Node, E extends Edge> = ReactFlowProps<N, E> & {
  minimap?: boolean;
  /** Leaves the minimap and the zoom buttons to an Overview. */
  bare?: boolean;
};

/** React Flow in the page's colours, with a grid, zoom buttons and a minimap. It fills its parent. */
export function Canvas<N extends Node, E extends Edge>({
  minimap = true,
  bare = false,
  className = "",
  children,
  ...props
}: CanvasProps<N, E>) {
  const large = (props.nodes?.length ?? 0) > manyNodes;
  return (
    <ReactFlow<N, E>
      className={`canvas ${large ? "still" : ""} ${className}`}
      colorMode={useTheme()}
      fitView
      fitViewOptions={fit}
      minZoom={0.1}
      snapToGrid
      snapGrid={snapGrid}
      onlyRenderVisibleElements={large}
      attributionPosition={bare ? "bottom-right" : "bottom-center"}
      {...props}
    >
      <Background gap={grid} />
      {!bare && <Controls showInteractive={false} fitViewOptions={fit} />}
      {!bare && minimap && <MiniMap pannable zoomable style={{ width: 150, height: 100 }} />}
      {children}
    </ReactFlow>
  );
}
