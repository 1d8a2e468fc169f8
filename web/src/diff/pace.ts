// Spreads the drawing of a diff over frames, so that however far a person scrolls, no frame has much to do.
import { useEffect, useLayoutEffect, useState, type RefObject } from "react";
import { linesInSlice } from "./stretches";

interface Turn {
  box: Element;
  weight: number;
  take: () => void;
}

const waiting = new Set<Turn>();
let frame = 0;

function distanceOf({ box }: Turn): number {
  const { top, bottom } = box.getBoundingClientRect();
  return Math.abs((top + bottom - innerHeight) / 2);
}

function giveTurns() {
  let room = linesInSlice;
  for (const turn of [...waiting].sort((a, b) => distanceOf(a) - distanceOf(b))) {
    waiting.delete(turn);
    turn.take();
    if ((room -= turn.weight) <= 0) break;
  }
  frame = waiting.size > 0 ? requestAnimationFrame(giveTurns) : 0;
}

/** Follows a value, but only in the box's turn. Those nearest the middle of the window go first, and undefined is skipped. */
export function usePaced<T>(box: RefObject<Element | null>, weight: number, value: T | undefined, first?: T) {
  const [shown, show] = useState(first);
  useEffect(() => {
    if (value === undefined || value === shown || !box.current) return;
    const turn = { box: box.current, weight, take: () => show(value) };
    waiting.add(turn);
    frame ||= requestAnimationFrame(giveTurns);
    return () => void waiting.delete(turn);
  }, [box, weight, value, shown]);
  return shown;
}

const tellsOfSkipping = "ContentVisibilityAutoStateChangeEvent" in window;

/** Whether a box with content-visibility: auto is near the window, or has the focus or the selection. */
export function useNear(box: RefObject<Element | null>, atFirst: boolean): boolean {
  const [near, setNear] = useState(atFirst || !tellsOfSkipping);
  useLayoutEffect(() => {
    const element = box.current;
    // Those of the boxes inside it come this way too.
    const listen = (event: Event) =>
      event.target === element && setNear(!(event as ContentVisibilityAutoStateChangeEvent).skipped);
    element?.addEventListener("contentvisibilityautostatechange", listen);
    return () => element?.removeEventListener("contentvisibilityautostatechange", listen);
  }, [box]);
  return near;
}
