import { useEffect, useState } from "react";

export interface Slot<T> {
  key: string;
  /** As it was last seen. */
  item: T;
  gone: boolean;
}

/**
 * A live list that holds still. An item that leaves keeps its place until the list is tidied, and a new one joins at
 * the end, so nothing slides under the pointer. It is tidied when the tab is hidden, since nobody is then pointing.
 */
export function useSteady<T>(items: T[], keyOf: (item: T) => string) {
  const [state, setState] = useState<{ of?: string; slots: Slot<T>[] }>({ slots: [] });
  const now = JSON.stringify(items);
  if (state.of !== now) {
    const present = new Map(items.map((item) => [keyOf(item), item]));
    const slots = state.slots.map(({ key, item }) => ({
      key,
      item: present.get(key) ?? item,
      gone: !present.delete(key),
    }));
    setState({ of: now, slots: [...slots, ...[...present].map(([key, item]) => ({ key, item, gone: false }))] });
  }
  const tidy = () => setState((last) => ({ ...last, slots: last.slots.filter(({ gone }) => !gone) }));
  useEffect(() => {
    const listen = () => document.hidden && tidy();
    document.addEventListener("visibilitychange", listen);
    return () => document.removeEventListener("visibilitychange", listen);
  }, []);
  return { slots: state.slots, tidy };
}
