// flow.yaml to a draft and back. A key is rewritten only when the picture says something else than it does.
import type { Edit, Language, Opened } from "../api";
import { byKey, grouped, injections, origin, sendBack, stepsOf } from "../draft";
import type { Draft, DraftNode, Link } from "../draft";
import { isValues, listOf, merged, same, textOf, textsOf, valuesOf, type Json, type Values } from "../json";
import { isKind, isPill, isSeed, kindOfSeed, type Kind } from "../kinds";

/** A Parallel node is a log step with this message. It passes its input on to every branch. */
export const forkMessage = "The branches start.";

/** The label of a link that is listed under after. */
export const orderOnly = "after";

/** The kind of step, in the flow language. */
export function typeOf(step: Values, language: Language): string {
  if ("media" in step) return "media";
  const naming = (key: string) => language.kinds.find(({ keys }) => keys?.some((k) => k.name === key && k.names_kind));
  return Object.keys(step).map(naming).find(Boolean)?.name ?? "step";
}

function kindOf(step: Values, type: string): Kind {
  if (type === "agent" && "continues" in step) return "message";
  if (type === "agent" && step.role === "merge") return "collect";
  if (step.log === forkMessage) return "parallel";
  return isKind(type) ? type : "other";
}

/** The id that a step has when it gives none. */
export function impliedId({ values, type }: Pick<DraftNode, "values" | "type">, index: number): string {
  const prompt = textOf(values.prompt).replace(/^.*[/\\]|\.md$/gi, "");
  return prompt || textOf(values.role) || `${type}-${index + 1}`;
}

const seedsOf = (step: Values) => listOf(step.seed).map((seed) => (isValues(seed) ? seed : { text: seed }));
const needsKey = (node: DraftNode) => (node.type === "join" ? "join" : "needs");
const edgeText = (id: string, port: string) => (port ? `${id}.${port}` : id);

/** The edges that a step's keys say that it has. */
function writtenEdges(node: DraftNode, above?: DraftNode) {
  const [needs, after] = [node.values[needsKey(node)], node.values.after];
  const follows = needs === undefined && after === undefined && above;
  return { needs: follows ? [above.name] : textsOf(needs), after: textsOf(after) };
}

function pillsOf(step: DraftNode): [DraftNode[], Link[]] {
  const pill = (part: string, kind: Kind, values: Values): DraftNode => {
    return { key: `${step.key}/${part}`, kind, name: "", values, position: origin };
  };
  const { allow, output } = step.values;
  const seeds = seedsOf(step.values).map((seed, i) => pill(`seed/${i}`, kindOfSeed(seed), seed));
  const others = [
    ...(listOf(allow).length > 0 ? [pill("allow", "allow", { allow })] : []),
    ...(Object.keys(valuesOf(output)).length > 0 ? [pill("output", "schema", { output })] : []),
  ];
  const links = [
    ...seeds.map(({ key }, i) => ({ source: key, port: "", target: seeds[i + 1]?.key ?? step.key })),
    ...others.map(({ key }) => ({ source: key, port: "", target: step.key })),
  ];
  return [[...seeds, ...others], links];
}

/** The step that an on_redo names: by its id, or else the nearest with that role. */
function redoTarget(steps: DraftNode[], index: number): DraftNode | undefined {
  const name = textOf(steps[index]?.values.on_redo);
  const hasRole = (step: DraftNode) => step.values.role === name;
  return (
    steps.find((step) => step.name === name) ??
    steps.slice(0, index + 1).findLast(hasRole) ??
    steps.find((step) => hasRole(step) || `${step.name}.md` === name)
  );
}

export const isTemplate = (value: Json | undefined) => textOf(value).includes("{{");

function linksOf(steps: DraftNode[]): Link[] {
  const keys = new Map(steps.toReversed().map((step) => [step.name, step.key]));
  const split = (text: string) => {
    for (let end = text.length; end > 0; end = text.lastIndexOf(".", end - 1)) {
      const source = keys.get(text.slice(0, end));
      if (source !== undefined) return { source, port: text.slice(end + 1) };
    }
    return { source: text, port: "" };
  };
  return steps.flatMap((step, i) => {
    const { needs, after } = writtenEdges(step, steps[i - 1]);
    const links: Link[] = [
      ...needs.map((text) => ({ ...split(text), target: step.key })),
      ...after.map((text) => ({ ...split(text), target: step.key, label: orderOnly })),
    ];
    const redo = textOf(step.values.on_redo);
    if (redo && !isTemplate(redo)) {
      links.push({ source: step.key, port: sendBack, target: redoTarget(steps, i)?.key ?? redo });
    }
    return links;
  });
}

/** An item of steps that is not a map is kept under this key, which no file can have. */
const notAStep = "\0";

