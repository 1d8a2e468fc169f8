import { useState } from "react";
import { revealed } from "../../format";
import { Diff, Notice, Section } from "../../ui";
import { Prose } from "../texts";
import type { Waiting } from "../types";
import { Decision } from "./Decision";

const contentOf = ({ question, show, diff, choices, rejection }: Waiting) =>
  JSON.stringify([question, show, diff, choices, rejection]);

/**
 * A question, as it was when it came on the page. If it is asked again in other words or about other files, a person
 * has to ask for the new one, so that nothing is decided unseen.
 */
export function Question({ run, wait, gone }: { run: string; wait: Waiting; gone: boolean }) {
  const [shown, setShown] = useState(wait);
  return (
    <div className="stack">
      <h2 className="verbatim">{revealed(shown.question)}</h2>
      {shown.notice && <Notice tone="warn">{shown.notice}</Notice>}
      {shown.show.size > 0 && (
        <div className="shown" role="group" aria-label="What it shows" tabIndex={0}>
          <Prose key={shown.asking} excerpt={shown.show} markdown={shown.prose} />
        </div>
      )}
      {shown.diff && (
        <Section title="Changes so far">
          <Diff text={shown.diff} />
        </Section>
      )}
      <Decision
        key={shown.asking}
        {...{ run, shown, gone }}
        latest={wait}
        changed={contentOf(wait) !== contentOf(shown)}
        onShowLatest={() => setShown(wait)}
      />
    </div>
  );
}
