import {
  byKey,
  forwardLinks,
  grouped,
  injections,
  linkId,
  startingSteps,
  type Draft,
  type Editing,
  type Link,
} from "./draft";
import { isPill, titleOf } from "./kinds";

/** The pills that serve none but the given steps. */
function ownPills(draft: Draft, ids: ReadonlySet<string>): string[] {
  const [pillsInto, steps] = [injections(draft), draft.nodes.filter(({ kind }) => !isPill(kind))];
  const needed = new Set(steps.filter(({ key }) => !ids.has(key)).flatMap(pillsInto));
  const own = steps.filter(({ key }) => ids.has(key)).flatMap(pillsInto);
  return own.filter((pill) => !needed.has(pill)).map(({ key }) => key);
}

/** Links what led to the removed nodes with what followed them, so that nothing leaves its branch or starts sooner. */
function bridges(editing: Editing, draft: Draft, ids: ReadonlySet<string>): Link[] {
  const nodes = byKey(draft);
  const pill = (key: string) => isPill(nodes.get(key)?.kind ?? "other");
  const links = forwardLinks(draft);
  const leaving = grouped(links, ({ source }) => source);
  const ends = ({ source, port, target }: Link) => JSON.stringify([source, port, target]);
  const made = new Map(links.map((link) => [ends(link), link]));
  const open = links.filter(({ source, target }) => !ids.has(source) && ids.has(target));
  const found: Link[] = [];
  for (const into of open) {
    // What is injected into a step is not for the next one.
    if (pill(into.source) && !pill(into.target)) continue;
    for (const out of leaving.get(into.target) ?? []) {
      // What handled a failure must not come to run on success.
      const port = out.port === "failed" ? out.port : into.port;
      const link = { ...into, port, target: out.target, label: editing.bridgeLabel(into, out) };
      if (made.has(ends(link)) || link.source === link.target) continue;
      made.set(ends(link), link);
      (ids.has(link.target) ? open : found).push(link);
    }
  }
  return found;
}

/** Removes nodes, by key, and links, by id. */
export function remove(editing: Editing, draft: Draft, chosen: ReadonlySet<string>): Draft {
  const ids = new Set([...chosen, ...ownPills(draft, chosen)]);
  const goes = (link: Link) => ids.has(linkId(link)) || ids.has(link.source) || ids.has(link.target);
  const unlinked = draft.links.filter(goes).reduce((rest, link) => editing.relinked(rest, link, false), {
    ...draft,
    links: draft.links.filter((link) => !goes(link)),
  });
  return {
    ...unlinked,
    nodes: unlinked.nodes.filter(({ key }) => !ids.has(key)),
    links: [...unlinked.links, ...bridges(editing, draft, ids)],
  };
}

/** Says which steps a removal has left to start sooner, or without a decision, than they did. */
export function warningsOf(before: Draft, after: Draft): string[] {
  const [was, is] = [byKey(before), byKey(after)];
  const started = new Set(startingSteps(before).map(({ key }) => key));
  const freed = startingSteps(after).filter(({ key }) => !started.has(key));
  const unguarded = forwardLinks(before).flatMap(({ source, target }) => {
    const [guard, step] = [was.get(source), is.get(target)];
    const decided = guard?.kind === "approve" || guard?.kind === "condition";
    return decided && step && !is.has(source) ? `${titleOf(step)} no longer waits for ${titleOf(guard)}.` : [];
  });
  return [...freed.map((step) => `${titleOf(step)} now starts at once.`), ...unguarded];
}
