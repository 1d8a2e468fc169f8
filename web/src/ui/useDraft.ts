import { useContext, useMemo, useSyncExternalStore } from "react";
import { ProjectDir } from "../api/project";
import { names, read, subscribe, write } from "./draftStorage";

export interface Draft<T> {
  value: T;
  /** Whether anything is kept. If not, the value is the blank one. */
  kept: boolean;
  /** A function is given the newest value, which another tab may have written. */
  set: (next: T | ((last: T) => T)) => void;
  /** Forgets this render's value, once the server has taken it. If more was typed meanwhile, all of it stays. */
  accept: () => void;
  /** Forgets it, because a person asked for that. */
  discard: () => void;
}

/** One port serves different projects on different days, and the browser gives them all one storage. */
function useScope(): string {
  return `rein.draft ${JSON.stringify(useContext(ProjectDir))} `;
}

function parse<T>(stored: string | null): T | undefined {
  try {
    return stored === null ? undefined : (JSON.parse(stored) as T);
  } catch {
    return undefined;
  }
}

/**
 * State for what a person types. It outlasts its component, a reload and a restart of the server, and is the same in
 * every tab. The key says what the text is for, such as `ticket shop`, and the value is anything that JSON can hold.
 */
export function useDraft(key: string): Draft<string>;
export function useDraft<T>(key: string, blank: T): Draft<T>;
export function useDraft(key: string, blank: unknown = ""): Draft<unknown> | Draft<string> {
  const name = useScope() + key;
  const stored = useSyncExternalStore(subscribe, () => read(name));
  const value = useMemo(() => parse(stored), [stored]);
  const draft: Draft<unknown> = {
    value: value ?? blank,
    kept: value !== undefined,
    set(next) {
      const change = typeof next === "function" ? (next as (last: unknown) => unknown) : () => next;
      const text = JSON.stringify(change(parse(read(name)) ?? blank));
      write(name, text === JSON.stringify(blank) ? null : (text ?? null));
    },
    accept() {
      if (read(name) === stored) write(name, null);
    },
    discard: () => write(name, null),
  };
  return draft;
}

/** The keys of the drafts that begin with a prefix. It finds a text whose form has left the page. */
export function useDraftKeys(prefix: string): string[] {
  const scope = useScope();
  const found = useSyncExternalStore(subscribe, () => {
    const matching = names().filter((name) => name.startsWith(scope + prefix));
    return JSON.stringify(matching.map((name) => name.slice(scope.length)).sort());
  });
  return useMemo(() => JSON.parse(found) as string[], [found]);
}
