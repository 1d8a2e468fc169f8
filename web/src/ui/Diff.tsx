import { useMemo, useState } from "react";
import { Button } from "./Button";

interface FileDiff {
  name: string;
  lines: string[];
}

const lineClasses: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
const linesAtFirst = 400;
const filesOpenAtFirst = 10;

function splitFiles(diff: string): FileDiff[] {
  return diff.split(/^(?=diff --git )/m).map((part) => {
    const lines = part.replace(/\n$/, "").split("\n");
    const name = /^diff --git .* "?b\/(.*?)"?$/.exec(lines[0] ?? "")?.[1];
    const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
    return { name: name ?? "Changes", lines: name ? lines.slice(Math.max(firstHunk, 1)) : lines };
  });
}

function FileChanges({ file, startOpen }: { file: FileDiff; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen);
  const [shown, setShown] = useState(linesAtFirst);
  const count = (sign: string) => file.lines.filter((line) => line.startsWith(sign)).length;
  return (
    <details className="diff" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="mono">
        {file.name} <span className="plus">+{count("+")}</span> <span className="minus">−{count("-")}</span>
      </summary>
      {open && (
        <pre>
          {file.lines.slice(0, shown).map((line, i) => (
            <span key={i} className={lineClasses[line.charAt(0)]}>
              {line}
            </span>
          ))}
        </pre>
      )}
      {file.lines.length > shown && (
        <Button variant="quiet" onClick={() => setShown(shown * 4)}>
          Show more lines
        </Button>
      )}
    </details>
  );
}

/** A unified diff, file by file. */
export function Diff({ text }: { text: string }) {
  const files = useMemo(() => splitFiles(text), [text]);
  return (
    <div className="stack">
      {files.map((file, i) => (
        <FileChanges key={i} file={file} startOpen={i < filesOpenAtFirst} />
      ))}
    </div>
  );
}
