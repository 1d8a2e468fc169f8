// How a node from the palette is connected to the one that is selected.
import { byKey, sendBack, type Draft, type DraftNode, type Format } from "./draft";
import { connect } from "./edits";
import { isPill, isSeed } from "./kinds";

/** The step that a pill leads to. A step, or a pill that leads to none, stands for itself. */
export function stepOf(draft: Draft, node: DraftNode): DraftNode {
  const nodes = byKey(draft);
  const line = new Set([node]);
  for (const reached of line) {
    if (!isPill(reached.kind)) return reached;
    const next = nodes.get(draft.links.find(({ source }) => source === reached.key)?.target ?? "");
    if (next) line.add(next);
  }
  return [...line].at(-1)!;
}

/** A new step follows the other, and a new pill is injected into it. A seed comes after those that are there. */
export function attach(format: Format, draft: Draft, node: DraftNode, to: DraftNode): Draft {
  const { editing } = format;
  if (!editing) return draft;
  const join = (before: Draft, source: string, port: string, target: string) => {
    const next = connect(editing, before, source, port, target);
    return typeof next === "string" ? before : next;
  };
  if (!isPill(node.kind)) {
    const outcomes = format.ports(to).filter((port) => port !== "failed" && port !== sendBack);
    const free = outcomes.find((port) => !draft.links.some((link) => link.source === to.key && link.port === port));
    const port = free ?? outcomes[0];
    return port === undefined ? draft : join(draft, to.key, port, node.key);
  }
  if (isPill(to.kind)) return join(draft, to.key, "", node.key);
  const injected = join(draft, node.key, "", to.key);
  if (!isSeed(node.kind) || injected === draft) return injected;
  const nodes = byKey(draft);
  const label = injected.links.find(({ source }) => source === node.key)?.label;
  const links = injected.links.map((link) => {
    const isLast = link.target === to.key && link.label === label && isSeed(nodes.get(link.source)?.kind ?? "other");
    return isLast && link.source !== node.key ? { ...link, target: node.key } : link;
  });
  return { ...injected, links };
}
