import { useMemo, useReducer, useState } from "react";
import type { XYPosition } from "@xyflow/react";
import { toast } from "../ui";
import { sendBack, type Draft, type DraftNode, type Format } from "./draft";
import * as edits from "./edits";
import { isPill, type Kind } from "./kinds";

interface History {
  past: Draft[];
  present: Draft;
  future: Draft[];
  /** Edits in a row to one field are undone together. */
  field?: string;
}

type Move = "undo" | "redo" | { draft: Draft; field?: string };

const mostUndos = 200;

function travel(history: History, move: Move): History {
  const { past, present, future } = history;
  const [previous, next] = [past.at(-1), future[0]];
  if (move === "undo")
    return previous ? { past: past.slice(0, -1), present: previous, future: [present, ...future] } : history;
  if (move === "redo") return next ? { past: [...past, present], present: next, future: future.slice(1) } : history;
  if (move.draft === present) return history;
  const continued = move.field !== undefined && move.field === history.field;
  return {
    past: continued ? past : [...past.slice(-mostUndos), present],
    present: move.draft,
    future: [],
    field: move.field,
  };
}

/** Outlasts the page, so that nodes can go from one flow to another of the same format. */
const clipboards = new Map<string, Draft>();

export type Editor = ReturnType<typeof useEditor>;

/** The draft, what is selected in it, and all that a person can do to either. */
export function useEditor(format: Format, formatName: string) {
  const [history, dispatch] = useReducer(travel, format, ({ opened }) => ({
    past: [],
    present: edits.withPositions(opened),
    future: [],
  }));
  const [selection, setSelection] = useState<ReadonlySet<string>>(new Set());
  const { editing } = format;
  const draft = history.present;
  const selected = useMemo(() => draft.nodes.filter(({ key }) => selection.has(key)), [draft, selection]);
  const only = selected.length === 1 ? selected[0] : undefined;

  const select = (...ids: string[]) => setSelection(new Set(ids));
  const change = (next: Draft, field?: string) => dispatch({ draft: editing?.settle?.(next) ?? next, field });

  /** A new node follows the selected one, or is injected into it. */
  const attach = (next: Draft, node: DraftNode, to: DraftNode) => {
    const ports = format.ports(to).filter((port) => port !== "failed" && port !== sendBack);
    const free = ports.find((port) => !next.links.some((link) => link.source === to.key && link.port === port));
    const port = free ?? ports[0];
    if (!editing || port === undefined) return next;
    const joined = isPill(node.kind)
      ? edits.connect(editing, next, node.key, "", to.key)
      : edits.connect(editing, next, to.key, port, node.key);
    return typeof joined === "string" ? next : joined;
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
    canUndo: history.past.length > 0,
    canRedo: history.future.length > 0,
    undo: () => dispatch("undo"),
    redo: () => dispatch("redo"),
    move: (positions: Map<string, XYPosition>) => change(edits.move(draft, positions)),
    autoFormat: () => change(edits.autoFormat(draft)),

    add(kind: Kind, dropped?: XYPosition): DraftNode | undefined {
      if (!editing) return;
      const [next, node] = edits.add(editing, draft, kind, dropped ?? edits.placeBeside(draft, kind, only));
      if (dropped) change(edits.move(next, new Map()));
      else change(only ? attach(next, node, only) : next);
      select(node.key);
      return node;
    },

    connect(source: string, port: string, target: string) {
      const next = editing ? edits.connect(editing, draft, source, port, target) : draft;
      if (typeof next === "string") toast(next, "warn");
      else change(next);
    },

    remove(ids: ReadonlySet<string>) {
      if (editing && ids.size > 0) change(edits.remove(editing, draft, ids));
      setSelection(new Set([...selection].filter((id) => !ids.has(id))));
    },

    copy() {
      const files = selected.flatMap((node) => format.promptFiles?.(node) ?? []);
      if (selected.length > 0) clipboards.set(formatName, edits.excerpt(draft, selection, files));
    },

    paste() {
      const copied = clipboards.get(formatName);
      if (!editing || !copied) return;
      const [next, keys] = edits.paste(editing, draft, copied);
      change(next);
      select(...keys);
    },
  };
}
