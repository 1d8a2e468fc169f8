import { Play } from "lucide-react";
import { useContext } from "react";
import { postChange } from "../api/events";
import { useAction } from "../api/hooks";
import { ProjectDir } from "../api/project";
import { moment } from "../format";
import { RunLine } from "../runs/RunLine";
import { Badge, Button, ErrorNotice, Facts, Notice, toast } from "../ui";
import type { Launch } from "./LaunchDialog";
import type { Job } from "./types";

export function JobCard({ job, onLaunch }: { job: Job; onLaunch: (verb: Launch["verb"]) => void }) {
  const project = useContext(ProjectDir);
  const disable = useAction(async () => {
    await postChange("/api/schedule/disable", { job: job.id });
    toast(`Disabled ${job.id}. A run that has begun goes on.`);
  });
  const [next] = job.next;
  return (
    <article className="timed-job card padded stack" aria-label={job.id}>
      <header className="row wrap">
        <h2>{job.id}</h2>
        <Badge tone={job.enabled ? "good" : "neutral"}>{job.enabled ? "Enabled" : "Disabled"}</Badge>
        <div className="row">
          <Button onClick={() => (job.enabled ? disable.run() : onLaunch("enable"))}>
            {job.enabled ? "Disable" : "Enable"}
          </Button>
          <Button icon={Play} onClick={() => onLaunch("run")}>
            Run now
          </Button>
        </div>
      </header>
      <Facts
        of={{
          Next: next && !job.error && moment(next) + (job.enabled ? "" : ", if it is enabled"),
          "Last run": job.last_run ? (
            <RunLine run={job.last_run}>{moment(job.last_run.started)}</RunLine>
          ) : (
            "None on record"
          ),
          Times: <code>{job.times.join("; ")}</code>,
          Agent: job.agent,
          Message: job.message,
          Folder: job.dir !== project && job.dir,
        }}
      />
      {job.error && <Notice tone="bad">{job.error}</Notice>}
      {job.last_skip && (
        <Notice tone={job.last_skip.skipped === "not_due" ? "neutral" : "warn"}>
          <p className="verbatim">
            Skipped on {moment(job.last_skip.at)}: {job.last_skip.detail}
          </p>
        </Notice>
      )}
      <ErrorNotice error={disable.error} />
    </article>
  );
}
