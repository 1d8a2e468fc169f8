import { ChevronDown, ChevronRight } from "lucide-react";
import { memo, useMemo, useState } from "react";
import { useQuery } from "../api/hooks";
import { plural, revealed } from "../format";
import { Button, Loaded } from "../ui";
import { changesAt } from "./address";
import { Labels, LineCounts } from "./labels";
import { Lines, type LinesProps } from "./Lines";
import { stretchesOf } from "./stretches";
import type { Changes } from "./types";

type Props = LinesProps & { index: number };

export const FileDiff = memo(function FileDiff(props: Props) {
  const { file } = props;
  const [open, setOpen] = useState(!file.generated && !file.omitted);
  const name = revealed(file.path);
  return (
    <section className="diff-file" aria-label={name}>
      <header className="row wrap">
        <button type="button" className="file-name" aria-expanded={open} onClick={() => setOpen(!open)}>
          {open ? <ChevronDown /> : <ChevronRight />}
          <span className="mono">
            {file.from && <span className="muted">{revealed(file.from)} → </span>}
            {name}
          </span>
        </button>
        <Labels file={file} />
        {file.mode && <span className="muted small">Mode {file.mode}</span>}
        {!file.binary && <LineCounts files={[file]} />}
      </header>
      {open && (file.omitted ? <Fetched {...props} /> : <Body {...props} />)}
      {!open && file.omitted && (
        <p className="file-note">
          <Button variant="quiet" onClick={() => setOpen(true)}>
            Show its {plural(file.added + file.removed, "changed line")}
          </Button>
        </p>
      )}
    </section>
  );
});

function Fetched(props: Props) {
  const query = useQuery<Changes>(`${changesAt(props.part)}&file=${props.index}`);
  return (
    <Loaded query={query}>
      {({ files: [file] }) =>
        file?.path === props.file.path ? (
          <Body {...props} file={file} />
        ) : (
          <p className="file-note">The change has moved on since this list was read. Reload the page.</p>
        )
      }
    </Loaded>
  );
}

function Body({ index, ...props }: Props) {
  const { file, layout } = props;
  const stretches = useMemo(() => stretchesOf(file.hunks, layout), [file.hunks, layout]);
  const note =
    (file.omitted && "It is too long to show here. rein diff prints it all.") ||
    (file.binary && "A binary file has no lines to show.") ||
    (stretches.length === 0 && (file.change === "added" ? "It is empty." : "No line has changed."));
  if (note) return <p className="file-note">{note}</p>;
  return (
    <>
      {stretches.map((stretch, i) => (
        <Lines key={i} {...props} stretch={stretch} eager={index === 0 && i === 0} />
      ))}
      {endings(file.hunks).map((words) => (
        <p key={words} className="file-note">
          {words}
        </p>
      ))}
    </>
  );
}

/** The parser drops git's remark on a last line without an end, which may be all that has changed. */
function endings(hunks: string): string[] {
  if (!hunks.includes("\n\\")) return [];
  const signs = [...hunks.matchAll(/\n([+-])[^\n]*\n\\/g)].map(([, sign]) => sign);
  return signs.map((sign) => `The ${sign === "+" ? "new" : "old"} file has no newline at its end.`);
}
