import { useEffect, useEffectEvent, useRef } from "react";
import type { Editor } from "./useEditor";
import { focusFirst, focusNode } from "./view";

export function chordOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  return `${ctrlKey || metaKey ? "mod+" : ""}${shiftKey ? "shift+" : ""}${key.toLowerCase()}`;
}

const within = ({ target }: Event, selector: string) => target instanceof Element && target.closest(selector) !== null;

/** These keys mean something else, or nothing, in the panel and the bars. */
const canvasOnly = ["delete", "backspace", "mod+x", "a", "e"];

export function useShortcuts(editor: Editor, save: () => void) {
  // The focus falls to the page's body when a control goes away, so what counts is where the person last was.
  const onCanvas = useRef(true);
  const remove = () => editor.remove(editor.selection);
  const actions: Record<string, () => void> = {
    delete: remove,
    backspace: remove,
    escape: () => editor.select(),
    a: () => focusFirst(".palette [tabindex='0']"),
    e: () => focusFirst(".inspector :is(input, textarea, select)"),
    "mod+a": () => editor.select(...editor.draft.nodes.map(({ key }) => key)),
    "mod+c": () => editor.copy(),
    "mod+x": () => (editor.copy(), remove()),
    "mod+v": () => editor.paste(),
    "mod+z": editor.undo,
    "mod+shift+z": editor.redo,
    "mod+y": editor.redo,
    "mod+s": save,
  };
  const onKey = useEffectEvent((event: KeyboardEvent) => {
    const chord = chordOf(event);
    if (within(event, "dialog") || event.isComposing) return;
    if (chord === "escape" && editor.only && within(event, ".side, .palette")) return focusNode(editor.only.key);
    const forText =
      within(event, "input:not([type=checkbox]), textarea, .file-text") ||
      (chord === "mod+c" && getSelection()?.isCollapsed === false);
    if (!actions[chord] || (forText && chord !== "mod+s") || (canvasOnly.includes(chord) && !onCanvas.current)) return;
    event.preventDefault();
    actions[chord]();
  });
  useEffect(() => {
    const controller = new AbortController();
    const { signal } = controller;
    const note = (event: Event) => (onCanvas.current = within(event, ".board"));
    addEventListener("keydown", onKey, { signal });
    addEventListener("pointerdown", note, { signal, capture: true });
    addEventListener("focusin", (event) => within(event, ".builder") && note(event), { signal });
    return () => controller.abort();
  }, []);
}
