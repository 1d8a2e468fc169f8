import { MessageSquare } from "lucide-react";
import { memo, useEffect, useRef } from "react";
import { revealed } from "../format";
import { SearchField, useSearch } from "../ui";
import type { ChangedFile } from "./types";

interface Props {
  files: ChangedFile[];
  current: number;
  /** The keys of the commented lines, by file. */
  commented: Map<string, string>;
  onChoose: (index: number) => void;
}

export function FileList({ files, current, commented, onChoose }: Props) {
  const [find, setFind] = useSearch();
  const list = useRef<HTMLUListElement>(null);
  useEffect(() => {
    const [box, entry] = [list.current, list.current?.querySelector<HTMLElement>("[aria-current='true']")];
    if (!box || !entry) return;
    const least = entry.offsetTop + entry.offsetHeight - box.clientHeight;
    box.scrollTop = Math.min(Math.max(box.scrollTop, least), entry.offsetTop);
  }, [current]);
  const entries = files.flatMap((file, i) =>
    file.path.toLowerCase().includes(find.trim().toLowerCase()) ? (
      <Entry key={i} {...{ file, onChoose }} index={i} current={i === current} commented={commented.has(file.path)} />
    ) : (
      []
    ),
  );
  return (
    <nav className="file-list" aria-label="Changed files">
      <SearchField label="Find a file" value={find} onChange={setFind} />
      <ul ref={list}>
        {entries.length > 0 ? entries : <li className="muted small">No file has that in its name.</li>}
      </ul>
    </nav>
  );
}

const marks: Record<string, string> = { added: "A", deleted: "D", renamed: "R", modified: "M" };

type EntryProps = Pick<Props, "onChoose"> & { file: ChangedFile; index: number; current: boolean; commented: boolean };

const Entry = memo(function Entry({ file, index, current, commented, onChoose }: EntryProps) {
  const path = revealed(file.path);
  const slash = path.lastIndexOf("/");
  return (
    <li>
      <button
        type="button"
        title={path}
        aria-current={current}
        tabIndex={current ? 0 : -1}
        onClick={() => onChoose(index)}
      >
        <span className={`mono mark ${file.change}`} title={file.change}>
          {marks[file.change]}
        </span>
        <span className="truncate grow">
          {path.slice(slash + 1)} <span className="muted small">{path.slice(0, Math.max(slash, 0))}</span>
        </span>
        {commented && <MessageSquare aria-label="Has a comment" />}
      </button>
    </li>
  );
});
