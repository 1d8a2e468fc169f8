// Unsaved work, in the browser's storage. Every tab that has the flow open shares it.
import { read, write } from "../../ui/draftStorage";
import type { Draft } from "../draft";

export interface Kept {
  /** The version of the files that the base was read from. */
  version: string;
  base: Draft;
  draft: Draft;
}

/** A flow is known by its path, since one port serves different projects on different days. */
const nameOf = (path: string) => `rein.flow ${path}`;

export const keptText = (path: string) => read(nameOf(path));

export function parseKept(text: string | null): Kept | undefined {
  try {
    const kept = JSON.parse(text ?? "") as Partial<Kept>;
    return kept.base?.nodes && kept.draft?.nodes ? (kept as Kept) : undefined;
  } catch {
    return undefined;
  }
}

export const keep = (path: string, text: string | null) => write(nameOf(path), text);
