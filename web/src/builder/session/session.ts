// Keeps an open flow in step with its files and with the browser's storage.
import { ApiError, asError, get, put, url } from "../../api/client";
import { pollMs } from "../../api/files";
import { createStore } from "../../store";
import { toast } from "../../ui";
import { subscribe } from "../../ui/draftStorage";
import type { Opened, Options } from "../api";
import { same } from "../json";
import type { Clash } from "../merge/drafts";
import type { Side } from "../merge/values";
import { edit, type History } from "./history";
import { keep, keptText, parseKept } from "./kept";
import { adopting, asSaved, isUnsaved, merging, opening, requestOf, type State } from "./state";

/** How often a save starts again, if the files change between its look at them and its write. */
const mostTries = 3;

export type Session = ReturnType<typeof openSession>;

export function openSession(opened: Opened, options: Options) {
  const route = url`/api/flows/${opened.name}`;
  const store = createStore(opening(opened, options));
  /** What this tab last wrote to the storage or took from it. */
  let known: string | null = null;

  const commit = (state: State) => {
    store.set(state);
    if (!state.format.editing) return;
    const { version, base, history } = state;
    const text = isUnsaved(state) ? JSON.stringify({ version, base, draft: history.present }) : null;
    if (text !== known) keep(state.disk.path, (known = text));
  };

  const takeUpKept = () => {
    const state = store.get();
    const text = keptText(state.disk.path);
    const kept = text !== known && state.format.editing && parseKept(text);
    if (!kept) return;
    known = text;
    store.set(adopting(state, kept));
  };

  /** Another tab has saved or discarded the work that the two shared. */
  const endedElsewhere = () => known !== null && keptText(store.get().disk.path) === null;

  const takeIn = (disk: Opened) => {
    let state = store.get();
    if (endedElsewhere()) {
      known = null;
      state = { ...state, history: edit(state.history, state.base) };
    }
    const [next] = merging(state, disk, options);
    if (next.version === state.version) store.set(next);
    else commit(next);
    takeUpKept();
    if (next.version !== state.version) toast("This flow has changed on disk, and the canvas has followed.", "accent");
  };

  const look = async () => {
    const { version } = await get<{ version: string }>(`${route}/version`);
    const before = store.get();
    const seen = before.unmerged
      ? version === before.unmerged.version
      : version === before.version && version === before.disk.version;
    if (!seen || before.unmerged || endedElsewhere()) {
      const disk = seen ? (before.unmerged ?? before.disk) : await get<Opened>(route);
      // Another tab may have handed over a newer base meanwhile.
      if (store.get().version === before.version) takeIn(disk);
    }
    if (store.get().trouble) store.set({ ...store.get(), trouble: undefined });
  };

  const write = async () => {
    const sent = store.get();
    const disk = await put<Opened>(route, requestOf(sent));
    const state = store.get();
    if (!same(state.base, sent.base)) return;
    const base = asSaved(sent.format, sent.history.present);
    // A prompt that the draft left alone may have changed meanwhile, and the next look must find that.
    const files = Object.entries(disk.files ?? {});
    const version = files.every(([name, text]) => base.files[name] === text) ? disk.version : "";
    commit({ ...state, disk, base, version, history: { ...state.history, run: undefined } });
  };

  // A look that overlapped a save would take the older files for a change.
  let queue: Promise<unknown> = Promise.resolve();
  const inTurn = <T>(work: () => Promise<T>) => {
    const done = queue.then(work);
    queue = done.catch(() => undefined);
    return done;
  };

  let looking = false;
  const refresh = () => {
    if (looking || document.hidden) return;
    looking = true;
    inTurn(look)
      .catch((thrown) => store.set({ ...store.get(), trouble: asError(thrown) }))
      .finally(() => (looking = false));
  };

  takeUpKept();
  store.set(merging(store.get(), opened, options)[0]);

  return {
    store,
    route,
    refresh,

    /** Follows the files and the other tabs, until the returned function is called. */
    follow() {
      const timer = setInterval(refresh, pollMs);
      const unsubscribe = subscribe(() => (endedElsewhere() ? refresh() : takeUpKept()));
      addEventListener("focus", refresh);
      return () => {
        clearInterval(timer);
        unsubscribe();
        removeEventListener("focus", refresh);
      };
    },

    travel(move: (history: History) => History) {
      const state = store.get();
      const history = move(state.history);
      if (history.present !== state.history.present) commit({ ...state, history });
      else if (history !== state.history) store.set({ ...state, history });
    },

    /** Merges what has changed on disk and, if that leaves no clash and it is wanted, saves. */
    save: (wanted: (state: State) => boolean) =>
      inTurn(async () => {
        for (let tries = 1; ; tries++) {
          await look();
          if (store.get().unmerged || !wanted(store.get())) return store.get();
          try {
            await write();
            return store.get();
          } catch (thrown) {
            if (!(thrown instanceof ApiError && thrown.status === 409) || tries === mostTries) throw thrown;
          }
        }
      }),

    clashes: (state: State) => (state.unmerged ? merging(state, state.unmerged, options)[1] : []),

    resolve(choose: (clash: Clash) => Side | undefined) {
      const state = store.get();
      if (state.unmerged) commit(merging(state, state.unmerged, options, choose)[0]);
    },
  };
}
