// Colours lines away from the page's own thread, since a grammar may take any time over them.
import type { HunkData, HunkTokens } from "react-diff-view";
import { loadLanguage } from "./grammars";
import { tokensOf } from "./tokens";

export interface Question {
  id: number;
  path: string;
  hunk: HunkData;
}

export interface Answer {
  id: number;
  tokens?: HunkTokens;
}

addEventListener("message", ({ data: { id, path, hunk } }: MessageEvent<Question>) => {
  void loadLanguage(path)
    .then((language) => tokensOf(hunk, language))
    .catch(() => undefined)
    .then((tokens) => postMessage({ id, tokens } satisfies Answer));
});
