import { useEffect } from "react";
import { useQuery, type Query } from "./hooks";

export const pollMs = 1500;

/** A live query of files, which anyone may change without the server hearing of it. A null path pauses it. */
export function useFiles<T>(path: string | null): Query<T> {
  const query = useQuery<T>(path, { live: true, keep: true });
  const { reload } = query;
  const paused = path === null;
  useEffect(() => {
    if (paused) return;
    const timer = setInterval(() => document.hidden || reload(), pollMs);
    return () => clearInterval(timer);
  }, [reload, paused]);
  return query;
}
