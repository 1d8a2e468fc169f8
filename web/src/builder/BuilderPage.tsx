import "./builder.css";
import { ReactFlowProvider } from "@xyflow/react";
import { FileWarning, MousePointerClick } from "lucide-react";
import { useMemo, useState } from "react";
import { useParams } from "wouter";
import { url } from "../api/client";
import { useQuery } from "../api/hooks";
import type { Answer } from "../api/types";
import { Empty, Loaded, Tabs, useTitle } from "../ui";
import type { Opened, Options } from "./api";
import { Board } from "./Board";
import { ClashDialog } from "./ClashDialog";
import { FileNotices } from "./FileNotices";
import { FileText } from "./FileText";
import { Inspector } from "./Inspector";
import { Palette } from "./Palette";
import { PassedOver } from "./PassedOver";
import { findings, type Finding } from "./findings";
import { ProblemList } from "./Problems";
import { keptText } from "./session/kept";
import { openSession } from "./session/session";
import { Toolbar } from "./Toolbar";
import { useEditor } from "./useEditor";
import { useFile } from "./useFile";
import { useShortcuts } from "./useShortcuts";
import { useShow } from "./view";

export function BuilderPage() {
  const { name = "" } = useParams();
  const flow = useQuery<Opened>(url`/api/flows/${name}`);
  const language = useQuery<Options>("/api/language");
  useTitle(name);
  return (
    <Loaded query={flow}>
      {(opened) => (
        <Loaded query={language}>
          {(options) => (
            <ReactFlowProvider key={name}>
              <Builder opened={opened} options={options} />
            </ReactFlowProvider>
          )}
        </Loaded>
      )}
    </Loaded>
  );
}

const tabs = ["Properties", "Text"] as const;

function Builder({ opened, options }: { opened: Opened; options: Options }) {
  const [session] = useState(() => openSession(opened, options));
  const editor = useEditor(session, useShow());
  const file = useFile(session);
  const { draft, format } = editor;
  const { disk, preview } = file;
  const found = useMemo(() => findings(format, draft, preview.problems), [format, draft, preview.problems]);
  const listed = useQuery<Answer<"/api/flows">>(editor.only?.kind === "flow" ? "/api/flows" : null, { keep: true });
  const flows = listed.data?.flows.filter((f) => f.format !== "flw" && f.name !== disk.name).map((f) => f.name) ?? [];
  const [tab, setTab] = useState<(typeof tabs)[number]>(opened.document ? "Properties" : "Text");
  useShortcuts(editor, () => file.save.run());

  const show = ({ node, line }: Finding) => {
    editor.reveal(node ? [node] : []);
    setTab(node || line === null ? "Properties" : "Text");
  };
  const blank = draft.nodes.length === 0;

  return (
    <div className="builder" onBlur={editor.endRun}>
      <Toolbar editor={editor} file={file} />
      {format.editing && <Palette palette={format.palette} onAdd={(kind) => editor.add(kind)} />}
      <div className="stage">
        <div className="board">
          <Board editor={editor} problems={found.byNode} />
          {blank && (disk.editable ? <FirstSteps /> : <Unreadable kept={keptText(disk.path) !== null} />)}
        </div>
        <FileNotices file={file} />
        <PassedOver path={disk.path} />
        {!(blank && disk.editable) && <ProblemList problems={found.all} onShow={show} />}
      </div>
      <aside className={`side side-${tab}`} aria-label="Details">
        <Tabs label="Details" tabs={tabs} value={tab} onChange={setTab}>
          {tab === "Text" ? (
            <FileText preview={preview} />
          ) : (
            <Inspector editor={editor} options={options} flows={flows} problems={found.byNode} />
          )}
        </Tabs>
      </aside>
      {file.comparing && file.unmerged?.editable && (
        <ClashDialog session={session} onResolved={() => file.save.run()} onClose={() => file.setComparing(false)} />
      )}
    </div>
  );
}

function FirstSteps() {
  return (
    <Empty icon={MousePointerClick} tone="accent" title="Start with Spawn Agent">
      Drag it here from the palette, or click it. Then add more, and drag from the dot under one step to the step that
      comes next.
    </Empty>
  );
}

function Unreadable({ kept }: { kept: boolean }) {
  return (
    <Empty icon={FileWarning} tone="bad" title="This file cannot be drawn">
      It is left as it is. Mend the problems below in a text editor, and it appears here
      {kept && " with your unsaved changes"}.
    </Empty>
  );
}
