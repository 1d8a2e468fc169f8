import { useReactFlow } from "@xyflow/react";
import { Copy, Network, Play, Redo2, RotateCcw, Save, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { plural } from "../format";
import { fit } from "../graph";
import { RunDialog } from "../runs/RunDialog";
import { Badge, Button } from "../ui";
import { formatNames } from "./api";
import { NewFlowDialog } from "./NewFlowDialog";
import type { Editor } from "./useEditor";
import type { FlowFile } from "./useFile";

/** "Saved" is said only when the files hold all that is on the canvas. */
function statusOf({ disk, dirty, leftOut, unmerged, troubled }: FlowFile): string {
  if (!disk.editable) return "Read-only";
  if (dirty || unmerged) return "Unsaved changes";
  if (leftOut.length > 0) return `${plural(leftOut.length, "change")} cannot be written yet`;
  return troubled ? "Out of touch with the file" : "Saved";
}

export function Toolbar({ editor, file }: { editor: Editor; file: FlowFile }) {
  const { fitView } = useReactFlow();
  const opened = file.disk;
  const [copying, setCopying] = useState(false);
  /** The version of the flow that is to be run. */
  const [running, setRunning] = useState<string>();
  const run = () => file.save.run(setRunning);
  const autoFormat = () => {
    editor.autoFormat();
    void fitView(fit);
  };
  const copyVerb = opened.builtin ? "Copy" : opened.format === "workflow" ? "Convert" : undefined;
  return (
    <header className="toolbar row wrap">
      <Link href="/flows">Flows</Link>
      <span className="muted">/</span>
      <h1 className="truncate">{opened.name}</h1>
      <Badge>{opened.builtin ? "Built in" : formatNames[opened.format]}</Badge>
      <span role="status" className="grow muted small truncate">
        {statusOf(file)}
      </span>
      {opened.editable && (
        <>
          <Button variant="quiet" icon={Undo2} label="Undo" disabled={!editor.canUndo} onClick={editor.undo} />
          <Button variant="quiet" icon={Redo2} label="Redo" disabled={!editor.canRedo} onClick={editor.redo} />
          <Button
            variant="quiet"
            icon={RotateCcw}
            label="Discard changes"
            disabled={!file.dirty && file.leftOut.length === 0}
            onClick={editor.discard}
          />
          <Button variant="quiet" icon={Network} onClick={autoFormat}>
            Auto Format
          </Button>
          <Button icon={Save} busy={file.save.busy} onClick={() => file.save.run()}>
            Save
          </Button>
        </>
      )}
      {copyVerb && (
        <Button icon={Copy} onClick={() => setCopying(true)}>
          {opened.builtin ? "Make a copy" : "Convert to a flow folder"}
        </Button>
      )}
      {opened.format !== "flw" && opened.document && (
        <Button variant="primary" icon={Play} title="Run it on live agents, or rehearse it at no cost" onClick={run}>
          Run or rehearse
        </Button>
      )}
      {running && <RunDialog flow={opened.name} version={running} onClose={() => setRunning(undefined)} />}
      {copying && copyVerb && (
        <NewFlowDialog from={{ name: opened.name, verb: copyVerb }} onClose={() => setCopying(false)} />
      )}
    </header>
  );
}
