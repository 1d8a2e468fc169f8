import { count } from "../format";
import { Badge, type Tone } from "../ui";
import type { ChangedFile } from "./types";

const changes: Record<string, [string, Tone]> = {
  added: ["New", "good"],
  deleted: ["Deleted", "bad"],
  renamed: ["Renamed", "accent"],
};

export function Labels({ file }: { file: Pick<ChangedFile, "change" | "binary" | "generated"> }) {
  const [label, tone] = changes[file.change] ?? [];
  return (
    <>
      {label && <Badge tone={tone}>{label}</Badge>}
      {file.binary && <Badge>Binary</Badge>}
      {file.generated && <Badge>Generated</Badge>}
    </>
  );
}

/** How many lines some files have gained and lost. */
export function LineCounts({ files }: { files: Pick<ChangedFile, "added" | "removed">[] }) {
  const total = (key: "added" | "removed") => files.reduce((all, file) => all + file[key], 0);
  return (
    <span className="line-counts small">
      <span className="plus">+{count(total("added"))}</span> <span className="minus">−{count(total("removed"))}</span>
    </span>
  );
}
