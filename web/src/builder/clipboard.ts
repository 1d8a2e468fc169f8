import { injections, type Draft, type DraftNode, type Editing, type Format } from "./draft";
import { shiftToFree, unusedKey } from "./edits";
import { unusedName } from "./json";

const filesOf = (format: Format, nodes: DraftNode[]) => nodes.flatMap((node) => format.promptFiles?.(node) ?? []);

/** The chosen nodes with their pills and prompts, and the links among them, as a draft of their own. */
export function excerpt(format: Format, draft: Draft, chosen: ReadonlySet<string>): Draft {
  const pills = draft.nodes.filter(({ key }) => chosen.has(key)).flatMap(injections(draft));
  const keys = new Set([...chosen, ...pills.map(({ key }) => key)]);
  const nodes = draft.nodes.filter(({ key }) => keys.has(key));
  const files = filesOf(format, nodes);
  return {
    header: {},
    nodes,
    links: draft.links.filter(({ source, target }) => keys.has(source) && keys.has(target)),
    files: Object.fromEntries(Object.entries(draft.files).filter(([name]) => files.includes(name))),
  };
}

/** A name like that of a prompt file, which no file has and no node would read. */
export function unusedFile(format: Format, file: string, ...drafts: Draft[]): string {
  const taken = drafts.flatMap(({ files, nodes }) => [...Object.keys(files), ...filesOf(format, nodes)]);
  const dot = file.lastIndexOf(".");
  const isTaken = (stem: string) => taken.some((name) => name.toLowerCase() === (stem + file.slice(dot)).toLowerCase());
  return unusedName(file.slice(0, dot), isTaken) + file.slice(dot);
}

/** Gives the copies files of their own, where they would read or replace a file that is not theirs. */
function withOwnFiles(format: Format, editing: Editing, draft: Draft, copied: Draft): Draft {
  const read = [...filesOf(format, draft.nodes), ...(format.promptFiles?.() ?? [])];
  for (const [file, text] of Object.entries(copied.files)) {
    const isOthers = (name: string) => read.includes(name) || (draft.files[name] ?? text) !== text;
    if (![...read, ...Object.keys(draft.files)].some((n) => n.toLowerCase() === file.toLowerCase() && isOthers(n))) {
      continue;
    }
    const own = unusedFile(format, file, draft, copied);
    const repoint = (node: DraftNode) =>
      filesOf(format, [node]).includes(file) ? { ...node, values: editing.withFile?.(node, own) ?? node.values } : node;
    const others = Object.entries(copied.files).filter(([name]) => name !== file);
    copied = { ...copied, nodes: copied.nodes.map(repoint), files: { ...Object.fromEntries(others), [own]: text } };
  }
  return copied;
}

/** Adds an excerpt under new names, and returns its nodes as they are there. */
export function paste(format: Format, editing: Editing, draft: Draft, copied: Draft): [Draft, DraftNode[]] {
  const names = new Set(draft.nodes.map(({ name }) => name));
  const taken = (name: string) => names.has(name) || copied.nodes.some((node) => node.name === name);
  for (const node of copied.nodes) {
    if (node.name && names.has(node.name)) copied = editing.rename(copied, node, unusedName(node.name, taken));
  }
  copied = withOwnFiles(format, editing, draft, copied);
  const shift = shiftToFree(draft, copied.nodes);
  const placed = draft.nodes.some((node) => node.placed);
  const keys = new Map<string, string>();
  const pasted = { ...draft, nodes: [...draft.nodes], files: { ...copied.files, ...draft.files } };
  for (const { key: old, kind, name, type, values, position } of copied.nodes) {
    const key = unusedKey(pasted, kind);
    keys.set(old, key);
    pasted.nodes.push({ key, kind, name, type, values, placed, position: { x: position.x + shift, y: position.y } });
  }
  const links = copied.links.map((link) => ({
    ...link,
    source: keys.get(link.source)!,
    target: keys.get(link.target)!,
  }));
  return [{ ...pasted, links: [...draft.links, ...links] }, pasted.nodes.slice(draft.nodes.length)];
}
