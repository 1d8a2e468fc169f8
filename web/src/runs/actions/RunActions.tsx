import { useState } from "react";
import { Link } from "wouter";
import { useComments } from "../../diff/comments";
import { Ask, Button } from "../../ui";
import { viewLink, type View } from "../links";
import type { Outcome, Run } from "../types";
import { offersOf, type Name } from "./offers";
import { act } from "./parts";
import { Propose } from "./Propose";
import { Resume, RetryJobs } from "./Resume";
import { Revise } from "./Revise";
import { Signal } from "./Signal";
import { Undo } from "./Undo";

/** An open dialog is held here and not by its button, so that it stays when the run moves on. */
export function RunActions({ run, view, outcome }: { run: Run; view: View; outcome?: Outcome }) {
  const [open, setOpen] = useState<Name>();
  const offers = offersOf(run, view, useComments(run.id).written.length, outcome);
  const next = offers.find(({ pressing }) => pressing);
  // A slow answer closes only the dialog that asked for it.
  const props = { run, onClose: () => setOpen((now) => (now === open ? undefined : now)) };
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
          onClose={props.onClose}
        >
          <p>Steps in flight are stopped. Finished steps and changed files are kept.</p>
        </Ask>
      )}
    </div>
  );
}

const focusQuestion = () => requestAnimationFrame(() => document.querySelector<HTMLElement>("article.asking")?.focus());
