import { useSyncExternalStore } from "react";

/** A value that lives outside React, and that components can follow. */
export interface Store<T> {
  get: () => T;
  set: (value: T) => void;
  subscribe: (listener: () => void) => () => void;
}

export function createStore<T>(value: T): Store<T> {
  const listeners = new Set<() => void>();
  return {
    get: () => value,
    set(next) {
      if (next === value) return;
      value = next;
      listeners.forEach((listener) => listener());
    },
    subscribe(listener) {
      listeners.add(listener);
      return () => listeners.delete(listener);
    },
  };
}

export function useStore<T>(store: Store<T>): T {
  return useSyncExternalStore(store.subscribe, store.get);
}

/** A store that outlasts a reload and is shared with other tabs, where the browser allows storage. */
export function createSavedStore(key: string): Store<string> {
  const store = createStore("");
  try {
    store.set(localStorage.getItem(key) ?? "");
  } catch {
    return store;
  }
  store.subscribe(() => localStorage.setItem(key, store.get()));
  addEventListener("storage", (event) => event.key === key && store.set(event.newValue ?? ""));
  return store;
}
