import { ChevronDown, ChevronRight, UnfoldVertical } from "lucide-react";
import { Fragment, memo, useMemo, useRef, useState, type MouseEvent } from "react";
import { useQuery } from "../api/hooks";
import { plural, revealed } from "../format";
import { Button, Loaded } from "../ui";
import { changesAt } from "./address";
import { linesOf } from "./comments";
import { Labels, LineCounts } from "./labels";
import { Lines, type LinesProps } from "./Lines";
import { useNear } from "./pace";
import { lineHeight, stretchesOf } from "./stretches";
import type { Changes } from "./types";

const headHeight = 35;

type Props = LinesProps & { index: number };
type BodyProps = Props & { near: boolean };

export const FileDiff = memo(function FileDiff(props: Props) {
  const { file, commented } = props;
  const [open, setOpen] = useState(!file.generated && !file.omitted);
  const [whole, setWhole] = useState(() => !file.omitted && anyOutside(file.hunks, commented));
  const box = useRef<HTMLElement>(null);
  const near = useNear(box, props.index === 0);
  const name = revealed(file.path);
  const height = useMemo(() => headHeight + (open ? file.hunks.split("\n").length - 1 : 0) * lineHeight, [file, open]);
  const hasContext = (file.change === "modified" || file.change === "renamed") && file.added + file.removed > 0;
  return (
    <section ref={box} className="diff-file" aria-label={name} style={{ containIntrinsicHeight: `auto ${height}px` }}>
      <header className="row wrap" onClick={holdStill}>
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
        {open && hasContext && (
          <Button
            variant="quiet"
            icon={UnfoldVertical}
            label="Whole file"
            aria-pressed={whole}
            onClick={() => setWhole(!whole)}
          />
        )}
      </header>
      {open && (file.omitted || whole ? <Fetched {...props} {...{ near, whole }} /> : <Body {...props} near={near} />)}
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

/** Goes to the top of a file whose head is stuck to the window, so that the head stays put when the file's length changes. */
function holdStill({ currentTarget, target }: MouseEvent<HTMLElement>) {
  const [section, pane] = [currentTarget.parentElement, currentTarget.closest(".diff-files")];
  if (section && pane && (target as Element).closest("button"))
    pane.scrollTop = Math.min(pane.scrollTop, section.offsetTop);
}

/** Whether a comment is on a line that only the whole file has. */
function anyOutside(hunks: string, commented: string): boolean {
  if (!commented) return false;
  const ranges = [...hunks.matchAll(/^@@ \S+ \+(\d+)(?:,(\d+))?/gm)];
  const shown = (line: number) => ranges.some(([, from = 0, lines = 1]) => line >= +from && line < +from + +lines);
  return linesOf(commented).some(({ line, removed }) => !removed && !shown(line));
}

function Fetched({ whole, ...props }: BodyProps & { whole: boolean }) {
  const query = useQuery<Changes>(`${changesAt(props.part)}&file=${props.index}&whole=${whole}`);
  if (!query.data && !query.error && !props.file.omitted) return <Body {...props} />;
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

function Body({ index, near, ...props }: BodyProps) {
  const { file, layout } = props;
  const stretches = useMemo(() => stretchesOf(file.hunks, layout), [file.hunks, layout]);
  const note =
    (file.omitted && "It is too long to show here. rein diff prints it all.") ||
    (file.binary && "A binary file has no lines to show.") ||
    (stretches.length === 0 && (file.change === "added" ? "It is empty." : "No line has changed."));
  if (note) return <p className="file-note">{note}</p>;
  return (
    // Colours hold the text of their lines, so none may outlast a change of those.
    <Fragment key={layout + file.hunks}>
      {stretches.map((stretch, i) => (
        <Lines
          key={i}
          {...props}
          stretch={stretch}
          eager={index === 0 && i === 0}
          nearEnd={i === 0 || i === stretches.length - 1 ? near : undefined}
        />
      ))}
      {endings(file.hunks).map((words) => (
        <p key={words} className="file-note">
          {words}
        </p>
      ))}
    </Fragment>
  );
}

/** The parser drops git's remark on a last line without an end, which may be all that has changed. */
function endings(hunks: string): string[] {
  if (!hunks.includes("\n\\")) return [];
  const signs = [...hunks.matchAll(/\n([+-])[^\n]*\n\\/g)].map(([, sign]) => sign);
  return signs.map((sign) => `The ${sign === "+" ? "new" : "old"} file has no newline at its end.`);
}
