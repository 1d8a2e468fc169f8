// A browser drops the focus on the page's body when its element goes away, and a keyboard then starts from the top.

/** An element and those around it, from the inside out. */
export function lineageOf(element: Element | null): HTMLElement[] {
  if (!element || element === document.body) return [];
  return [...(element instanceof HTMLElement ? [element] : []), ...lineageOf(element.parentElement)];
}

const standIns = new WeakSet<Element>();

/** Whether the focus is nowhere, or only where it was put for want of a better place. */
export function focusIsFree(): boolean {
  const { activeElement, body } = document;
  return !activeElement || activeElement === body || standIns.has(activeElement);
}

/** Gives the focus to the first of a lineage that is still on the page. */
export function focusNearest(lineage: HTMLElement[]) {
  for (const element of lineage.filter(({ isConnected }) => isConnected)) {
    const lent = element.tabIndex < 0 && !element.hasAttribute("tabindex");
    const takeBack = () => {
      element.removeAttribute("tabindex");
      standIns.delete(element);
    };
    if (lent) element.tabIndex = -1;
    element.focus({ preventScroll: element !== lineage[0] });
    if (document.activeElement !== element) {
      if (lent) takeBack();
      continue;
    }
    if (lent) {
      standIns.add(element);
      element.addEventListener("blur", takeBack, { once: true });
    }
    return;
  }
}

/** From now on, an element that goes away with the focus leaves it to what was around it. */
export function keepFocus() {
  let lineage: HTMLElement[] = [];
  addEventListener("focusin", () => (lineage = lineageOf(document.activeElement)));
  // A click on bare page gives the focus up on purpose.
  addEventListener("pointerup", () => (lineage = lineageOf(document.activeElement)));
  new MutationObserver(() => {
    if (document.activeElement === document.body && lineage[0]?.isConnected === false) focusNearest(lineage);
  }).observe(document.body, { childList: true, subtree: true });
}
