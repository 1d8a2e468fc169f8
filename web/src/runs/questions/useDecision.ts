import { useEffect, useState } from "react";
import { ApiError, asError } from "../../api/client";
import { useAction } from "../../api/hooks";
import { toast } from "../../ui";
import { act } from "../actions/parts";
import type { Waiting } from "../types";

/** A click that comes sooner than this after a question appears was meant for something else. */
const readingMs = 600;

export interface Verdict {
  verb: "approve" | "reject";
  choice?: string;
  note?: string;
}

/** Sends a decision on one asking of a question. It is not ready until a person could have read that. */
export function useDecision(run: string, { step, asking }: Waiting, onRecorded?: (verdict: Verdict) => void) {
  const [seen, setSeen] = useState(false);
  useEffect(() => {
    const timer = setTimeout(() => setSeen(true), readingMs);
    return () => clearTimeout(timer);
  }, []);
  const action = useAction(async (verdict: Verdict) => {
    const { verb, ...body } = verdict;
    try {
      await act(run, verb, { step, asking, ...body });
    } catch (error) {
      if (error instanceof ApiError && error.untrusted) throw error;
      // If another decision came first, the question may leave the page, and would take an error shown in it along.
      return toast(`Your decision was not recorded: ${asError(error).message}`, "bad");
    }
    onRecorded?.(verdict);
  });
  return { ...action, ready: seen && !action.busy };
}
