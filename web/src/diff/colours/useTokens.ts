import { useEffect, useState } from "react";
import type { HunkData, HunkTokens } from "react-diff-view";
import type { Answer, Question } from "./worker";

const longestColouredLine = 1000;

/** How long lines wait for their colours, before they are drawn without. Drawing them twice doubles their cost. */
const patienceMs = 200;

const asked = new WeakMap<HunkData, Promise<HunkTokens | undefined>>();
const unanswered = new Map<number, (tokens?: HunkTokens) => void>();
let lastId = 0;
let worker: Worker | undefined;

function startWorker(): Worker {
  const started = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  started.onmessage = ({ data: { id, tokens } }: MessageEvent<Answer>) => {
    unanswered.get(id)?.(tokens);
    unanswered.delete(id);
  };
  // It cannot be fetched while the server is away. Those lines stay plain, and the next ones try again.
  started.onerror = () => (worker = undefined);
  return started;
}

function colour(path: string, hunk: HunkData): Promise<HunkTokens | undefined> {
  if (hunk.changes.some(({ content }) => content.length > longestColouredLine)) return Promise.resolve(undefined);
  const question: Question = { id: ++lastId, path, hunk };
  (worker ??= startWorker()).postMessage(question);
  return new Promise((resolve) => unanswered.set(question.id, resolve));
}

/** The colours of some lines, once they are wanted: undefined while they are awaited, and null if they have none yet. */
export function useTokens(path: string, hunk: HunkData, wanted: boolean): HunkTokens | null | undefined {
  const [found, setFound] = useState<{ of: HunkData; tokens: HunkTokens | null }>();
  useEffect(() => {
    if (!wanted) return;
    let current = true;
    const take = (tokens?: HunkTokens) => {
      clearTimeout(timer);
      if (current) setFound({ of: hunk, tokens: tokens ?? null });
    };
    const timer = setTimeout(take, patienceMs);
    const answer = asked.get(hunk) ?? colour(path, hunk);
    asked.set(hunk, answer);
    void answer.then(take);
    return () => void (current = false);
  }, [path, hunk, wanted]);
  return found?.of === hunk ? found.tokens : undefined;
}
