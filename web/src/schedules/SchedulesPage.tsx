import "./schedules.css";
import { CalendarClock } from "lucide-react";
import { useState } from "react";
import { useFiles } from "../api/files";
import { dollars } from "../format";
import { Code, Empty, ErrorNotice, Loaded, Page } from "../ui";
import { JobCard } from "./JobCard";
import { LaunchDialog, type Launch } from "./LaunchDialog";
import type { Schedule } from "./types";

export function SchedulesPage() {
  const query = useFiles<Schedule>("/api/schedule");
  const [launch, setLaunch] = useState<Launch>();
  return (
    <Page title="Schedules">
      <Loaded query={query}>
        {(schedule) => (
          <>
            {schedule.jobs.length === 0 ? <NoJobs /> : <Today schedule={schedule} />}
            {/* The server's order changes when a job is first enabled, and the cards must stay where they are. */}
            {schedule.jobs
              .toSorted((a, b) => a.id.localeCompare(b.id))
              .map((job) => (
                <JobCard key={job.id} job={job} onLaunch={(verb) => setLaunch({ job, verb })} />
              ))}
            <ErrorNotice error={query.error} />
            {launch && <LaunchDialog {...launch} schedule={schedule} onClose={() => setLaunch(undefined)} />}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Today({ schedule: { spent_today, held, daily_cap } }: { schedule: Schedule }) {
  return (
    <p className="muted">
      Today these jobs have spent {dollars(spent_today)} of a daily cap of {dollars(daily_cap)}
      {held > 0 && `, and runs in flight hold ${dollars(held)}`}.
    </p>
  );
}

function NoJobs() {
  return (
    <div className="card">
      <Empty icon={CalendarClock} title="There are no timed jobs yet">
        <div className="stack">
          <p>Give a flow a cron line, or scaffold a recipe that has jobs. It appears here, for you to enable.</p>
          <Code text="cron: 30 2 * * *" />
        </div>
      </Empty>
    </div>
  );
}
