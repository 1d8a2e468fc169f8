let repeated = false;

/** The mark lasts until the event, and the submission that it may cause, have been handled. */
function mark(again: boolean) {
  repeated = again;
  if (again) setTimeout(() => (repeated = false));
}

// A click that a key causes has a detail of 0, and keeps the key's mark.
addEventListener("click", (event) => event.detail > 0 && mark(event.detail > 1), { capture: true });
addEventListener("keydown", (event) => mark(event.repeat && event.key === "Enter"), { capture: true });

/** Whether the event in hand is the second click of a double click, or comes from an Enter that is held down. */
export const isRepeat = () => repeated;
