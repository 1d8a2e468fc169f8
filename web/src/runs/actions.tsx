import { Play, Radio, RotateCcw, CircleStop, type LucideIcon } from "lucide-react";
import { useState, type ReactNode } from "react";
import { url } from "../api/client";
import { postChange } from "../api/events";
import { useAction } from "../api/hooks";
import { dollars } from "../format";
import { Button, Checkbox, Dialog, ErrorNotice, TextArea, TextField } from "../ui";
import { hasEnded } from "./status";
import type { Run } from "./types";

export const act = (run: string, verb: string, body?: object) => postChange<void>(url`/api/runs/${run}/${verb}`, body);

interface AskProps {
  name: string;
  icon: LucideIcon;
  variant?: "primary" | "danger";
  title: string;
  confirm: string;
  perform: () => Promise<void>;
  children: ReactNode;
}

/** A button that asks in a dialog before it acts. */
function Ask({ name, ...props }: AskProps) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button icon={props.icon} variant={props.variant} onClick={() => setOpen(true)}>
        {name}
      </Button>
      {open && <Question {...props} close={() => setOpen(false)} />}
    </>
  );
}

function Question({
  title,
  confirm,
  variant = "primary",
  perform,
  close,
  children,
}: Omit<AskProps, "name"> & { close: () => void }) {
  const action = useAction(() => perform().then(close));
  const actions = (
    <>
      <Button onClick={close}>Not now</Button>
      <Button type="submit" variant={variant} busy={action.busy}>
        {confirm}
      </Button>
    </>
  );
  return (
    <Dialog title={title} onClose={close} onSubmit={() => action.run()} actions={actions}>
      {children}
      <ErrorNotice error={action.error} />
    </Dialog>
  );
}

export function RunActions({ run }: { run: Run }) {
  const unended = !hasEnded(run);
  // Past its limit of send-backs, a resume grants one more round. Any other question needs its answer.
  const onlyAsking =
    run.status === "parked" && run.waiting.every((wait) => wait.for === "approval" || wait.for === "event");
  return (
    <div className="row">
      {unended && run.events.length > 0 && <Signal run={run} />}
      {unended && (
        <Ask
          name="Cancel"
          icon={CircleStop}
          variant="danger"
          title="Cancel this run?"
          confirm="Cancel the run"
          perform={() => act(run.id, "cancel")}
        >
          <p>Steps in flight are stopped. Finished steps and changed files are kept.</p>
        </Ask>
      )}
      {run.status !== "running" && (run.jobs?.failed ?? 0) > 0 && <Resume run={run} failed />}
      {run.status !== "running" && run.status !== "ok" && !onlyAsking && <Resume run={run} />}
    </div>
  );
}

function wordsOfResume(from?: string, failed?: boolean) {
  if (from) {
    const effect =
      "Files are put back as they were before this step. Then it, and all that follows it, is run and paid for again.";
    return { name: "Redo from here", icon: RotateCcw, title: `Redo from ${from}`, confirm: "Redo", effect };
  }
  if (failed) {
    const effect = "Finished jobs are kept, and are not paid for again. The steps after the jobs run again.";
    return { name: "Retry failed jobs", icon: RotateCcw, title: "Try the failed jobs again", confirm: "Retry", effect };
  }
  const effect = "Finished steps are kept, and are not paid for again.";
  return {
    name: "Resume",
    icon: Play,
    title: "Resume this run",
    confirm: "Resume",
    variant: "primary" as const,
    effect,
  };
}

/** Carries a stopped run on: from where it stopped, from an earlier step, or with its failed jobs. */
export function Resume({ run, from, failed }: { run: Run; from?: string; failed?: boolean }) {
  const [cap, setCap] = useState("");
  const [reload, setReload] = useState(false);
  const { effect, ...words } = wordsOfResume(from, failed);
  return (
    <Ask {...words} perform={() => act(run.id, "resume", { from, failed, reload, max_cost: cap || undefined })}>
      <p>{effect}</p>
      <TextField
        label="New cap in dollars"
        hint={`${dollars(run.spend.usd)} of ${dollars(run.max_cost)} is spent. The cap is for the whole run.`}
        type="number"
        min="0.0001"
        step="any"
        required={run.status === "over_budget"}
        value={cap}
        onChange={setCap}
      />
      <Checkbox
        label="Use the flow as it is now"
        hint="Otherwise the run keeps the copy that it started with."
        value={reload}
        onChange={setReload}
      />
    </Ask>
  );
}

function Signal({ run }: { run: Run }) {
  const [typed, setTyped] = useState<string>();
  const [data, setData] = useState("");
  const event = typed ?? run.waiting.find((wait) => wait.event)?.event ?? run.events[0] ?? "";
  const send = async () => {
    await act(run.id, "signal", { event, data });
    setTyped(undefined);
    setData("");
  };
  return (
    <Ask name="Signal" icon={Radio} title="Send a signal" confirm="Send" perform={send}>
      <TextField
        label="Event"
        hint={`This flow waits for: ${run.events.join(", ")}`}
        required
        value={event}
        onChange={setTyped}
      />
      <TextArea label="Data" hint="Becomes the text of the steps that wait for it." value={data} onChange={setData} />
    </Ask>
  );
}
