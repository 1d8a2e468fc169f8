import { useEffect } from "react";

const question = "This flow has changes that are not saved. Leave without them?";

/** Asks before a link, the Back button or closing the tab takes unsaved work away. */
export function useLeaveWarning(unsaved: boolean) {
  useEffect(() => {
    if (!unsaved) return;
    const here = location.pathname;
    const controller = new AbortController();
    // Capturing puts these ahead of the router.
    const options = { capture: true, signal: controller.signal };
    const onClick = (event: MouseEvent) => {
      const link = event.target instanceof Element ? event.target.closest("a") : null;
      if (!link || link.pathname === here || link.target || event.ctrlKey || event.metaKey || confirm(question)) return;
      event.preventDefault();
      event.stopPropagation();
    };
    const onTravel = (event: PopStateEvent) => {
      if (location.pathname === here || confirm(question)) return;
      event.stopImmediatePropagation();
      history.pushState(null, "", here);
    };
    addEventListener("beforeunload", (event) => event.preventDefault(), options);
    addEventListener("click", onClick, options);
    addEventListener("popstate", onTravel, options);
    return () => controller.abort();
  }, [unsaved]);
}
