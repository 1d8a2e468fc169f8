import { memo, useMemo, useRef, type ReactNode } from "react";
import { Decoration, Diff, getChangeKey, Hunk, type HunkTokens, type RenderGutter } from "react-diff-view";
import { useTokens } from "./colours/useTokens";
import { CommentBox } from "./CommentBox";
import { keyOf, type Line } from "./comments";
import { useNear, usePaced } from "./pace";
import { heightOf, lineOf, weightOfSlice, type Slice, type Stretch } from "./stretches";
import type { ChangedFile, Layout, Part } from "./types";

export interface LinesProps {
  part: Part;
  file: ChangedFile;
  layout: Layout;
  /** The keys of the lines that have a comment, one to a line. */
  commented: string;
  /** Absent if nobody could act on a comment. */
  onComment?: (line: Line) => void;
}

const diffTypes: Record<string, "add" | "delete"> = { added: "add", deleted: "delete" };

/** The top of the first file is drawn without waiting for its turn. */
const eagerSlices = 3;

interface StretchProps extends LinesProps {
  stretch: Stretch;
  eager: boolean;
  /**
   * For a stretch at either end of its file, whether the file is near the window. The browser would tell the stretch
   * itself too late, since it looks no further than the file's edges.
   */
  nearEnd?: boolean;
}

export const Lines = memo(function Lines({ stretch, eager, nearEnd, ...props }: StretchProps) {
  const box = useRef<HTMLDivElement>(null);
  const nearMiddle = useNear(box, false);
  const near = nearEnd ?? nearMiddle;
  const skippable = { contentVisibility: "auto", containIntrinsicHeight: `auto ${heightOf(stretch)}px` } as const;
  return (
    <div ref={box} className="stretch" style={nearEnd === undefined ? skippable : undefined}>
      {stretch.map((slice, i) => (
        <Paced
          key={i}
          {...props}
          {...{ slice, near }}
          tabStop={i === 0 || slice.opensHunk}
          eager={eager && i < eagerSlices}
        />
      ))}
    </div>
  );
});

type SliceProps = LinesProps & { slice: Slice; tabStop: boolean };

const uncoloured = null;

/** Until its turn a slice is bare text, which costs little and which the browser's search finds. */
function Paced({ near, eager, ...props }: SliceProps & { near: boolean; eager: boolean }) {
  const { slice, file } = props;
  const box = useRef<HTMLDivElement>(null);
  const found = useTokens(file.path, slice.context, near);
  const tokens = usePaced(box, weightOfSlice(slice), near ? found : undefined, eager ? uncoloured : undefined);
  return (
    <div ref={box} className="slice">
      {tokens === undefined ? (
        <pre style={{ height: heightOf([slice]) }}>{slice.hunk.changes.map(({ content }) => content).join("\n")}</pre>
      ) : (
        <Table {...props} tokens={tokens} />
      )}
    </div>
  );
}

const Table = memo(function Table(props: SliceProps & { tokens: HunkTokens | null }) {
  const { slice, tabStop, tokens, part, file, layout, commented, onComment } = props;
  const { hunk, opensHunk } = slice;
  const widgets = useMemo(() => {
    const keys = new Set(commented.split("\n"));
    const boxes: Record<string, ReactNode> = {};
    for (const change of commented ? hunk.changes : []) {
      const line = lineOf(file.path, change);
      if (keys.has(keyOf(line))) boxes[getChangeKey(change)] = <CommentBox run={part.run} line={line} />;
    }
    return boxes;
  }, [commented, hunk, file.path, part.run]);
  const renderGutter = useMemo((): RenderGutter => {
    return function gutter({ change, side, renderDefault }) {
      if (!onComment || (side === "old") !== (change.type === "delete")) return renderDefault();
      const line = lineOf(file.path, change);
      return (
        <button
          type="button"
          className="line-number"
          tabIndex={tabStop && change === hunk.changes[0] ? 0 : -1}
          aria-label={`Comment on ${line.removed ? "removed " : ""}line ${line.line}`}
          onClick={() => onComment(line)}
        >
          {line.line}
        </button>
      );
    };
  }, [onComment, file.path, hunk, tabStop]);
  return (
    <Diff
      viewType={layout}
      diffType={diffTypes[file.change] ?? "modify"}
      hunks={[hunk]}
      tokens={tokens}
      widgets={widgets}
      renderGutter={renderGutter}
      optimizeSelection
    >
      {() => (
        <>
          {opensHunk && <Decoration>{hunk.content}</Decoration>}
          <Hunk hunk={hunk} />
        </>
      )}
    </Diff>
  );
});
