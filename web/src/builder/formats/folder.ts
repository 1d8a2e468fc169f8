import { keysOf, type Key, type Language, type Opened } from "../api";
import { byKey, forwardLinks, loosePills, sendBack, withNode, withUpstream } from "../draft";
import type { Draft, DraftNode, Editing, Form, Format, Link } from "../draft";
import { listOf, merged, textOf, textsOf, unusedName, valuesOf, type Values } from "../json";
import { isPill, isSeed, type Kind } from "../kinds";
import { forkMessage, isTemplate, layoutNames, orderOnly, readFolder, typeOf, writeFolder } from "./folderDocument";
import { references, renameStep, renameUses, settleNames } from "./folderNames";

interface Entry {
  about: string;
  /** What a new one holds, and the stem of its id. */
  fresh: Values;
  id?: string;
  main: string;
}

const agentKeys = "ask provider model tools timeout max_cost gates";

const entries: Partial<Record<Kind, Entry>> = {
  agent: {
    about: "Asks an agent. It is given the answers of the steps that lead to it.",
    fresh: { ask: "{{ task }}" },
    main: agentKeys,
  },
  join: {
    about: "Waits for the branches that lead to it, and passes all their texts on.",
    fresh: { join: [] },
    main: "first",
  },
  collect: {
    about: "An agent that combines the answers of the steps that lead to it into one.",
    fresh: { role: "merge" },
    main: agentKeys,
  },
  media: {
    about: "Makes an image, a video or a sound.",
    fresh: { media: "image" },
    main: "media ask provider model size path",
  },
  parallel: {
    about: "Hands its input to every step that it leads to. They all start at once.",
    fresh: { log: forkMessage },
    main: "",
  },
  condition: {
    about: "Takes the true branch or the false one.",
    fresh: { condition: 'task contains "urgent"' },
    main: "condition",
  },
  approve: {
    about: "Waits for a person to approve, reject or choose.",
    fresh: { approve: "Go ahead?" },
    main: "approve choices hide_diff",
  },
  wait: {
    about: "Waits for an event, from Emit Event or from rein signal.",
    fresh: { wait: "ready" },
    main: "wait timeout",
  },
  run: {
    about: "Runs a command, with the step's input on stdin.",
    fresh: { run: "cat" },
    id: "script",
    main: "run timeout gates",
  },
  suite: {
    about:
      "Runs the project's tests, as the start that later tests gates compare with. Leave the command empty to have it found.",
    fresh: { suite: "" },
    main: "suite timeout",
  },
  flow: { about: "Runs another flow, inside this run's cap.", fresh: { flow: "" }, id: "subflow", main: "flow with" },
  seed: {
    about: "Starts an agent's conversation with a file of the flow's folder, or a system message.",
    fresh: { role: "system", file: "context.md" },
    main: "file role text",
  },
  fake: {
    about: "Starts an agent's conversation with a message. Connect one to the next for several, in order.",
    fresh: { role: "user", text: "" },
    main: "role text",
  },
  allow: { about: "Lets an agent use folders besides the work folder.", fresh: { allow: [] }, main: "allow" },
  schema: {
    about: "Makes an agent or a script answer with fields, which later steps can read.",
    fresh: { output: { summary: "text" } },
    main: "output",
  },
  log: { about: "Notes a message in the run's record.", fresh: { log: "Reached this step." }, main: "log" },
  message: {
    about: "Sends one more message in an earlier agent's conversation.",
    fresh: { ask: "Check your work.", continues: "" },
    main: "continues ask",
  },
  write: {
    about: "Writes its input to a file in the work folder.",
    fresh: { write: "result.md" },
    main: "write content append",
  },
  emit: { about: "Raises an event, for a Wait.", fresh: { emit: "ready" }, main: "emit data" },
  sleep: { about: "Waits for a time.", fresh: { sleep: "10s" }, main: "sleep" },
  stop: { about: "Cancels a step that runs in another branch.", fresh: { stop: "" }, id: "kill", main: "stop" },
  fail: { about: "Ends the run as failed, with a message.", fresh: { fail: "The flow says no." }, main: "fail" },
};

