// Merges a draft with what has changed on disk since its base. It works on the picture and not on the lines of the
// file, where a step that is put between two others would change whom the next one follows without touching it.
import { byKey, grouped, linkId, sendBack, type Draft, type DraftNode, type Editing, type Link } from "../draft";
import { withPositions } from "../edits";
import { merged, same, unusedName, valuesOf, type Json } from "../json";
import { titleOf } from "../kinds";
import { contentOf, without } from "./match";
import { mergeOrder, mergeValues, type Decide, type Side } from "./values";

/** A place that both sides have changed. A side that is undefined has removed it. */
export interface Clash {
  /** The title of a node, the name of a file, or "Flow". */
  where: string;
  node?: DraftNode;
  path: string[];
  mine: Json | undefined;
  theirs: Json | undefined;
  joinable: boolean;
}

/** A choice holds only for the texts that it was made between. */
export const clashId = ({ where, path, mine, theirs }: Clash) => JSON.stringify([where, path, mine, theirs]);

interface Sides {
  base: Draft;
  mine: Draft;
  theirs: Draft;
}

type Choose = (clash: Clash) => Side;

const deciding =
  (choose: Choose, where: string, node?: DraftNode): Decide =>
  (path, mine, theirs, joinable) =>
    choose({ where, node, path, mine, theirs, joinable });

/** Two sides that each add a step give both the same first name. Mine makes way. */
function withDistinctNames(editing: Editing, { base, mine, theirs }: Sides): Draft {
  const [old, others] = [byKey(base), byKey(theirs)];
  const names = new Set(theirs.nodes.map(({ name }) => name));
  const taken = (name: string) => names.has(name) || mine.nodes.some((node) => node.name === name);
  for (const node of mine.nodes) {
    if (editing.hasOwnName(node) && names.has(node.name) && !old.has(node.key) && !others.has(node.key)) {
      mine = editing.rename(mine, node, unusedName(node.name, taken));
    }
  }
  return mine;
}

function mergeNode(editing: Editing, base: DraftNode, mine: DraftNode, theirs: DraftNode, choose: Choose): DraftNode {
  const content = (node: DraftNode) => contentOf(editing, node);
  const decide = deciding(choose, titleOf(mine), mine);
  const own = valuesOf(mergeValues(content(base), content(mine), content(theirs), [], decide));
  const values = same(own, content(theirs))
    ? theirs.values
    : merged(own, without(theirs.values, Object.keys(content(theirs))));
  const { nameKey } = editing;
  const renamed = values[nameKey] !== theirs.values[nameKey];
  const moved = mine.placed && !(base.placed && same(base.position, mine.position));
  return {
    ...theirs,
    values,
    name: renamed ? mine.name : theirs.name,
    position: moved || !theirs.placed ? mine.position : theirs.position,
    placed: moved || theirs.placed,
  };
}

/** Returns the nodes, and the keys of those that stay although one side removed them. */
function mergeNodes(editing: Editing, sides: Sides, choose: Choose): [DraftNode[], Set<string>] {
  const [base, mine, theirs] = [byKey(sides.base), byKey(sides.mine), byKey(sides.theirs)];
  const oldLinks = new Set(sides.base.links.map(linkId));
  const spared = new Set<string>();
  const nodes = mergeOrder([...base.keys()], [...mine.keys()], [...theirs.keys()]).flatMap((key) => {
    const [was, ours, other] = [base.get(key), mine.get(key), theirs.get(key)];
    if (ours && other) return mergeNode(editing, was ?? { ...ours, placed: false }, ours, other, choose);
    const [node, side] = ours ? [ours, "mine" as const] : [other!, "theirs" as const];
    if (!was) return node;
    const content = contentOf(editing, node);
    const linked = sides[side].links.some((l) => (l.source === key || l.target === key) && !oldLinks.has(linkId(l)));
    if (!linked && same(content, contentOf(editing, was))) return [];
    const clash = { where: titleOf(node), node, path: [], mine: ours && content, theirs: other && content };
    if (choose({ ...clash, joinable: false }) !== side) return [];
    spared.add(key);
    return node;
  });
  return [nodes, spared];
}

