import { memo, useEffect, useMemo, useRef, useState, type ReactNode } from "react";
import { Decoration, Diff, getChangeKey, Hunk, type HunkTokens, type RenderGutter } from "react-diff-view";
import { CommentBox } from "./CommentBox";
import { keyOf, type Line } from "./comments";
import { loadLanguage } from "./colours/grammars";
import { lineOf, tokensOf, type Stretch } from "./stretches";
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

const lineHeight = 20;
const diffTypes: Record<string, "add" | "delete"> = { added: "add", deleted: "delete" };

/** Until it comes near the window a stretch is bare text, which costs little and which the browser's search finds. */
export const Lines = memo(function Lines({ eager, ...props }: LinesProps & { stretch: Stretch; eager: boolean }) {
  const box = useRef<HTMLDivElement>(null);
  const [near, setNear] = useState(eager);
  useEffect(() => {
    if (near || !box.current) return;
    const observer = new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && setNear(true), {
      root: box.current.closest(".diff-files"),
      rootMargin: "600px 0px",
    });
    observer.observe(box.current);
    return () => observer.disconnect();
  }, [near]);
  const { hunk, opensHunk } = props.stretch;
  const height = (hunk.changes.length + Number(opensHunk)) * lineHeight;
  return (
    <div ref={box} className="stretch" style={{ containIntrinsicHeight: `auto ${height}px` }}>
      {near ? (
        <Table {...props} />
      ) : (
        <pre style={{ height }}>{hunk.changes.map(({ content }) => content).join("\n")}</pre>
      )}
    </div>
  );
});

function useTokens(stretch: Stretch, path: string) {
  const [found, setFound] = useState<{ of: Stretch; tokens?: HunkTokens }>();
  useEffect(() => {
    let wanted = true;
    // Each stretch is coloured in a task of its own, so that the page can scroll in between.
    void loadLanguage(path).then((language) =>
      setTimeout(() => wanted && setFound({ of: stretch, tokens: tokensOf(stretch, language) })),
    );
    return () => void (wanted = false);
  }, [stretch, path]);
  return found?.of === stretch ? found.tokens : undefined;
}

function Table({ stretch, part, file, layout, commented, onComment }: LinesProps & { stretch: Stretch }) {
  const { hunk, opensHunk } = stretch;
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
          tabIndex={change === hunk.changes[0] ? 0 : -1}
          aria-label={`Comment on ${line.removed ? "removed " : ""}line ${line.line}`}
          onClick={() => onComment(line)}
        >
          {line.line}
        </button>
      );
    };
  }, [onComment, file.path, hunk]);
  return (
    <Diff
      viewType={layout}
      diffType={diffTypes[file.change] ?? "modify"}
      hunks={[hunk]}
      tokens={useTokens(stretch, file.path)}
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
}