const labels: Record<string, string> = {
  ask: "Prompt",
  prompt: "Prompt file",
  run: "Command",
  suite: "Command",
  approve: "Question",
  log: "Message",
  fail: "Message",
  write: "Path",
  wait: "Event",
  emit: "Event",
  sleep: "Duration",
  stop: "Step",
  media: "Type",
  with: "Inputs",
  output: "Fields",
  allow: "Folders",
  max_cost: "Budget",
  if: "Only if",
  each: "For each",
  name: "Title",
  send_backs: "Send-backs",
  mcp: "MCP servers",
  env: "Environment",
  on_redo: "Send back to",
};

/** The keys that the picture stands for. */
const drawn = ["id", "needs", "after", "join", "seed", "allow", "output", "steps"];

function hintFor({ name, description }: Key, node?: DraftNode): string {
  const inlineOnly = node?.type === "agent" && !node.values.role && !node.values.prompt;
  return name === "ask" && inlineOnly
    ? "What the agent should do. {{ task }} is what the run is started with."
    : description;
}

function formOf(language: Language, node?: DraftNode): Form {
  const entry = node && entries[node.kind];
  const pill = node !== undefined && isPill(node.kind);
  let keys = language.flow.keys ?? [];
  if (pill) keys = isSeed(node.kind) ? keysOf(language.blocks, "seed") : keysOf(language.kinds, "agent");
  else if (node) keys = [...keysOf(language.kinds, node.type ?? ""), ...(language.common.keys ?? [])];
  const usable = keys
    .filter(({ name, ignored }) => !ignored && (pill || !drawn.includes(name)))
    .filter(({ name }) => name !== "on_redo" || isTemplate(node?.values.on_redo))
    .filter(({ name }) => name !== "log" || node?.kind !== "parallel")
    .map((key): Key => ({ ...key, label: labels[key.name], description: hintFor(key, node) }));
  const main = (node ? (entry?.main ?? "") : "description inputs provider max_cost send_backs promises").split(" ");
  return {
    about: node ? (entry?.about ?? "") : "",
    main: main.flatMap((name) => usable.find((key) => key.name === name) ?? []),
    more: pill ? [] : usable.filter(({ name }) => !main.includes(name)),
  };
}

function summary({ kind, type = "", values }: DraftNode): string {
  if (kind === "schema") return Object.keys(valuesOf(values.output)).join(", ");
  if (kind === "parallel") return "Starts its branches at once";
  if (kind === "suite") return textOf(values.suite) || "The project's own tests";
  if (kind === "join") return values.first ? "Takes the first branch to succeed" : "Waits for its branches";
  const role = values.role && type === "agent" ? `Role: ${textOf(values.role)}` : undefined;
  const said = values.ask ?? values[type] ?? values.tool ?? values.file ?? values.text ?? values.allow;
  return textsOf(said ?? values.prompt ?? role).join(" ");
}

function ports({ kind, type = "", values }: DraftNode): string[] {
  if (isPill(kind)) return [""];
  const gated = listOf(values.gates).length > 0;
  const choices = kind === "condition" ? ["true", "false"] : textsOf(values.choices);
  return [
    ...(choices.length > 0 ? choices : kind === "fail" ? [] : [""]),
    ...(gated || ["agent", "run", "suite", "approve", "flow", "media", "wait", "write"].includes(type)
      ? ["failed"]
      : []),
    ...(gated || ["agent", "run", "approve", "flow"].includes(type) ? [sendBack] : []),
  ];
}

function link(source: DraftNode, port: string, target: DraftNode): Link | string {
  const fits = isSeed(source.kind) ? isSeed(target.kind) : source.kind === "schema" && target.type === "run";
  if (isPill(source.kind) && target.type !== "agent" && !fits) return "Connect an injector to an agent.";
  if (!isPill(source.kind) && isPill(target.kind)) return "An injector takes no input. Connect it to an agent.";
  return { source: source.key, port, target: target.key };
}

function relinked(draft: Draft, changed: Link, added: boolean): Draft {
  const nodes = byKey(draft);
  const [source, target] = [nodes.get(changed.source), nodes.get(changed.target)];
  if (!added || !source || !target || isPill(source.kind)) return draft;
  if (changed.port === sendBack) {
    const replaced = (old: Link) => old !== changed && old.port === sendBack && old.source === source.key;
    return { ...draft, links: draft.links.filter((old) => !replaced(old)) };
  }
  // The file reads from top to bottom, and its last step gives the result.
  const order = withUpstream([...nodes.keys()], forwardLinks(draft));
  const sorted = { ...draft, nodes: order.flatMap((key) => nodes.get(key) ?? []) };
  if (target.kind !== "message" || target.values.continues || source.type !== "agent") return sorted;
  return withNode(sorted, target.key, ({ values }) => ({ values: merged(values, { continues: source.name }) }));
}

