import { useMemo, useRef, useState } from "react";
import type { XYPosition } from "@xyflow/react";
import { useStore } from "../store";
import { toast } from "../ui";
import { attach, stepOf } from "./attach";
import { excerpt, paste } from "./clipboard";
import { injections, type Draft, type DraftNode } from "./draft";
import * as edits from "./edits";
import type { Kind } from "./kinds";
import { remove, warningsOf } from "./remove";
import * as history from "./session/history";
import type { Session } from "./session/session";

/** Outlasts the page, so that nodes can go from one flow to another of the same format. */
const clipboards = new Map<string, Draft>();

const mostWarnings = 4;

export type Editor = ReturnType<typeof useEditor>;

/** The draft, what is selected in it, and all that a person can do to either. New nodes are handed to show. */
export function useEditor(session: Session, show: (nodes: DraftNode[]) => void) {
  const { format, disk, base, history: past } = useStore(session.store);
  const [selection, setSelection] = useState<ReadonlySet<string>>(new Set());
  const { editing } = format;
  const draft = past.present;
  const selected = useMemo(() => draft.nodes.filter(({ key }) => selection.has(key)), [draft, selection]);
  const only = selected.length === 1 ? selected[0] : undefined;

  const sharedRun = useRef<string>(undefined);
  const select = (...ids: string[]) => setSelection(new Set(ids));
  /** A function is given the newest draft, for the second of two changes in one event. */
  const change = (next: Draft | ((draft: Draft) => Draft), run?: string) =>
    session.travel((old) => {
      const edited = typeof next === "function" ? next(old.present) : next;
      return history.edit(old, editing?.settle?.(edited) ?? edited, sharedRun.current ?? run);
    });
  const reveal = (nodes: DraftNode[]) => {
    select(...nodes.map(({ key }) => key));
    show(nodes);
  };

  return {
    format,
    draft,
    selection,
    setSelection,
    select,
    selected,
    only,
    change,
    reveal,
    canUndo: past.past.length > 0,
    canRedo: past.future.length > 0,
    undo: () => session.travel(history.undo),
    redo: () => session.travel(history.redo),
    /** Makes the next edit a step of its own for Undo. */
    endRun: () => session.travel((old) => (old.run === undefined ? old : { ...old, run: undefined })),
    /** Makes all the changes of some work part of one run. */
    together(run: string, work: () => void) {
      sharedRun.current = run;
      work();
      sharedRun.current = undefined;
    },
    discard: () => session.travel((old) => history.edit(old, base)),
    move: (positions: Map<string, XYPosition>) => change(edits.move(draft, positions)),
    autoFormat: () => change(edits.autoFormat(draft)),

    add(kind: Kind, dropped?: XYPosition) {
      if (!editing) return;
      const to = !dropped && only ? stepOf(draft, only) : undefined;
      const schema = to && kind === "schema" && injections(draft)(to).find((pill) => pill.kind === kind);
      if (schema) return reveal([schema]);
      const [next, node] = edits.add(editing, draft, kind, dropped ?? edits.placeBeside(draft, kind, to));
      if (dropped) change(edits.move(next, new Map()));
      else change(to ? attach(format, next, node, to) : next);
      reveal([node]);
    },

    connect(source: string, port: string, target: string) {
      const next = editing ? edits.connect(editing, draft, source, port, target) : draft;
      if (typeof next === "string") toast(next, "warn");
      else change(next);
    },

    remove(ids: ReadonlySet<string>) {
      setSelection(new Set([...selection].filter((id) => !ids.has(id))));
      if (!editing || ids.size === 0) return;
      const next = remove(editing, draft, ids);
      change(next);
      const warnings = warningsOf(draft, next);
      if (warnings.length > 0) toast(warnings.slice(0, mostWarnings).join(" "), "warn");
    },

    copy() {
      if (selected.length > 0) clipboards.set(disk.format, excerpt(format, draft, selection));
    },

    paste() {
      const copied = clipboards.get(disk.format);
      if (!editing || !copied) return;
      const [next, nodes] = paste(format, editing, draft, copied);
      change(next);
      reveal(nodes);
    },
  };
}
