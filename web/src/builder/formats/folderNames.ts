// The ids of a flow folder's steps, and the texts that refer to them.
import { forwardLinks, stepsOf, withUpstream, type Draft, type DraftNode } from "../draft";
import { escapeRegExp, mapTexts, merged, textOf, valuesOf, type Json, type Values } from "../json";
import { impliedId, injections } from "./folderDocument";

const expressionKeys = ["if", "each", "condition"];
const stepKeys = ["continues", "stop", "reports"];
const expressionWords = "in not and or let if else nil true false matches contains startsWith endsWith".split(" ");

/** How an expression names a step. */
const inExpression = (id: string) =>
  /^[\p{L}_][\p{L}\p{N}_]*$/u.test(id) && !expressionWords.includes(id) ? id : `steps[${JSON.stringify(id)}]`;

const quoted = String.raw`"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'`;

/** Renames a step in code. Quoted text, and a field that is called the same, stay as they are. */
function renameInCode(code: string, from: string, to: string): string {
  const id = escapeRegExp(from);
  const name = String.raw`(?<![\p{L}\p{N}_.])(?<![\p{L}\p{N}_]-)(?:steps\[\s*["']${id}["']\s*\]|(?:steps\.)?${id}(?=\s*\??[.[]))`;
  return code.replace(new RegExp(`(${name})|${quoted}`, "gu"), (found, isName) => (isName ? to : found));
}

export function renameStep(draft: Draft, node: DraftNode, to: string): Draft {
  const from = node.name;
  const inTemplates = (text: string) => text.replace(/\{\{.*?\}\}/gs, (code) => renameInCode(code, from, to));
  const change = (key: string) => (text: string) => {
    if (expressionKeys.includes(key)) return renameInCode(text, from, inExpression(to));
    return stepKeys.includes(key) && text === from ? to : inTemplates(text);
  };
  const inValues = (values: Values): Values =>
    Object.fromEntries(Object.entries(values).map(([key, value]) => [key, mapTexts(value, change(key))]));
  const inProvider = (values: Values): Values => {
    const provider = valuesOf(values.provider);
    const replies = Object.entries(valuesOf(provider.replies));
    if (!replies.some(([id]) => id === from)) return values;
    const renamed = Object.fromEntries(replies.map(([id, reply]) => [id === from ? to : id, reply]));
    return { ...values, provider: { ...provider, replies: renamed } };
  };
  const nodes = draft.nodes.map((other) => {
    const values = inProvider(inValues(other.values));
    return other.key === node.key ? { ...other, name: to, values: withId(values, to) } : { ...other, values };
  });
  // What the header holds of steps and anchors follows, so that an alias can stay one.
  const header = inProvider(
    Object.fromEntries(
      Object.entries(draft.header).map(([key, value]): [string, Json | undefined] => {
        if (key === "steps") return [key, value];
        return [
          key,
          key.startsWith("x-") && value === valuesOf(value) ? inValues(value) : mapTexts(value, inTemplates),
        ];
      }),
    ),
  );
  const files = Object.fromEntries(Object.entries(draft.files).map(([name, text]) => [name, inTemplates(text)]));
  return { ...draft, header, nodes, files };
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
