import { useCallback, useEffect, useRef, useState } from "react";
import { useLocation } from "wouter";
import { toast } from "../ui/toast";
import { asError, get } from "./client";
import { changes, pause } from "./events";
import { isRepeat } from "./gesture";

export interface Query<T> {
  data?: T;
  error?: Error;
  reload: () => void;
}

interface QueryOptions {
  /** Read again whenever a run may have changed, and after a reconnection. */
  live?: boolean;
  /** Go on showing the last path's data until the new one's arrives. */
  keep?: boolean;
}

/** Runs work one call at a time. Calls made meanwhile become one, after a rest as long as the work took. */
function coalesced(work: () => Promise<void>): () => void {
  let busy = false;
  let wanted = false;
  const drain = async () => {
    for (busy = true; wanted;) {
      wanted = false;
      const began = performance.now();
      await work();
      if (wanted) await pause(Math.min(performance.now() - began, 2000));
    }
    busy = false;
  };
  return () => {
    wanted = true;
    if (!busy) void drain();
  };
}

/** Reads a route of the API; a null path reads nothing. Data outlasts a later error, and a reconnection retries one. */
export function useQuery<T>(path: string | null, { live = false, keep = false }: QueryOptions = {}): Query<T> {
  const [state, setState] = useState<{ path?: string; data?: T; error?: Error }>({});
  const read = useRef(() => {});
  useEffect(() => {
    if (path === null) return;
    const controller = new AbortController();
    const { signal } = controller;
    let failed = false;
    read.current = coalesced(async () => {
      failed = false;
      try {
        const data = await get<T>(path, signal);
        if (!signal.aborted) setState({ path, data });
      } catch (thrown) {
        if (signal.aborted) return;
        failed = true;
        setState((last) => ({ path, data: last.path === path ? last.data : undefined, error: asError(thrown) }));
      }
    });
    read.current();
    const unsubscribe = changes.subscribe(() => (live || failed) && read.current());
    return () => {
      unsubscribe();
      controller.abort();
    };
  }, [path, live]);
  const reload = useCallback(() => read.current(), []);
  if (state.path === path) return { data: state.data, error: state.error, reload };
  return { data: keep ? state.data : undefined, reload };
}

export interface Action<Args extends unknown[]> {
  run: (...args: Args) => void;
  busy: boolean;
  error?: Error;
}

/**
 * Tracks something that a person asked for: whether it is under way, and why it failed. The second click of a double
 * click does nothing, even if the first has been answered, and another button has taken its place.
 */
export function useAction<Args extends unknown[]>(work: (...args: Args) => Promise<unknown>): Action<Args> {
  const [state, setState] = useState<{ busy: boolean; error?: Error }>({ busy: false });
  // The state changes only at the next render, which a second call may come before.
  const underWay = useRef(false);
  const shown = useRef(true);
  useEffect(() => {
    shown.current = true;
    return () => void (shown.current = false);
  }, []);
  const finish = (error?: Error) => {
    underWay.current = false;
    setState({ busy: false, error });
    // A dialog can be closed while its answer is on the way, and a refusal would then pass for a yes.
    if (error && !shown.current) toast(`That was not done: ${error.message}`, "bad");
  };
  const run = (...args: Args) => {
    if (underWay.current || isRepeat()) return;
    underWay.current = true;
    setState({ busy: true });
    new Promise((resolve) => resolve(work(...args))).then(
      () => finish(),
      (thrown) => finish(asError(thrown)),
    );
  };
  return { ...state, run };
}

/** Reads a query again when a value changes. It is for one that costs too much to be live. */
export function useReloadOn(version: string, reload: () => void) {
  const last = useRef(version);
  useEffect(() => {
    if (last.current !== version) reload();
    last.current = version;
  }, [version, reload]);
}

/** Goes to what an action has made, unless the person has left for another page while it was under way. */
export function useOnward(): (to: string) => void {
  const [, navigate] = useLocation();
  const from = location.pathname;
  return (to) => void (location.pathname === from && navigate(to));
}
