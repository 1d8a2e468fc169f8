import { useEffect, useEffectEvent, useState } from "react";
import { ApiError, asError, post } from "../api/client";
import { useAction } from "../api/hooks";
import { useStore } from "../store";
import type { Preview } from "./api";
import { leftOut } from "./draft";
import type { Session } from "./session/session";
import { isDirty, requestOf, written } from "./session/state";

/** How long typing must pause before the flow is checked. */
const checkDelay = 200;

export type FlowFile = ReturnType<typeof useFile>;

/** Ties a draft to its files: whether it differs from them, what the checker says of it, and saving it. */
export function useFile(session: Session) {
  const state = useStore(session.store);
  const { disk, format, history, unmerged } = state;
  const dirty = isDirty(state);
  const spelt = dirty ? written(format, history.present).spelt : undefined;
  const [checked, setChecked] = useState<{ preview: Preview; error?: Error }>({ preview: disk });
  const [comparing, setComparing] = useState(false);
  useEffect(() => session.follow(), [session]);

  const check = useEffectEvent((signal: AbortSignal) =>
    post<Preview>(`${session.route}/preview`, requestOf(state), signal).then(
      (preview) => signal.aborted || setChecked({ preview }),
      (thrown) => {
        if (thrown instanceof ApiError && thrown.status === 409) session.refresh();
        else if (!signal.aborted) setChecked(({ preview }) => ({ preview, error: asError(thrown) }));
      },
    ),
  );
  const reachable = !state.trouble;
  useEffect(() => {
    if (spelt === undefined || !reachable) return;
    const controller = new AbortController();
    const timer = setTimeout(() => void check(controller.signal), checkDelay);
    return () => {
      clearTimeout(timer);
      controller.abort();
    };
  }, [spelt, disk.version, reachable]);

  // Why a save failed is shown until the next edit, or until the server is lost or found again.
  const attempt = `${reachable} ${spelt}`;
  const [lastTried, setLastTried] = useState<string>();
  if (lastTried !== undefined && lastTried !== attempt) setLastTried(undefined);
  // What follows a save is given the version that the canvas then shows.
  const save = useAction(async (then?: (version: string) => void) => {
    setLastTried(attempt);
    const after = await session.save((now) => now.format.editing !== undefined && (!then || isDirty(now)));
    setComparing(after.unmerged?.editable === true);
    if (after.unmerged) return;
    setChecked({ preview: after.disk });
    then?.(after.disk.version);
  });

  return {
    disk,
    dirty,
    leftOut: leftOut(format, history.present),
    preview: dirty ? checked.preview : disk,
    save,
    error: state.trouble ?? (lastTried === attempt ? save.error : undefined) ?? (dirty ? checked.error : undefined),
    troubled: !reachable,
    unmerged,
    comparing,
    setComparing,
  };
}
