// The ids of a flow folder's steps, and the texts that refer to them.
import { forwardLinks, injections, stepsOf, withUpstream, type Draft, type DraftNode } from "../draft";
import { escapeRegExp, mapTexts, merged, textOf, valuesOf, type Json, type Values } from "../json";
import { impliedId } from "./folderDocument";

const expressionKeys = ["if", "each", "condition"];
const stepKeys = ["continues", "stop", "reports"];
const expressionWords = "in not and or let if else nil true false matches contains startsWith endsWith".split(" ");

/** How an expression names a step. */
const inExpression = (id: string) =>
  /^[\p{L}_][\p{L}\p{N}_]*$/u.test(id) && !expressionWords.includes(id) ? id : `steps[${JSON.stringify(id)}]`;

const quoted = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;

/** Matches a step, or `inputs`, where code starts to read from it. */
function rootPattern(name: string): string {
  const id = escapeRegExp(name);
  return String.raw`(?<![\p{L}\p{N}_.])(?<![\p{L}\p{N}_]-)(?:steps\[\s*["']${id}["']\s*\]|(?:steps\.)?${id}(?=\s*\??[.[]))`;
}

/** Replaces what a pattern finds in code. Quoted text stays as it is. */
const replaceInCode = (code: string, pattern: string, to: (root: string) => string) =>
  code.replace(new RegExp(`${pattern}|${quoted}`, "gu"), (found, root?: string) => (root ? to(root) : found));

/** Changes every text of a flow, and tells the change which key each is under. */
function changeTexts(draft: Draft, change: (text: string, key: string) => string): Draft {
  const inValues = (values: Values): Values =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, mapTexts(value, (t) => change(t, key))]));
  // What the header holds of anchors follows, so that an alias can stay one.
  const header = Object.entries(draft.header).map(([key, value]): [string, Json | undefined] => {
    if (key === "steps") return [key, value];
    const isAnchor = key.startsWith("x-") && value === valuesOf(value);
    return [key, isAnchor ? inValues(value) : mapTexts(value, (text) => change(text, ""))];
  });
  return {
    ...draft,
    header: Object.fromEntries(header),
    nodes: draft.nodes.map((node) => ({ ...node, values: inValues(node.values) })),
    files: Object.fromEntries(Object.entries(draft.files).map(([name, text]) => [name, change(text, "")])),
  };
}

const inTemplates = (text: string, change: (code: string) => string) => text.replace(/\{\{.*?\}\}/gs, change);

/** Renames the uses of an input, or of a field of the steps that a pill leads to. */
export function renameUses(draft: Draft, node: DraftNode | undefined, key: string, from: string, to: string): Draft {
  const pillsInto = injections(draft);
  const owners = stepsOf(draft).filter((step) => key === "output" && pillsInto(step).some((p) => p.key === node?.key));
  const roots = !node && key === "inputs" ? [key] : owners.map(({ name }) => name);
  if (roots.length === 0) return draft;
  const old = escapeRegExp(from);
  const member = String.raw`(?:\.${old}(?![\p{L}\p{N}_]|-[\p{L}_])|\[\s*["']${old}["']\s*\])`;
  const pattern = String.raw`((?:${roots.map(rootPattern).join("|")})(?:\.items\[\d+\])?\??)${member}`;
  const next = /^[\p{L}_][\p{L}\p{N}_]*$/u.test(to) ? `.${to}` : `[${JSON.stringify(to)}]`;
  const inCode = (code: string, spelt: string) => replaceInCode(code, pattern, (root) => root + spelt);
  return changeTexts(draft, (text, under) =>
    expressionKeys.includes(under)
      ? inCode(text, next)
      : inTemplates(text, (code) => inCode(code, /^[\p{L}\p{N}_-]+$/u.test(to) ? `.${to}` : next)),
  );
}

export function renameStep(draft: Draft, node: DraftNode, to: string): Draft {
  const from = node.name;
  const inCode = (code: string, spelt: string) => replaceInCode(code, `(${rootPattern(from)})`, () => spelt);
  const renamed = changeTexts(draft, (text, key) => {
    if (expressionKeys.includes(key)) return inCode(text, inExpression(to));
    return stepKeys.includes(key) && text === from ? to : inTemplates(text, (code) => inCode(code, to));
  });
  const inProvider = (values: Values): Values => {
    const provider = valuesOf(values.provider);
    const replies = Object.entries(valuesOf(provider.replies));
    if (!replies.some(([id]) => id === from)) return values;
    const moved = Object.fromEntries(replies.map(([id, reply]) => [id === from ? to : id, reply]));
    return { ...values, provider: { ...provider, replies: moved } };
  };
  const nodes = renamed.nodes.map((other) => {
    const values = inProvider(other.values);
    return other.key === node.key ? { ...other, name: to, values: withId(values, to) } : { ...other, values };
  });
  return { ...renamed, header: inProvider(renamed.header), nodes };
}

const withId = (values: Values, id: string) => ("id" in values ? { ...values, id } : merged({ id }, values));

/**
 * A step with no id is named after its role or its position, which an edit can change. It takes
 * the new name, unless that is another's or some text uses the old one: then the old one becomes its id.
 */
export function settleNames(draft: Draft): Draft {
  const steps = stepsOf(draft);
  const implied = steps.map((step, i) => textOf(step.values.id) || impliedId(step, i));
  if (steps.every((step, i) => step.name === implied[i])) return draft;
  const everyText = JSON.stringify([draft.header, draft.files, draft.nodes.map(({ values }) => values)]);
  const isUsed = (step: DraftNode) => {
    if (!everyText.includes(step.name)) return false;
    const others = (d: Draft) => JSON.stringify([d.header, d.files, d.nodes.filter((n) => n.key !== step.key)]);
    return others(renameStep(draft, step, `${step.name}_`)) !== others(draft);
  };
  const drifting = new Set(steps.filter((step, i) => step.name !== implied[i] && !isUsed(step)));
  const taken = new Set(steps.filter((step) => !drifting.has(step)).map(({ name }) => name));
  const settled = new Map<string, DraftNode>();
  for (const [i, step] of steps.entries()) {
    const name = implied[i]!;
    if (name === step.name) continue;
    const free = drifting.has(step) && !taken.has(name);
    settled.set(step.key, free ? { ...step, name } : { ...step, values: withId(step.values, step.name) });
    taken.add(free ? name : step.name);
  }
  return { ...draft, nodes: draft.nodes.map((node) => settled.get(node.key) ?? node) };
}

const mostStepsOffered = 40;

export function references(draft: Draft, node?: DraftNode): string[] {
  const upstream = node && new Set(withUpstream([node.key], forwardLinks(draft)));
  const pillsInto = injections(draft);
  const ofSteps = stepsOf(draft)
    .filter((step) => step !== node && (upstream?.has(step.key) ?? true))
    .slice(-mostStepsOffered)
    .reverse()
    .flatMap((step) => {
      const fields = pillsInto(step).flatMap((pill) => Object.keys(valuesOf(pill.values.output)));
      return [...fields, "text", "status"].map((part) => `${inExpression(step.name)}.${part}`);
    });
  const inputs = Object.keys(valuesOf(draft.header.inputs)).map((name) => `inputs.${name}`);
  return ["task", ...inputs, ...(node?.values.each || node?.values.fanout ? ["item"] : []), ...ofSteps];
}