function mergeLinks(sides: Sides, nodes: DraftNode[], spared: Set<string>, choose: Choose): Link[] {
  const byId = ({ links }: Draft) => new Map(links.map((link) => [linkId(link), link]));
  const [base, mine, theirs] = [byId(sides.base), byId(sides.mine), byId(sides.theirs)];
  const staying = new Map(nodes.map((node) => [node.key, node]));
  const known = new Set([...sides.mine.nodes, ...sides.theirs.nodes].map(({ key }) => key));
  const gone = (key: string) => known.has(key) && !staying.has(key);
  const links = mergeOrder([...base.keys()], [...mine.keys()], [...theirs.keys()]).flatMap((id) => {
    const link = theirs.get(id) ?? mine.get(id)!;
    const removed = base.has(id) && !(mine.has(id) && theirs.has(id));
    const restored = spared.has(link.source) || spared.has(link.target);
    return (removed && !restored) || gone(link.source) || gone(link.target) ? [] : link;
  });
  const dropped = new Set(
    rivals(links, base, mine, theirs).flatMap(({ node: key, label, end, ours, other }) => {
      const node = staying.get(key);
      if (!node) return [];
      const spelt = (side: Link[]) =>
        side
          .map((link) => {
            const named = staying.get(link[end]);
            return [named ? titleOf(named) : link[end], end === "source" && link.port].filter(Boolean).join(".");
          })
          .join(", ");
      const side = deciding(choose, titleOf(node), node)([label], spelt(ours), spelt(other), end === "source");
      return { mine: other, theirs: ours, both: [] }[side];
    }),
  );
  return links.filter((link) => !dropped.has(link));
}

type LinkIds = ReadonlyMap<string, Link>;

/**
 * Finds the links of the two sides that cannot simply be added up. A step sends its work back to only one other. And a
 * step starts on any one of its links, so if both sides have replaced the same one, each would bypass the other's.
 */
function rivals(links: Link[], base: LinkIds, mine: LinkIds, theirs: LinkIds) {
  const replaced = new Set([...base].flatMap(([id, { target }]) => (mine.has(id) || theirs.has(id) ? [] : target)));
  const added = links.filter((link) => !base.has(linkId(link)));
  const contest = (contested: Link[], label: string, end: "source" | "target") =>
    [...grouped(contested, (link) => (end === "source" ? link.target : link.source))].flatMap(([node, all]) => {
      const [ours, other] = [all.filter((l) => !theirs.has(linkId(l))), all.filter((l) => !mine.has(linkId(l)))];
      return ours.length > 0 && other.length > 0 ? { node, label, end, ours, other } : [];
    });
  return [
    ...contest(
      added.filter(({ port }) => port === sendBack),
      "Send back to",
      "target",
    ),
    ...contest(
      added.filter(({ port, target }) => port !== sendBack && replaced.has(target)),
      "After",
      "source",
    ),
  ];
}

/** The nodes of theirs must have been rekeyed. */
export function mergeDrafts(editing: Editing, given: Sides, choose: Choose): Draft {
  const sides = { ...given, mine: withDistinctNames(editing, given) };
  const { base, mine, theirs } = sides;
  const drawn = ["steps", "nodes", "edges"];
  const own = ({ header }: Draft) => without(header, drawn);
  const header = valuesOf(mergeValues(own(base), own(mine), own(theirs), [], deciding(choose, "Flow")));
  const removed = Object.keys(own(theirs)).filter((key) => !(key in header));
  const [nodes, spared] = mergeNodes(editing, sides, choose);
  const files = Object.keys({ ...theirs.files, ...mine.files }).flatMap((name) => {
    const text = mergeValues(base.files[name], mine.files[name], theirs.files[name], [], deciding(choose, name));
    return typeof text === "string" ? [[name, text] as const] : [];
  });
  const draft = {
    ...mine,
    header: merged(without(theirs.header, removed), header),
    nodes,
    links: mergeLinks(sides, nodes, spared, choose),
    files: Object.fromEntries(files),
  };
  const known = byKey(mine);
  const placed = nodes.every(({ key }) => known.has(key)) ? draft : withPositions(draft);
  return editing.settle?.(placed) ?? placed;
}
