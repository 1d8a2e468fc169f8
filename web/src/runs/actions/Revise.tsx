import { Trash2 } from "lucide-react";
import { useState } from "react";
import { url } from "../../api/client";
import { useOnward, useQuery } from "../../api/hooks";
import { keyOf, placeOf, useComments, type Comment } from "../../diff/comments";
import { plural } from "../../format";
import { Ask, Button, ErrorNotice, Select, TextArea, useForm } from "../../ui";
import { viewLink } from "../links";
import type { JobList, NamedJob } from "../types";
import { act, NewCap, type ActionProps } from "./parts";

/** The one job that all the comments are about, if there is one. The others then need not be paid for again. */
function jobOf(comments: Comment[], jobs: NamedJob[]): string {
  const owners = comments.flatMap(({ step, path }) => {
    const writtenIn = jobs.filter((job) => job.path === step);
    return writtenIn.length > 0 ? writtenIn : jobs.filter((job) => job.files?.includes(path));
  });
  return new Set(owners).size === 1 ? (owners[0]?.path ?? "") : "";
}

interface Form {
  note: string;
  cap: string;
  job?: string;
}

export function Revise({ run, onClose }: ActionProps) {
  const listed = useQuery<JobList>(run.jobs ? url`/api/runs/${run.id}/jobs?files` : null);
  const jobs = listed.data?.jobs;
  const onward = useOnward();
  const form = useForm<Form>(`revise ${run.id}`, { note: "", cap: "" });
  const { written, remove, forget } = useComments(run.id);
  const [revisions, setRevisions] = useState(run.revisions.length);
  const { note, cap, job = jobOf(written, jobs ?? []) } = form.value;
  const send = async () => {
    const comments = written.map(({ path, line, removed, code, text }) => ({ path, line, removed, code, text }));
    // If somebody else has revised the run meanwhile, this is refused once, and may then be sent knowingly.
    setRevisions(run.revisions.length);
    await act(run.id, "revise", { note, comments, job, revisions, max_cost: cap || undefined });
    form.accept();
    forget(written);
    onward(viewLink(run.id, "Changes", { since: revisions + 1 }));
  };
  const options = [
    { value: "", label: "Every job that is done" },
    ...(jobs ?? []).map(({ path, name }) => ({ value: path, label: name })),
  ];
  return (
    <Ask
      title="Ask for changes"
      confirm="Send back"
      draft={form}
      ready={!run.jobs || jobs !== undefined}
      perform={send}
      onClose={onClose}
    >
      <p>
        The agents do the work further, through its gates and review again.{" "}
        {run.branch ? "That adds a commit to its branch" : "That changes files in your work folder"}
        {run.pull_requests?.length ? ", which is pushed to its pull request." : "."}
      </p>
      <TextArea label="What should change" required={written.length === 0} {...form.field("note")} />
      {written.length > 0 && (
        <ul className="comment-list" aria-label={plural(written.length, "comment")}>
          {written.map((comment) => (
            <li key={keyOf(comment)} className="row">
              <div className="grow verbatim">
                <code className="muted">{placeOf(comment)}</code>
                <p>{comment.text}</p>
              </div>
              <Button
                variant="quiet"
                icon={Trash2}
                label={`Delete the comment on ${placeOf(comment)}`}
                onClick={() => remove(comment)}
              />
            </li>
          ))}
        </ul>
      )}
      {run.jobs && <Select label="Send it to" options={options} {...form.field("job")} value={job} />}
      <ErrorNotice error={listed.error} />
      <NewCap run={run} {...form.field("cap")} />
    </Ask>
  );
}
