import { useEffect, useEffectEvent } from "react";
import type { Editor } from "./useEditor";

export function chordOf({ key, ctrlKey, metaKey, shiftKey }: KeyboardEvent): string {
  return `${ctrlKey || metaKey ? "mod+" : ""}${shiftKey ? "shift+" : ""}${key.toLowerCase()}`;
}

export function useShortcuts(editor: Editor, save: () => void) {
  const remove = () => editor.remove(editor.selection);
  const actions: Record<string, () => void> = {
    delete: remove,
    backspace: remove,
    escape: () => editor.select(),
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
    const within = (selector: string) => event.target instanceof Element && event.target.closest(selector) !== null;
    const forText =
      within("input, textarea, select, .file-text") || (chord === "mod+c" && getSelection()?.isCollapsed === false);
    if (!actions[chord] || within("dialog") || (forText && chord !== "mod+s")) return;
    event.preventDefault();
    actions[chord]();
  });
  useEffect(() => {
    addEventListener("keydown", onKey);
    return () => removeEventListener("keydown", onKey);
  }, []);
}
