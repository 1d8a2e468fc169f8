import { Link } from "wouter";
import { moment } from "../../format";
import { Notice } from "../../ui";
import { runLink, StepLink } from "../links";
import { withoutItem } from "../names";
import type { Waiting } from "../types";
import { noteKey, UnsentNotes } from "./notes";
import { Question } from "./Question";
import { useSteady } from "./useSteady";

/** A run's questions, and then whatever else its steps wait for. With `notes`, also the notes that have no question. */
export function Waits({ run, waits, notes }: { run: string; waits: Waiting[]; notes?: boolean }) {
  const { slots } = useSteady(
    waits.filter(({ decide }) => decide),
    ({ step }) => noteKey(run, step),
  );
  return (
    <>
      {slots.map(({ key, item: wait, gone }) => (
        <article key={key} className={`card padded ${gone ? "" : "asking"}`} aria-label={wait.step} tabIndex={-1}>
          <p className="muted small verbatim">
            {wait.item_name && <strong>{wait.item_name} · </strong>}
            <Link href={runLink(run, wait.step)}>{wait.item_name ? withoutItem(wait.step) : wait.step}</Link> asks
          </p>
          <Question {...{ run, wait, gone }} />
        </article>
      ))}
      {waits.map((wait) => wait.decide || <Pause key={wait.step} run={run} wait={wait} />)}
      {notes && <UnsentNotes run={run} onPage={slots.map(({ key }) => key)} />}
    </>
  );
}

function Pause({ run, wait }: { run: string; wait: Waiting }) {
  return (
    <Notice tone="warn">
      <StepLink run={run} step={wait.step} /> {wait.lapsed ? "waited" : "waits"}{" "}
      {wait.event ? (
        <>
          for the signal <code>{wait.event}</code>
        </>
      ) : (
        `(${wait.for})`
      )}
      {wait.until && ` until ${moment(wait.until)}`}. {!wait.event && wait.question}
      {wait.lapsed && "Its time has run out. Resume the run, which goes on as after a failure of this step."}
    </Notice>
  );
}
