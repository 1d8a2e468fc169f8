import { useEffect, type ComponentType } from "react";
import { createStore, useStore } from "../store";
import { Loaded } from "./states";

/** A component that the first load of the page leaves out. It is fetched when it is first shown, or on `fetch`. */
export function later<Props extends object>(load: () => Promise<ComponentType<Props>>) {
  const state = createStore<{ data?: ComponentType<Props>; error?: Error }>({});
  const fetch = () => {
    if (state.get().data) return;
    load().then(
      (data) => state.set({ data }),
      () => state.set({ error: new Error("This part of the page did not arrive. Is rein serve still running?") }),
    );
  };
  function Later(props: Props) {
    useEffect(() => fetch(), []);
    // A browser may not try a module again until the page is loaded again.
    const query = { ...useStore(state), reload: () => location.reload() };
    return <Loaded query={query}>{(Component) => <Component {...props} />}</Loaded>;
  }
  return Object.assign(Later, { fetch });
}
