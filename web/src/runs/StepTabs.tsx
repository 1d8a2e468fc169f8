import { useState } from "react";
import { useLocation } from "wouter";
import { ChangesView } from "../diff/ChangesView";
import { dollars, duration } from "../format";
import { Diff, Markdown, Select, Tabs } from "../ui";
import { runLink } from "./links";
import { CostFacts, describePass, Ending, Gates, GrantFacts } from "./passes";
import { Waits } from "./questions/Waits";
import { aboutChanges } from "./RunChanges";
import { lookOf } from "./status";
import { StepList } from "./StepList";
import { Log, PassText } from "./texts";
import type { Pass, Run, Step, StepDetail } from "./types";

type Tab = "Inside" | "Answer" | "Output" | "Prompt" | "Diff" | "Gates" | "Grant" | "Cost";

function tabsOf({ kind, inside }: Step): Tab[] {
  if (inside) return ["Inside", "Answer", "Diff", "Gates"];
  if (kind === "agent" || kind === "media") return ["Answer", "Output", "Prompt", "Diff", "Gates", "Grant", "Cost"];
  return kind === "run" ? ["Answer", "Output", "Diff", "Gates", "Cost"] : ["Answer", "Diff", "Gates"];
}

function passOptions({ passes, step }: StepDetail) {
  const ended = passes.map((pass) => ({
    seq: pass.seq,
    words: [
      lookOf(pass.outcome).label,
      describePass(pass),
      duration(pass.seconds),
      pass.charged > 0 && dollars(pass.charged),
    ],
  }));
  return [...ended, ...(step.pass ? [{ seq: step.pass, words: ["Running"] }] : [])].map(({ seq, words }, i, all) => ({
    value: String(seq),
    label: [`Pass ${i + 1} of ${all.length}`, ...words].filter(Boolean).join(" · "),
  }));
}

/** What is known of a step, for one of its passes at a time. */
export function StepTabs({ run, detail, wanted }: { run: Run; detail: StepDetail; wanted: number }) {
  const { step, passes, waiting } = detail;
  const [, navigate] = useLocation();
  const [chosenTab, setTab] = useState<Tab>();
  // An agent's own pass says more than the bookkeeping that may follow it.
  const latest = passes.findLast(({ phase }) => !["confirm", "merge", "restore"].includes(phase));
  // A later pass, such as one that only judges again, may have changed nothing.
  const changer =
    chosenTab === "Diff"
      ? passes.findLast((pass) => pass.tree_before && pass.tree_after && pass.tree_before !== pass.tree_after)
      : undefined;
  const seq = passes.find((pass) => pass.seq === wanted)?.seq ?? changer?.seq ?? step.pass ?? latest?.seq;
  const pass = passes.find((pass) => pass.seq === seq);
  const options = passOptions(detail);
  const tabs = tabsOf(step);
  const tab =
    [chosenTab, "Inside", seq && !pass ? "Output" : "Answer"].find((name): name is Tab => tabs.includes(name as Tab)) ??
    "Answer";
  return (
    <>
      {options.length > (step.kind === "approve" ? 0 : 1) && !(tab === "Diff" && step.inside) && (
        <div className="pass-choice">
          <Select
            label="Pass"
            hideLabel
            options={options}
            value={String(seq)}
            onChange={(to) => navigate(runLink(run.id, step.path, Number(to)), { replace: true })}
          />
        </div>
      )}
      <Tabs label="About the step" tabs={tabs} value={tab} onChange={setTab}>
        {tab === "Diff" && step.inside ? (
          <ChangesView {...aboutChanges(run)} step={step.path} since={0} />
        ) : (
          <div className="stack padding">
            {tab === "Answer" && <Waits run={run.id} waits={waiting} />}
            {pass && ["Answer", "Output", "Inside"].includes(tab) && <Ending pass={pass} />}
            {tab === "Inside" && <StepList run={run.id} parent={step.path} />}
            {tab !== "Inside" &&
              (seq ? (
                <PassTab run={run.id} seq={seq} pass={pass} tab={tab} />
              ) : (
                <p className="muted">{step.error ?? "This step has no pass yet."}</p>
              ))}
          </div>
        )}
      </Tabs>
    </>
  );
}

/** pass is absent while it is in flight. */
function PassTab({ run, seq, pass, tab }: { run: string; seq: number; pass?: Pass; tab: Exclude<Tab, "Inside"> }) {
  const source = { run, seq, growing: !pass };
  if (tab === "Output")
    return (
      <PassText {...source} name="log" empty={pass ? "It printed nothing as it ran." : "No output yet."}>
        {(text) => <Log text={text} />}
      </PassText>
    );
  if (tab === "Prompt") return <PassText {...source} name="prompt" empty="No prompt has been sent." />;
  if (!pass) return <p className="muted">This is known when the pass ends.</p>;
  switch (tab) {
    case "Answer":
      return (
        <PassText {...source} name="answer" empty={pass.outcome !== "waiting" && "This pass gave no text."}>
          {pass.provider ? (text) => <Markdown text={text} /> : undefined}
        </PassText>
      );
    case "Diff":
      return (
        <PassText {...source} name="diff" empty="No change of a file is on record for this pass.">
          {(text) => <Diff text={text} />}
        </PassText>
      );
    case "Gates":
      return <Gates pass={pass} />;
    case "Grant":
      return <GrantFacts pass={pass} />;
    case "Cost":
      return <CostFacts pass={pass} />;
  }
}
