import { Controls, MiniMap } from "@xyflow/react";
import { fit } from "./Canvas";

/** The minimap and the zoom buttons of a bare canvas, for a place beside it where they cover no node. */
export function Overview() {
  return (
    <div className="react-flow canvas overview">
      <MiniMap pannable zoomable style={{ width: 162, height: 84 }} />
      <Controls orientation="horizontal" showInteractive={false} fitViewOptions={fit} />
    </div>
  );
}
