// @ts-check
// node run.js chain|fan STEPS FILE
import { exec } from "node:child_process";
import process from "node:process";
import { promisify } from "node:util";
import { Annotation, END, Send, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";

const [shape, count, file] = process.argv.slice(2);
const steps = Number(count);

async function step() {
  await promisify(exec)("true");
  return { done: 1 };
}

const State = Annotation.Root({ done: Annotation({ reducer: (sum, one) => sum + one, default: () => 0 }) });
const graph = new StateGraph(State);
if (shape === "chain") {
  graph.addSequence(Array.from({ length: steps }, (_, i) => [`s${i}`, step]));
  graph.addEdge(START, "s0").addEdge(`s${steps - 1}`, END);
} else {
  graph.addNode("first", step).addNode("each", step).addNode("last", step);
  graph.addEdge(START, "first").addEdge("each", "last").addEdge("last", END);
  graph.addConditionalEdges("first", () => Array.from({ length: steps }, () => new Send("each", {})));
}

const { done } = await graph.compile({ checkpointer: SqliteSaver.fromConnString(file) }).invoke(
  {},
  { configurable: { thread_id: "bench" }, durability: "sync", maxConcurrency: 16, recursionLimit: steps + 10 },
);
if (done < steps) throw new Error(`only ${done} steps ran`);
