import { createStore } from "../store";
import { post, send } from "./client";

const retryMs = 1000;

/** Counts the times that any run may have changed. */
export const changes = createStore(0);
export const reconnecting = createStore(false);

const announceChange = () => changes.set(changes.get() + 1);

/** Posts a change, and makes every live query read again: a refusal, too, may mean that the page is behind. */
export const postChange = <T>(path: string, body?: object) => post<T>(path, body).finally(announceChange);

export const pause = (ms: number) => new Promise((resolve) => setTimeout(resolve, ms));

async function listen(signal: AbortSignal) {
  const reader = (await send("/api/events", { signal })).body?.getReader();
  reconnecting.set(false);
  // The events carry nothing, so any bytes at all mean "read again".
  while (reader && !(await reader.read()).done) announceChange();
}

async function keepListening(signal: AbortSignal) {
  while (!signal.aborted) {
    await listen(signal).catch(() => undefined);
    if (signal.aborted) return;
    reconnecting.set(true);
    await pause(retryMs);
  }
}

/**
 * Follows the server's events until the returned function is called. A hidden tab lets go,
 * since a browser allows only six connections to one server.
 */
export function followEvents(): () => void {
  let current = new AbortController();
  const restart = () => {
    current.abort();
    current = new AbortController();
    if (!document.hidden) void keepListening(current.signal);
  };
  restart();
  document.addEventListener("visibilitychange", restart);
  return () => {
    document.removeEventListener("visibilitychange", restart);
    current.abort();
  };
}
