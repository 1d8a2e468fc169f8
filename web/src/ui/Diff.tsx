import { useMemo, useState } from "react";
import { revealed } from "../format";
import { Badge } from "./Badge";
import { Button } from "./Button";

interface FileDiff {
  name: string;
  labels: string[];
  lines: string[];
}

const lineClasses: Record<string, string> = { "+": "added", "-": "removed", "@": "hunk" };
const linesAtFirst = 400;
const filesOpenAtFirst = 10;

const headerMarks = {
  "new file mode": "New",
  "deleted file mode": "Deleted",
  "rename to": "Renamed",
  "Binary files": "Binary",
};

/** git writes the bytes of an unusual name in octal. */
function unquoted(name: string): string {
  const byte = (octal: string) => parseInt(octal, 8);
  return name.replace(/(\\[0-7]{3})+/g, (run) =>
    new TextDecoder().decode(Uint8Array.from(run.split("\\").slice(1), byte)),
  );
}

function splitFiles(diff: string): FileDiff[] {
  return revealed(diff)
    .split(/^(?=diff --git )/m)
    .map((part) => {
      const lines = part.replace(/\n$/, "").split("\n");
      const name = /^diff --git .* "?b\/(.*?)"?$/.exec(lines[0] ?? "")?.[1];
      const firstHunk = lines.findIndex((line) => line.startsWith("@@"));
      const header = firstHunk < 0 ? lines : lines.slice(0, firstHunk);
      const labels = Object.entries(headerMarks).flatMap(([mark, label]) =>
        header.some((line) => line.startsWith(mark)) ? label : [],
      );
      return { name: unquoted(name ?? "Changes"), labels, lines: name ? lines.slice(Math.max(firstHunk, 1)) : lines };
    });
}

function FileChanges({ file, startOpen }: { file: FileDiff; startOpen: boolean }) {
  const [open, setOpen] = useState(startOpen);
  const [shown, setShown] = useState(linesAtFirst);
  const count = (sign: string) => file.lines.filter((line) => line.startsWith(sign)).length;
  return (
    <details className="diff" open={open} onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="mono">
        {file.name} <span className="plus">+{count("+")}</span> <span className="minus">−{count("-")}</span>{" "}
        {file.labels.map((label) => (
          <Badge key={label} tone={label === "Deleted" ? "bad" : "neutral"}>
            {label}
          </Badge>
        ))}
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

/** A short diff, drawn at once. Beside a question nothing may arrive late, as the full diff view does. */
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
