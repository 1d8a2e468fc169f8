import "./diff.css";
import { Columns2, FileDiff, RefreshCw, Rows2 } from "lucide-react";
import { useEffect, useMemo, type ReactNode } from "react";
import { useQuery, useReloadOn } from "../api/hooks";
import { plural } from "../format";
import { createSavedStore, useStore } from "../store";
import { Button, Empty, later, Loaded } from "../ui";
import { changesAt } from "./address";
import { LineCounts } from "./labels";
import type { Changes, Part } from "./types";

const savedLayout = createSavedStore("rein.diff");

const DiffView = later(async () => (await import("./DiffView")).DiffView);

interface Props extends Part {
  /** The diff is read again when this changes, and not at every step, since somebody may be reading it. */
  version: string;
  growing: boolean;
  commentable: boolean;
  /** The controls that choose the part. */
  children?: ReactNode;
}

export function ChangesView({ run, step, since, version, growing, commentable, children }: Props) {
  const part = useMemo(() => ({ run, step, since }), [run, step, since]);
  const query = useQuery<Changes>(changesAt(part));
  useReloadOn(version, query.reload);
  useEffect(() => DiffView.fetch(), []); // while the diff itself is on its way
  const layout = useStore(savedLayout) === "split" ? "split" : "unified";
  const files = query.data?.files ?? [];

  const view = ({ files, notes, known }: Changes) => {
    if (files.length === 0) {
      const nothing = since ? "Nothing has changed since that revision" : "No file has changed";
      return (
        <Empty icon={FileDiff} title={known ? nothing : "There is no diff"}>
          {notes.join("\n")}
        </Empty>
      );
    }
    return (
      <>
        {notes.length > 0 && <p className="changes-note tone-warn small">{notes.join(" ")}</p>}
        <DiffView key={changesAt(part)} {...{ part, files, layout, commentable }} />
      </>
    );
  };
  return (
    <div className="changes">
      <div className="changes-bar row wrap">
        {children}
        <span className="grow">
          {files.length > 0 && (
            <>
              {plural(files.length, "file")} <LineCounts files={files} />
            </>
          )}
        </span>
        <span className="muted small keys">
          <kbd>j</kbd> <kbd>k</kbd> between files{commentable && " · a line's number starts a comment"}
        </span>
        {growing && <Button icon={RefreshCw} label="Read the diff again" onClick={query.reload} />}
        <div role="group" aria-label="Layout" className="row layouts">
          <Button
            icon={Rows2}
            label="Unified"
            aria-pressed={layout === "unified"}
            onClick={() => savedLayout.set("")}
          />
          <Button
            icon={Columns2}
            label="Side by side"
            aria-pressed={layout === "split"}
            onClick={() => savedLayout.set("split")}
          />
        </div>
      </div>
      <Loaded query={query}>{view}</Loaded>
    </div>
  );
}
