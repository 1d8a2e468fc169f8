import { useEffect, useMemo, useState } from "react";
import { ApiError, asError, post, put, url } from "../api/client";
import { useAction } from "../api/hooks";
import type { Edit, Opened, Preview } from "./api";
import type { Editor } from "./useEditor";

/** How long typing must pause before the flow is checked. */
const checkDelay = 200;

/** Leaves out the prompts that are as they were, so that a change to one of them on disk is no conflict. */
function requestOf(edit: Edit, disk: Opened) {
  const files = Object.entries(edit.files ?? {}).filter(([name, text]) => disk.files?.[name] !== text);
  return { ...edit, files: Object.fromEntries(files), digests: disk.digests };
}

/** Ties a draft to its files: whether it differs from them, what the checker says of it, and saving it. */
export function useFile(opened: Opened, { format: { editing }, draft }: Editor) {
  const edit = useMemo(() => editing?.write(draft), [editing, draft]);
  const spelt = useMemo(() => JSON.stringify(edit), [edit]);
  const [saved, setSaved] = useState({ disk: opened, spelt });
  const [checked, setChecked] = useState<{ preview: Preview; error?: Error }>({ preview: opened });
  const dirty = spelt !== saved.spelt;
  const path = url`/api/flows/${opened.name}`;

  useEffect(() => {
    if (!edit || !dirty) return;
    const controller = new AbortController();
    const { signal } = controller;
    const check = () =>
      post<Preview>(`${path}/preview`, requestOf(edit, saved.disk), signal).then(
        (preview) => signal.aborted || setChecked({ preview }),
        (thrown) => signal.aborted || setChecked(({ preview }) => ({ preview, error: asError(thrown) })),
      );
    const timer = setTimeout(() => void check(), checkDelay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [edit, dirty, path, saved]);

  const [lastTried, setLastTried] = useState<string>();
  const save = useAction(async (then?: () => void) => {
    if (!edit) return;
    setLastTried(spelt);
    const written = await put<Opened>(path, requestOf(edit, saved.disk));
    // A prompt that someone else has changed is still known by what it was, so that it is neither resent nor overwritten.
    const stale = Object.keys(edit.files ?? {}).filter((name) => written.files?.[name] !== edit.files?.[name]);
    const digests = {
      ...written.digests,
      ...Object.fromEntries(stale.map((name) => [name, saved.disk.digests?.[name] ?? ""])),
    };
    setSaved({ disk: { ...written, files: edit.files, digests }, spelt });
    setChecked({ preview: written });
    then?.();
  });

  const error = (lastTried === spelt ? save.error : undefined) ?? (dirty ? checked.error : undefined);
  const conflict = error instanceof ApiError && error.status === 409;
  return { dirty, preview: dirty ? checked.preview : saved.disk, save, error, conflict };
}
