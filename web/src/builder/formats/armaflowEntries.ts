// What each entry of the palette is in an ArmaFlow drawing.
import type { Key } from "../api";
import type { Values } from "../json";
import type { Kind } from "../kinds";

interface Entry {
  about: string;
  type: string;
  fresh: Values;
  main: Key[];
  more?: Key[];
}

const key = (name: string, label: string, type: string, description = "", rest?: Partial<Key>): Key => ({
  name,
  label,
  type,
  description,
  ...rest,
});

const agent = (name: string, label: string) => key(name, label, "step id");
const role = key("role", "Role", "choice", "Who says it.", { choices: ["system", "user", "assistant"] });
const agents = key("agentNames", "Agents", "text", "Connecting an agent adds it.", { shape: "list" });
const schema = key("completionSchema", "Fields", "block", "", { block: "completionSchema" });
const timeout = key("timeout", "Timeout", "duration", "Milliseconds, or a time such as 90s.");
const budget = key("budget", "Budget", "dollars", "The cap on its spend, in dollars.");
const message = key("message", "Message", "template");

export const blocks: Record<string, Key[]> = {
  completionSchema: [
    key("fields", "Fields", "block", "", { block: "schemaField", shape: "list", required: true }),
    key("purpose", "Purpose", "text", "What the result is for."),
    key("pipe", "Script", "text", "Replaces the result that is handed on."),
  ],
  schemaField: [
    key("name", "Name", "name", "", { required: true }),
    key("type", "Type", "choice", "", { choices: ["string", "string[]", "number", "boolean", "enum"], required: true }),
    key("required", "Required", "bool"),
    key("description", "Description", "text"),
    key("enumValues", "Choices", "text", "Of an enum.", { shape: "list" }),
  ],
  trigger: [
    key("type", "Type", "choice", "", { choices: ["manual", "cron", "event", "webhook"], required: true }),
    key("cron", "Cron", "text"),
    key("event", "Event", "text"),
  ],
};

export const header = [
  key("name", "Title", "text"),
  key("description", "Description", "text"),
  budget,
  timeout,
  key("trigger", "Trigger", "block", "", { block: "trigger" }),
];

export const entries: Partial<Record<Kind, Entry>> = {
  agent: {
    about: "Starts an agent. With no prompt it stays idle until it is sent something.",
    type: "spawn",
    fresh: { task: "Say what this agent should do." },
    main: [
      key("task", "Prompt", "template"),
      key("provider", "Provider", "text"),
      key("model", "Model", "text"),
      timeout,
      budget,
    ],
    more: [
      key("wait", "Wait for it", "bool", "Go on only when it has finished."),
      agent("parent", "Worker of"),
      schema,
    ],
  },
  join: { about: "Waits until the agents have finished.", type: "join", fresh: { agentNames: [] }, main: [agents] },
  collect: {
    about: "Sends the results of several agents to another, as one message.",
    type: "join",
    fresh: { agentNames: [], collectTarget: "" },
    main: [agents, { ...agent("collectTarget", "Send to"), names_kind: true }],
  },
  parallel: { about: "Starts every node that it leads to at once.", type: "parallel", fresh: {}, main: [] },
  condition: {
    about: "Takes the true branch or the false one.",
    type: "condition",
    fresh: { expression: "" },
    main: [key("expression", "Condition", "expression", "Such as $reviewer.grade == good.")],
  },
  approve: {
    about: "Waits for a person to approve.",
    type: "approval",
    fresh: { prompt: "Go ahead?", gateType: "confirm" },
    main: [key("prompt", "Question", "template")],
  },
  wait: {
    about: "Waits until one agent has finished.",
    type: "wait",
    fresh: {},
    main: [agent("agentName", "Agent"), timeout],
  },
  run: {
    about: "Runs a script on an agent's result.",
    type: "task",
    fresh: { action: "pipe", source: "", script: "" },
    main: [
      key("script", "Script", "text", "The path of a program."),
      agent("source", "Reads"),
      agent("target", "Send to"),
    ],
  },
  seed: {
    about: "Starts an agent's conversation with a file or a system message.",
    type: "task",
    fresh: { action: "seed", role: "system", file: "context.md" },
    main: [key("file", "File", "text"), role, key("content", "Text", "template")],
    more: [agent("target", "Agent")],
  },
  fake: {
    about: "Starts an agent's conversation with a message. Connect one to the next for several, in order.",
    type: "task",
    fresh: { action: "seed", role: "user", content: "" },
    main: [role, key("content", "Text", "template")],
    more: [agent("target", "Agent")],
  },
  allow: {
    about: "Lets an agent use these folders.",
    type: "task",
    fresh: { action: "allow", paths: [] },
    main: [key("paths", "Folders", "text", "", { shape: "list" })],
  },
  schema: {
    about: "Makes an agent answer with fields.",
    type: "task",
    fresh: { action: "schema", completionSchema: { fields: [{ name: "summary", type: "string", required: true }] } },
    main: [schema],
  },
  log: {
    about: "Notes a message in the run's record.",
    type: "task",
    fresh: { action: "log", message: "Reached this step." },
    main: [message],
  },
  message: {
    about: "Sends a message to an agent.",
    type: "task",
    fresh: { action: "msg", message: "Check your work." },
    main: [agent("target", "Agent"), message],
  },
  emit: {
    about: "Raises an event.",
    type: "task",
    fresh: { action: "emit", message: "ready" },
    main: [key("message", "Event", "text")],
  },
  sleep: {
    about: "Waits for a time.",
    type: "task",
    fresh: { action: "sleep", duration: 1000 },
    main: [key("duration", "Duration", "duration", "Milliseconds.")],
  },
  stop: { about: "Stops an agent.", type: "task", fresh: { action: "kill" }, main: [agent("agentName", "Agent")] },
};
