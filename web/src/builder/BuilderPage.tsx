import "./builder.css";
import { ReactFlowProvider, useReactFlow, useStoreApi } from "@xyflow/react";
import { FileWarning, MousePointerClick } from "lucide-react";
import { useMemo, useState } from "react";
import { useParams } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer, Problem } from "../api/types";
import { Button, Empty, ErrorNotice, Loaded, Tabs, useTitle } from "../ui";
import type { Opened, Options } from "./api";
import { Board } from "./Board";
import type { DraftNode } from "./draft";
import { FileText } from "./FileText";
import { formatOf } from "./formats";
import { Inspector } from "./Inspector";
import { sizeOf } from "./kinds";
import { Palette } from "./Palette";
import { ProblemList, problemsByNode } from "./Problems";
import { Toolbar } from "./Toolbar";
import { useEditor } from "./useEditor";
import { useFile } from "./useFile";
import { useLeaveWarning } from "./useLeaveWarning";
import { useShortcuts } from "./useShortcuts";

export function BuilderPage() {
  const { name = "" } = useParams();
  const [openings, setOpenings] = useState(0);
  useTitle(name);
  return <Opening key={openings} name={name} reopen={() => setOpenings(openings + 1)} />;
}

function Opening({ name, reopen }: { name: string; reopen: () => void }) {
  const flow = useQuery<Opened>(url`/api/flows/${name}`);
  const language = useQuery<Options>("/api/language");
  return (
    <Loaded query={flow}>
      {(opened) => (
        <Loaded query={language}>
          {(options) => (
            <ReactFlowProvider>
              <Builder opened={opened} options={options} reopen={reopen} />
            </ReactFlowProvider>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

/** Returns a function that pans to a node, unless it is in view. */
function useReveal() {
  const { setCenter } = useReactFlow();
  const store = useStoreApi();
  return (node?: DraftNode) => {
    if (!node) return;
    const { width, height, transform } = store.getState();
    const [left, top, zoom] = transform;
    const [{ x, y }, size] = [node.position, sizeOf(node.kind)];
    const within = (start: number, length: number, room: number) => start > 0 && start + length * zoom < room;
    if (within(x * zoom + left, size.width, width) && within(y * zoom + top, size.height, height)) return;
    void setCenter(x + size.width / 2, y + size.height / 2, { zoom });
  };
}

const tabs = ["Properties", "Text"] as const;

function Builder({ opened, options, reopen }: { opened: Opened; options: Options; reopen: () => void }) {
  const [format] = useState(() => formatOf(opened, options));
  const editor = useEditor(format, opened.format);
  const file = useFile(opened, editor);
  const { draft } = editor;
  const { problems } = file.preview;
  const byNode = useMemo(() => problemsByNode(format, draft, problems), [format, draft, problems]);
  const listed = useQuery<Answer<"/api/flows">>(editor.only?.kind === "flow" ? "/api/flows" : null, { keep: true });
  const flows = listed.data?.flows.filter((f) => f.format !== "flw" && f.name !== opened.name).map((f) => f.name) ?? [];
  const [tab, setTab] = useState<(typeof tabs)[number]>(opened.document ? "Properties" : "Text");
  const reveal = useReveal();
  useLeaveWarning(file.dirty);
  useShortcuts(editor, () => file.save.run());

  const show = ({ node_id }: Problem) => {
    const node = draft.nodes.find((node) => format.problemId(node) === node_id);
    editor.select(...(node ? [node.key] : []));
    setTab(node ? "Properties" : "Text");
    reveal(node);
  };
  const blank = draft.nodes.length === 0;

  return (
    <div className="builder">
      <Toolbar opened={opened} editor={editor} file={file} />
      {format.editing && <Palette palette={format.palette} onAdd={(kind) => reveal(editor.add(kind))} />}
      <div className="stage">
        {file.conflict ? <Conflict reopen={reopen} /> : <ErrorNotice error={file.error} />}
        <div className="board">
          <Board editor={editor} problems={byNode} />
          {blank && (opened.editable ? <FirstSteps /> : <Unreadable reopen={reopen} />)}
        </div>
        {!(blank && opened.editable) && <ProblemList problems={problems} onShow={show} />}
      </div>
      <aside className={`side side-${tab}`} aria-label="Details">
        <Tabs label="Details" tabs={tabs} value={tab} onChange={setTab}>
          {tab === "Text" ? (
            <FileText preview={file.preview} />
          ) : (
            <Inspector editor={editor} options={options} flows={flows} problems={byNode} />
          )}
        </Tabs>
      </aside>
    </div>
  );
}

function FirstSteps() {
  return (
    <Empty icon={MousePointerClick} tone="accent" title="Start with Spawn Agent">
      Drag it here from the left, or click it. Then add more, and drag from the dot under one step to the step that
      comes next.
    </Empty>
  );
}

function Unreadable({ reopen }: { reopen: () => void }) {
  return (
    <Empty
      icon={FileWarning}
      tone="bad"
      title="This file cannot be drawn"
      actions={<Button onClick={reopen}>Open it again</Button>}
    >
      It is left as it is. Mend the problems below in a text editor.
    </Empty>
  );
}

function Conflict({ reopen }: { reopen: () => void }) {
  return (
    <div role="alert" className="notice tone-warn row">
      <span className="grow">
        This flow has changed on disk, so it is not saved over. Nodes that you copy now can be pasted after a reload.
      </span>
      <Button onClick={reopen}>Discard mine and reload</Button>
    </div>
  );
}
