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
import { useState } from "react";
import { Link } from "wouter";
import { useComments } from "../../diff/comments";
import { plural } from "../../format";
import { Button } from "../../ui";
import { viewLink, type View } from "../links";
import { asks, hasEnded, hasLapsed } from "../status";
import type { Outcome, Run } from "../types";
import { act, Ask } from "./Ask";
import { Propose } from "./Propose";
import { Resume, RetryJobs } from "./Resume";
import { Revise } from "./Revise";
import { Signal } from "./Signal";
import { Undo } from "./Undo";

type Name = "answer" | "resume" | "signal" | "retry" | "review" | "revise" | "propose" | "undo" | "cancel";

interface Offer {
  name: Name;
  label: string;
  icon: LucideIcon;
  /** It could be the one thing to do next. */
  pressing?: boolean;
  view?: View;
}

/** All that can be done to a run as it stands, the most pressing first. */
function offersOf(run: Run, view: View, comments: number, outcome?: Outcome): Offer[] {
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

/** An open dialog is held here and not by its button, so that it stays when the run moves on. */
export function RunActions({ run, view, outcome }: { run: Run; view: View; outcome?: Outcome }) {
  const [open, setOpen] = useState<Name>();
  const offers = offersOf(run, view, useComments(run.id).written.length, outcome);
  const next = offers.find(({ pressing }) => pressing);
  // A slow answer closes only the dialog that asked for it.
  const props = { run, close: () => setOpen((now) => (now === open ? undefined : now)) };
  return (
    <div className="run-actions row" role="group" aria-label="Actions">
      {offers.map(({ name, label, icon: Icon, view }) => {
        const variant = name === next?.name ? "primary" : name === "cancel" ? "danger" : "plain";
        return view ? (
          <Link
            key={name}
            className={`button ${variant}`}
            href={viewLink(run.id, view)}
            onClick={name === "answer" ? focusQuestion : undefined}
          >
            <Icon />
            {label}
          </Link>
        ) : (
          <Button key={name} icon={Icon} variant={variant} onClick={() => setOpen(name)}>
            {label}
          </Button>
        );
      })}
      {open === "resume" && <Resume {...props} />}
      {open === "retry" && <RetryJobs {...props} />}
      {open === "signal" && <Signal {...props} />}
      {open === "revise" && <Revise {...props} />}
      {open === "propose" && <Propose {...props} doubts={outcome?.doubts} />}
      {open === "undo" && <Undo {...props} />}
      {open === "cancel" && (
        <Ask
          title="Cancel this run?"
          confirm="Cancel the run"
          variant="danger"
          perform={() => act(run.id, "cancel")}
          close={props.close}
        >
          <p>Steps in flight are stopped. Finished steps and changed files are kept.</p>
        </Ask>
      )}
    </div>
  );
}

const focusQuestion = () => requestAnimationFrame(() => document.querySelector<HTMLElement>("article.asking")?.focus());
