import { useEffect, type KeyboardEvent as ReactKeyboardEvent } from "react";

const moves: Record<string, number> = { j: 1, k: -1 };

/** j and k go to the next and the previous file, unless they are being typed. */
export function useFileKeys(move: (by: number) => void) {
  useEffect(() => {
    const listen = (event: KeyboardEvent) => {
      const by = moves[event.key];
      const typing = event.target instanceof Element && event.target.closest("input, textarea, select, dialog");
      if (by && !typing && !event.ctrlKey && !event.metaKey && !event.altKey) move(by);
    };
    addEventListener("keydown", listen);
    return () => removeEventListener("keydown", listen);
  }, [move]);
}

/** The arrows go from one line's number to the next, or along the list of files. */
export function moveByArrows(event: ReactKeyboardEvent<HTMLElement>) {
  const by = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const { target, currentTarget } = event;
  const kind = [".line-number", ".file-list button"].find((one) => target instanceof Element && target.matches(one));
  if (!by || !kind) return;
  event.preventDefault();
  const all = [...currentTarget.querySelectorAll<HTMLElement>(kind)];
  all[all.indexOf(target as HTMLElement) + by]?.focus();
}
