import type { KeyboardEvent } from "react";

/**
 * The key handler of a select that acts on a choice. A closed select would choose at once on an arrow or a letter,
 * before its options have been seen, so those keys open it.
 */
export function openOnKey(event: KeyboardEvent<HTMLSelectElement>) {
  const { key, ctrlKey, metaKey, altKey, currentTarget: select } = event;
  const chooses = /^(Arrow\w+|Page\w+|Home|End|\S)$/u.test(key) && !ctrlKey && !metaKey && !altKey;
  if (!chooses || !("showPicker" in select) || (CSS.supports("selector(:open)") && select.matches(":open"))) return;
  event.preventDefault();
  select.showPicker();
}
