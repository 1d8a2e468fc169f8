import { Button, ErrorNotice } from "../ui";
import type { FlowFile } from "./useFile";

/** What keeps the canvas and the files apart. It is below the canvas, so that nothing there moves when it appears. */
export function FileNotices({ file: { unmerged, error, setComparing } }: { file: FlowFile }) {
  return (
    <>
      <ErrorNotice error={error} />
      {unmerged && (
        <div role="alert" className="notice tone-warn row wrap">
          <span className="grow">
            {unmerged.editable
              ? "This flow has changed on disk, in places that you have changed too. Both versions are kept."
              : "The flow on disk cannot be edited now. Your changes are kept here until it is mended in a text editor."}
          </span>
          {unmerged.editable && <Button onClick={() => setComparing(true)}>Compare</Button>}
        </div>
      )}
    </>
  );
}
