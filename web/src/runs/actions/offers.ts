import {
  CircleStop,
  FileDiff,
  GitPullRequest,
  Hand,
  MessageSquare,
  Play,
  Radio,
  RotateCcw,
  Undo2,
  type LucideIcon,
} from "lucide-react";
import { plural } from "../../format";
import type { View } from "../links";
import { asks, hasEnded, hasLapsed } from "../status";
import type { Outcome, Run } from "../types";

export type Name = "answer" | "resume" | "signal" | "retry" | "review" | "revise" | "propose" | "undo" | "cancel";

interface Offer {
  name: Name;
  label: string;
  icon: LucideIcon;
  /** It could be the one thing to do next. */
  pressing?: boolean;
  view?: View;
}

/** All that can be done to a run as it stands, the most pressing first. */
export function offersOf(run: Run, view: View, comments: number, outcome?: Outcome): Offer[] {
  const stopped = run.status !== "running";
  // Past its limit of send-backs, a resume grants one more round. Any other question needs its answer.
  const onlyWaits =
    run.status === "parked" &&
    run.waiting.length > 0 &&
    !hasLapsed(run) &&
    run.waiting.every((wait) => wait.for === "approval" || wait.for === "event");
  const changed = Boolean(outcome?.files.length);
  const pulls = run.pull_requests ?? [];
  const revise = stopped && run.can.revise;
  const offers: (Offer | false)[] = [
    revise &&
      comments > 0 && {
        name: "revise",
        label: `Send ${plural(comments, "comment")}`,
        icon: MessageSquare,
        pressing: true,
      },
    asks(run) && { name: "answer", label: "Answer", icon: Hand, pressing: true, view: "Outcome" },
    stopped &&
      run.status !== "ok" &&
      !onlyWaits &&
      run.cause !== "no job done" && { name: "resume", label: "Resume", icon: Play, pressing: true },
    !hasEnded(run) && run.events.length > 0 && { name: "signal", label: "Signal", icon: Radio, pressing: stopped },
    stopped && run.can.retry_jobs && { name: "retry", label: "Retry failed jobs", icon: RotateCcw, pressing: true },
    run.status === "ok" &&
      changed &&
      !run.can.retry_jobs &&
      view !== "Changes" && {
        name: "review",
        label: "Review the changes",
        icon: FileDiff,
        pressing: true,
        view: "Changes",
      },
    stopped &&
      run.can.propose &&
      changed &&
      (pulls.length === 0 || pulls.some(({ state }) => state === "open")) && {
        name: "propose",
        label: pulls.length > 0 ? "Follow the pull request" : "Open a pull request",
        icon: GitPullRequest,
        pressing: pulls.length === 0,
      },
    revise && comments === 0 && { name: "revise", label: "Revise", icon: MessageSquare },
    stopped && run.can.undo && { name: "undo", label: "Undo", icon: Undo2 },
    !hasEnded(run) && { name: "cancel", label: "Cancel", icon: CircleStop },
  ];
  return offers.filter((offer) => offer !== false);
}
