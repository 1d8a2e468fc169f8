import { useReactFlow } from "@xyflow/react";
import { Copy, Network, Play, Redo2, Save, Undo2 } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { fit } from "../graph";
import { RunDialog } from "../runs/RunDialog";
import { Badge, Button } from "../ui";
import { formatNames, type Opened } from "./api";
import { NewFlowDialog } from "./NewFlowDialog";
import type { Editor } from "./useEditor";
import type { useFile } from "./useFile";

export function Toolbar({
  opened,
  editor,
  file,
}: {
  opened: Opened;
  editor: Editor;
  file: ReturnType<typeof useFile>;
}) {
  const { fitView } = useReactFlow();
  const [dialog, setDialog] = useState<"run" | "copy">();
  const close = () => setDialog(undefined);
  const run = () => (file.dirty ? file.save.run(() => setDialog("run")) : setDialog("run"));
  const autoFormat = () => {
    editor.autoFormat();
    void fitView(fit);
  };
  const copyVerb = opened.builtin ? "Copy" : ["workflow", "phases"].includes(opened.format) ? "Convert" : undefined;
  return (
    <header className="toolbar row wrap">
      <Link href="/flows">Flows</Link>
      <span className="muted">/</span>
      <h1 className="truncate">{opened.name}</h1>
      <Badge>{opened.builtin ? "Built in" : formatNames[opened.format]}</Badge>
      <span role="status" className="grow muted small truncate">
        {!opened.editable ? "Read-only" : file.dirty ? "Unsaved changes" : "Saved"}
      </span>
      {opened.editable && (
        <>
          <Button variant="quiet" icon={Undo2} label="Undo" disabled={!editor.canUndo} onClick={editor.undo} />
          <Button variant="quiet" icon={Redo2} label="Redo" disabled={!editor.canRedo} onClick={editor.redo} />
          <Button variant="quiet" icon={Network} onClick={autoFormat}>
            Auto Format
          </Button>
          <Button icon={Save} busy={file.save.busy} onClick={() => file.save.run()}>
            Save
          </Button>
        </>
      )}
      {copyVerb && (
        <Button icon={Copy} onClick={() => setDialog("copy")}>
          {opened.builtin ? "Make a copy" : "Convert to a flow folder"}
        </Button>
      )}
      {opened.format !== "flw" && opened.document && (
        <Button variant="primary" icon={Play} title="Run it on live agents, or rehearse it at no cost" onClick={run}>
          Run or rehearse
        </Button>
      )}
      {dialog === "run" && <RunDialog flow={opened.name} onClose={close} />}
      {dialog === "copy" && copyVerb && <NewFlowDialog from={{ name: opened.name, verb: copyVerb }} onClose={close} />}
    </header>
  );
}
