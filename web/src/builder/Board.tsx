import { useReactFlow, type EdgeChange, type NodeChange, type OnConnectEnd, type XYPosition } from "@xyflow/react";
import { useMemo, useState, type DragEvent } from "react";
import type { Problem } from "../api/types";
import { Canvas } from "../graph";
import { DetourEdge } from "./DetourEdge";
import { isKind, sizeOf } from "./kinds";
import { draggedKind } from "./Palette";
import { edgesOf, nodesOf } from "./picture";
import { portOf, StepNode, type CanvasNode } from "./StepNode";
import type { Editor } from "./useEditor";
import { firstView } from "./view";

const nodeTypes = { step: StepNode };
const edgeTypes = { detour: DetourEdge };
const adding = ["Shift", "Meta", "Control"];
const atRest = new Map<string, XYPosition>();

export function Board({ editor, problems }: { editor: Editor; problems: Map<string, Problem[]> }) {
  const { format, draft, selection } = editor;
  const editable = format.editing !== undefined;
  const { screenToFlowPosition } = useReactFlow();
  // A drag stays out of the draft until it ends, so that it is one edit and redraws only what moves.
  const [dragged, setDragged] = useState(atRest);
  const [opening] = useState(() => ({ any: draft.nodes.length > 0, view: firstView(draft.nodes) }));

  const drawn = useMemo(() => nodesOf(format, draft, problems), [format, draft, problems]);
  const lines = useMemo(() => edgesOf(format, draft), [format, draft]);
  const nodes = useMemo(
    () =>
      drawn.map((node) =>
        selection.has(node.id) || dragged.has(node.id)
          ? { ...node, selected: selection.has(node.id), position: dragged.get(node.id) ?? node.position }
          : node,
      ),
    [drawn, selection, dragged],
  );
  const edges = useMemo(
    () => lines.map((e) => (selection.has(e.id) ? { ...e, selected: true } : e)),
    [lines, selection],
  );

  const onSelect = (changes: (NodeChange | EdgeChange)[]) => {
    const toggles = changes.filter((change) => change.type === "select");
    if (toggles.length === 0) return;
    editor.setSelection((old) => {
      const next = new Set(old);
      toggles.forEach(({ id, selected }) => (selected ? next.add(id) : next.delete(id)));
      return next;
    });
  };

  const onNodesChange = (changes: NodeChange<CanvasNode>[]) => {
    onSelect(changes);
    const moves = changes.filter((change) => change.type === "position");
    if (moves.length === 0) return;
    const positions = new Map(moves.flatMap(({ id, position }) => (position ? [[id, position]] : [])));
    const ended = moves.every(({ dragging }) => !dragging);
    setDragged(ended ? atRest : positions);
    if (ended) editor.move(positions);
  };

  // A connection may be dropped anywhere on a node, not only on its handle.
  const onConnectEnd: OnConnectEnd = (event, { fromHandle, toNode }) => {
    const { clientX, clientY } = "changedTouches" in event ? event.changedTouches[0]! : event;
    const under = document.elementFromPoint(clientX, clientY)?.closest(".react-flow__node");
    const target = under?.getAttribute("data-id") ?? toNode?.id;
    const onItsOwnHandle =
      target === fromHandle?.nodeId && (event.target as Element).closest(".react-flow__handle.source");
    if (fromHandle && target && !onItsOwnHandle) editor.connect(fromHandle.nodeId, portOf(fromHandle.id), target);
  };

  const onDrop = (event: DragEvent) => {
    const kind = event.dataTransfer.getData(draggedKind);
    if (!isKind(kind)) return;
    event.preventDefault();
    const { x, y } = screenToFlowPosition({ x: event.clientX, y: event.clientY }, { snapToGrid: false });
    editor.add(kind, { x: x - sizeOf(kind).width / 2, y: y - sizeOf(kind).height / 2 });
  };

  return (
    <Canvas
      nodes={nodes}
      edges={edges}
      nodeTypes={nodeTypes}
      edgeTypes={edgeTypes}
      fitView={opening.any}
      fitViewOptions={opening.view}
      bare={editable}
      nodesDraggable={editable}
      nodesConnectable={editable}
      connectOnClick={false}
      deleteKeyCode={null}
      multiSelectionKeyCode={adding}
      onNodesChange={onNodesChange}
      onEdgesChange={onSelect}
      onConnectEnd={onConnectEnd}
      onDragOver={(event) => event.dataTransfer.types.includes(draggedKind) && event.preventDefault()}
      onDrop={onDrop}
    />
  );
}
