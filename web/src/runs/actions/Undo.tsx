import { url } from "../../api/client";
import { useQuery } from "../../api/hooks";
import type { Answer } from "../../api/types";
import { plural } from "../../format";
import { Ask, Loaded, toast } from "../../ui";
import { act, FileNames, type ActionProps } from "./parts";

type Undone = Answer<"/api/runs/{run}/undo">;

export function Undo({ run, onClose }: ActionProps) {
  const plan = useQuery<Undone>(url`/api/runs/${run.id}/undo`);
  const undo = async () => {
    const { files, left } = await act<Undone>(run.id, "undo");
    const done = `Took the run's changes out of ${plural(files.length, "file")}.`;
    if (left.length === 0) toast(done);
    else toast(`${done} They are still in: ${left.slice(0, 10).join(", ")}${left.length > 10 ? "…" : ""}`, "bad");
  };
  return (
    <Ask
      title="Undo this run?"
      confirm="Undo the changes"
      variant="danger"
      ready={Boolean(plan.data?.files.length)}
      perform={undo}
      onClose={onClose}
    >
      <Loaded query={plan}>
        {({ files, left, notes, workdir }) => (
          <>
            <p className="verbatim">
              {files.length > 0 ? "This takes the run's changes out of " : "There is nothing that can be taken out of "}
              <code>{workdir}</code>. Your own edits stay, and no model is called.
            </p>
            <FileNames title="These lose the run's changes" names={files} />
            <FileNames title="These keep them, since the same lines have changed again" names={left} />
            {files.length > 0 && (
              <p className="verbatim">
                What they hold now is first copied to <code>{run.dir}/undone</code>.
              </p>
            )}
            {notes.map((note) => (
              <p key={note} className="muted">
                Note: {note}.
              </p>
            ))}
          </>
        )}
      </Loaded>
    </Ask>
  );
}
