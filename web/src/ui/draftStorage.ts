// Where drafts are kept: in the browser's storage, which outlasts a reload and which every tab reads.
import { toast } from "./toast";

const listeners = new Set<() => void>();
const announce = () => listeners.forEach((listener) => listener());

/** What the storage refused, because it is full or forbidden. It lasts as long as the tab. */
const unstored = new Map<string, string>();

addEventListener("storage", announce);
addEventListener("beforeunload", (event) => unstored.size > 0 && event.preventDefault());

export function subscribe(listener: () => void): () => void {
  listeners.add(listener);
  return () => listeners.delete(listener);
}

export function read(name: string): string | null {
  try {
    return unstored.get(name) ?? localStorage.getItem(name);
  } catch {
    return null;
  }
}

export function names(): string[] {
  try {
    return [...new Set([...Object.keys(localStorage), ...unstored.keys()])];
  } catch {
    return [...unstored.keys()];
  }
}

/** Keeps a text, or forgets it if it is null. */
export function write(name: string, text: string | null) {
  const warned = unstored.delete(name);
  try {
    if (text === null) localStorage.removeItem(name);
    else localStorage.setItem(name, text);
  } catch {
    if (text !== null) {
      unstored.set(name, text);
      if (!warned) toast("The browser cannot store what you are typing, so a reload would lose it.", "bad");
    }
  }
  announce();
}