export function readFolder({ document, files, layout }: Opened, language: Language): Draft {
  const steps = listOf(document?.steps).map((item, i): DraftNode => {
    const values = isValues(item) ? item : { [notAStep]: item };
    const type = typeOf(values, language);
    const name = textOf(values.id) || impliedId({ values, type }, i);
    return { key: `step ${i}`, kind: kindOf(values, type), name, type, values, position: origin };
  });
  const pills = steps.map(pillsOf);
  const nodes = [...steps, ...pills.flatMap(([nodes]) => nodes)];
  const links = [...linksOf(steps), ...pills.flatMap(([, links]) => links)];
  const draft = { header: document ?? {}, nodes, links, files: files ?? {} };
  const [names, positions] = [layoutNames(draft), new Map(Object.entries(layout ?? {}))];
  const place = (node: DraftNode) => {
    const position = positions.get(names.get(node.key) ?? "");
    return position ? { ...node, position, placed: true } : node;
  };
  return { ...draft, nodes: nodes.map(place) };
}

/** What layout.json calls each node: a step by its id, and a pill by the step that it leads to. */
export function layoutNames(draft: Draft): Map<string, string> {
  const [names, pillsInto] = [new Map<string, string>(), injections(draft)];
  for (const step of stepsOf(draft)) {
    names.set(step.key, step.name);
    let seeds = 0;
    for (const { key, kind } of pillsInto(step)) {
      names.set(key, `${step.name}/${isSeed(kind) ? `seed/${seeds++}` : kind}`);
    }
  }
  return names;
}

function injectedKeys({ values }: DraftNode, pills: DraftNode[]): Values {
  const seed = pills.filter(({ kind }) => isSeed(kind)).map((pill) => pill.values);
  const allow = pills.flatMap((pill) => (pill.kind === "allow" ? listOf(pill.values.allow) : []));
  const fields = pills.flatMap((pill) => (pill.kind === "schema" ? Object.entries(valuesOf(pill.values.output)) : []));
  const output = Object.fromEntries(fields);
  return {
    ...(!same(seed, seedsOf(values)) && { seed: seed.length > 0 ? seed : undefined }),
    ...(!same(allow, listOf(values.allow)) && { allow: allow.length > 0 ? allow : undefined }),
    ...(!same(output, valuesOf(values.output)) && { output: fields.length > 0 ? output : undefined }),
  };
}

function edgeKeys(node: DraftNode, above: DraftNode | undefined, needs: string[], after: string[]): Values {
  if (same(writtenEdges(node, above), { needs, after })) return {};
  const key = needsKey(node);
  const spelt = (texts: string[], old: Json | undefined) =>
    typeof old === "string" && texts.length === 1 ? texts[0] : texts;
  const isDefault = after.length > 0 ? needs.length === 0 : same(needs, above ? [above.name] : []);
  return {
    [key]: isDefault && key === "needs" ? undefined : spelt(needs, node.values[key]),
    after: after.length > 0 ? spelt(after, node.values.after) : undefined,
  };
}

export function writeFolder(draft: Draft): Edit {
  const [nodes, steps, pillsInto] = [byKey(draft), stepsOf(draft), injections(draft)];
  const nameOf = (key: string) => nodes.get(key)?.name ?? key;
  const edges = draft.links.filter(
    ({ source, port }) => port !== sendBack && !isPill(nodes.get(source)?.kind ?? "other"),
  );
  const into = grouped(edges, ({ target }) => target);
  const sendBacks = new Map(draft.links.filter(({ port }) => port === sendBack).map((l) => [l.source, l.target]));

  const written = steps.map((step, i): Json => {
    if (notAStep in step.values) return step.values[notAStep] ?? null;
    const texts = (label?: string) =>
      (into.get(step.key) ?? []).filter((link) => link.label === label).map((l) => edgeText(nameOf(l.source), l.port));
    const [target, redo] = [sendBacks.get(step.key), step.values.on_redo];
    const redoStays = target === undefined ? isTemplate(redo) || !redo : redoTarget(steps, i)?.key === target;
    return merged(step.values, {
      ...injectedKeys(step, pillsInto(step)),
      ...edgeKeys(step, steps[i - 1], texts(), texts(orderOnly)),
      ...(!redoStays && { on_redo: target && nameOf(target) }),
    });
  });
  const names = layoutNames(draft);
  const placed = draft.nodes.filter(({ key, placed }) => placed && names.has(key));
  return {
    document: same(written, listOf(draft.header.steps)) ? draft.header : { ...draft.header, steps: written },
    files: draft.files,
    layout: Object.fromEntries(placed.map(({ key, position }) => [names.get(key)!, position])),
  };
}
