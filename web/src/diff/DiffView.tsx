import { useCallback, useEffect, useLayoutEffect, useMemo, useRef, useState } from "react";
import { chosenLine } from "./CommentBox";
import { keyOf, useComments, type Line } from "./comments";
import { FileDiff } from "./FileDiff";
import { FileList } from "./FileList";
import type { ChangedFile, Layout, Part } from "./types";
import { moveByArrows, useFileKeys } from "./useKeys";

interface DiffViewProps {
  part: Part;
  files: ChangedFile[];
  layout: Layout;
  commentable: boolean;
}

/** This many files are drawn at once, and the others follow in batches, so that the first is never kept waiting. */
const firstBatch = 4;
const laterBatch = 20;

export function DiffView({ part, files, layout, commentable }: DiffViewProps) {
  const [drawn, setDrawn] = useState(firstBatch);
  useEffect(() => {
    if (drawn >= files.length) return;
    const timer = setTimeout(() => setDrawn(drawn + laterBatch), 30);
    return () => clearTimeout(timer);
  }, [drawn, files.length]);

  const { pane, current, goTo, follow } = usePlace(files.length, drawn, setDrawn, layout);
  const { commented, onComment } = useCommenting(part);
  return (
    <div className="diff-view" onKeyDown={moveByArrows}>
      <FileList files={files} current={current} commented={commented} onChoose={goTo} />
      <div ref={pane} className="diff-files" role="group" aria-label="Diff" tabIndex={0} onScroll={follow}>
        {files.slice(0, drawn).map((file, index) => (
          <FileDiff
            key={`${index} ${file.path} ${file.added} ${file.removed}`}
            {...{ part, file, index, layout }}
            commented={commented.get(file.path) ?? ""}
            onComment={commentable ? onComment : undefined}
          />
        ))}
      </div>
    </div>
  );
}

/** Gives values that stay the same while a comment is typed, so that no file is drawn again for a key press. */
function useCommenting({ run, step }: Part) {
  const comments = useComments(run);
  const latest = useRef(comments);
  useEffect(() => void (latest.current = comments));
  const onComment = useCallback(
    (line: Line) => {
      if (!latest.current.find(line)) latest.current.write({ ...line, step, text: "" });
      chosenLine.set(keyOf(line));
    },
    [step],
  );
  const commented = useMemo(() => {
    const keys = new Map<string, string>();
    for (const comment of comments.all) keys.set(comment.path, `${keys.get(comment.path) ?? ""}${keyOf(comment)}\n`);
    return keys;
  }, [comments.all]);
  return { commented, onComment };
}

/** Knows which file is being read, and goes to another. */
function usePlace(total: number, drawn: number, draw: (files: number) => void, layout: Layout) {
  const pane = useRef<HTMLDivElement>(null);
  const [current, setCurrent] = useState(0);
  const [wanted, setWanted] = useState<{ index: number }>();
  const at = useRef(0);
  const goTo = useCallback((index: number) => setWanted({ index: (at.current = index) }), []);
  if (wanted && wanted.index >= drawn && wanted.index < total) draw(wanted.index + firstBatch);

  const sections = () => [...(pane.current?.children ?? [])] as HTMLElement[];
  useLayoutEffect(() => {
    const section = sections()[at.current];
    if (section) pane.current?.scrollTo({ top: at.current && section.offsetTop });
  }, [wanted, layout]);
  useLayoutEffect(() => {
    if (wanted) sections()[wanted.index]?.querySelector("button")?.focus({ preventScroll: true });
  }, [wanted]);
  const [seen, setSeen] = useState(wanted);
  if (wanted && wanted !== seen) {
    setSeen(wanted);
    setCurrent(wanted.index);
  }
  useFileKeys(useCallback((by) => goTo(Math.min(Math.max(at.current + by, 0), total - 1)), [goTo, total]));

  const follow = () => {
    if (!pane.current) return;
    const { scrollTop, scrollHeight, clientHeight } = pane.current;
    const top = sections().findLastIndex(({ offsetTop }) => offsetTop <= scrollTop + 24);
    // The last files cannot come to the top, so one of them that was chosen stays chosen.
    const atEnd = scrollHeight - scrollTop - clientHeight < 2;
    setCurrent((at.current = Math.max(top, atEnd ? at.current : 0)));
  };
  return { pane, current, goTo, follow };
}