/** The keys that say what a step does, where it has several: the first is the one that a blank step keeps. */
const blankKeys: Record<string, string> = { agent: "ask", run: "run" };

/** A step needs one key that names its kind. Any other that is emptied goes. */
function withoutBlanks(language: Language, { type = "" }: DraftNode, values: Values): Values {
  const naming = keysOf(language.kinds, type).flatMap((key) => (key.names_kind ? key.name : []));
  const blank = naming.filter((name) => values[name] === "");
  if (naming.length < 2 || blank.length === 0) return values;
  const cleared = Object.fromEntries(blank.map((name) => [name, undefined]));
  return merged(values, naming.some((name) => values[name]) ? cleared : { ...cleared, [blankKeys[type] ?? type]: "" });
}

/** A connection stays with its choice while that is retyped. */
function followChoices(draft: Draft, node: DraftNode, values: Values): Draft {
  const [before, after] = [textsOf(node.values.choices), textsOf(values.choices)];
  const [gone, come] = [before.filter((c) => !after.includes(c)), after.filter((c) => !before.includes(c))];
  if (gone.length !== 1 || come.length !== 1) return draft;
  const follow = (old: Link) => (old.source === node.key && old.port === gone[0] ? { ...old, port: come[0]! } : old);
  return { ...draft, links: draft.links.map(follow) };
}

function promptFiles(files: string[], node?: DraftNode): string[] {
  const { prompt, role, file } = node?.values ?? {};
  const own = node?.type === "agent" ? textOf(prompt) || (role ? `${textOf(role)}.md` : "") : textOf(file);
  const name = node ? own.replaceAll("\\", "/").replace(/^\.\//, "") : "instructions.md";
  if (!/\.(md|markdown|txt)$/i.test(name)) return [];
  return [files.includes(name) ? name : (files.find((f) => f.toLowerCase() === name.toLowerCase()) ?? name)];
}

export function folderFormat(opened: Opened, language: Language): Format {
  const draft = readFolder(opened, language);
  const named = new Set(layoutNames(draft).values());
  const strays = Object.fromEntries(Object.entries(opened.layout ?? {}).filter(([name]) => !named.has(name)));
  const editing: Editing = {
    create(kind, { nodes }) {
      const { fresh = {}, id = kind } = entries[kind] ?? {};
      if (isPill(kind)) return { name: "", values: fresh };
      const name = unusedName(id, (taken) => nodes.some((node) => node.name === taken));
      return { name, type: typeOf(fresh, language), values: { id: name, ...fresh } };
    },
    link,
    relinked,
    bridgeLabel: (into, out) => into.label ?? out.label,
    setValues: (edited, node, values) =>
      withNode(followChoices(edited, node, values), node.key, () => ({
        values: withoutBlanks(language, node, values),
      })),
    withFile: ({ kind, values }, file) => merged(values, { [isPill(kind) ? "file" : "prompt"]: file }),
    nameKey: "id",
    hasOwnName: ({ name, values }) => name !== "" && Boolean(values.id ?? values.prompt ?? values.role),
    derivedKeys: ({ kind, values }) =>
      isPill(kind) ? [] : [...drawn.filter((key) => key !== "id"), ...(isTemplate(values.on_redo) ? [] : ["on_redo"])],
    unwritten: loosePills,
    rename: renameStep,
    renameUses,
    settle: settleNames,
    references,
    orderOnly,
    write(edited) {
      const edit = writeFolder(edited);
      return { ...edit, layout: { ...strays, ...edit.layout } };
    },
  };
  return {
    opened: draft,
    palette: Object.fromEntries(Object.entries(entries).map(([kind, { about }]) => [kind, about])),
    summary,
    ports,
    edgeKind({ port, label }, source, target) {
      if (isPill(source.kind)) return source.kind === "allow" ? "allow" : "seed";
      if (port === sendBack) return "sendback";
      if (label === orderOnly || target.kind === "wait") return "wait";
      if (target.kind === "join" || target.kind === "collect") return target.kind;
      return target.kind === "run" ? "pipe" : "chain";
    },
    problemId: (node) => node.name,
    loose: loosePills,
    form: (node) => formOf(language, node),
    promptFiles: (node) => promptFiles(Object.keys(draft.files), node),
    editing,
  };
}
