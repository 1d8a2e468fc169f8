import { useEffect } from "react";

const question = "This flow has changes that are not saved. Leave without them?";

/** The address of the page that has unsaved work, if one has. */
let guarded: string | undefined;

const mustStay = (destination: string) => guarded !== undefined && destination !== guarded && !confirm(question);

// Added as the module loads, which is before the router adds its own and takes the page away.
addEventListener("popstate", (event) => {
  if (!mustStay(location.pathname)) return;
  event.stopImmediatePropagation();
  history.pushState(null, "", guarded);
});

function onClick(event: MouseEvent) {
  const link = event.target instanceof Element ? event.target.closest("a") : null;
  if (!link || link.target || event.ctrlKey || event.metaKey || !mustStay(link.pathname)) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Asks before a link, the Back button or closing the tab takes unsaved work away. */
export function useLeaveWarning(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    guarded = location.pathname;
    const controller = new AbortController();
    const { signal } = controller;
    addEventListener("beforeunload", (event) => event.preventDefault(), { signal });
    addEventListener("click", onClick, { capture: true, signal });
    return () => {
      guarded = undefined;
      controller.abort();
    };
  }, [unsaved]);
}
