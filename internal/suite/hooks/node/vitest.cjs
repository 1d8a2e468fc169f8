// Adds a reporter to Vitest's arguments, before Vitest reads them.
"use strict";

const path = require("path");
const { unhook } = require("./environment.cjs");
const { Report, describe } = require("./report.cjs");

const runsNoTests = /^(list|bench|init|-v|--version|-h|--help|--clearCache)$/;
const workerDied = /Worker exited unexpectedly|Worker \w+ emitted error|Channel closed/i;

let report;
let finished = false;
let displacesSettings = false;

function start() {
  const args = process.argv.slice(2);
  if (args.some((arg) => runsNoTests.test(arg))) return;
  unhook();
  report = new Report("vitest");
  report.endAtExit(() => finished);

  const rest = args.includes("--") ? args.splice(args.indexOf("--")) : [];
  const kept = args.filter((arg, i) => !/^--bail(=|$)/.test(arg) && !(args[i - 1] === "--bail" && /^\d+$/.test(arg)));
  displacesSettings = !kept.some((arg) => /^--reporters?(=|$)/.test(arg));
  if (displacesSettings) kept.push("--reporter=default");
  kept.push(`--reporter=${path.join(__dirname, "vitest-reporter.mjs")}`, "--bail=0");
  process.argv.splice(2, Infinity, ...kept, ...rest);
}

// A reporter among the arguments replaces those in the project's settings, so these are put back.
async function restoreReporters(vitest) {
  const configured = [(vitest.vite ?? vitest.server).config.test?.reporters ?? []].flat();
  for (const entry of configured.filter((entry) => entry !== "default" && entry[0] !== "default")) {
    const [name, options = {}] = [entry].flat();
    const reporter = typeof name === "string" ? new (await reporterClass(vitest, name))(options) : name;
    vitest.reporters.push(reporter);
    await reporter.onInit?.(vitest);
  }
}

async function reporterClass(vitest, name) {
  const load = (id) => (vitest.import ? vitest.import(id) : vitest.runner.executeId(id));
  const builtIn = (await load("vitest/node")).ReportersMap ?? (await load("vitest/reporters")).ReportersMap;
  return builtIn[name] ?? (await load(name === "html" ? "@vitest/ui/reporter" : name)).default;
}

class Reporter {
  running = new Set();

  async onInit(vitest) {
    this.state = vitest.state;
    if (!displacesSettings) return;
    await restoreReporters(vitest).catch((error) => console.error(`rein: a reporter is left out: ${error.message}`));
  }

  onTaskUpdate(updates) {
    for (const [id, result] of updates) {
      const task = this.state.idMap.get(id);
      if (!task || task.tasks) continue;
      if (result?.state === "run" && !this.running.has(id)) {
        this.running.add(id);
        report.write({ event: "run", ...locate(task) });
      } else if (result?.state !== "run" && this.running.delete(id)) {
        report.write({ event: "left", ...locate(task) });
      }
    }
  }

  // Vitest 3 calls both this and onFinished, and later versions only this.
  onTestRunEnd(_, errors) {
    this.onFinished(this.state.getFiles(), errors);
  }

  onFinished(files = [], errors = []) {
    if (finished) return;
    finished = true;
    const output = errors.map(describe).join("\n");
    const unfinished = files.filter((file) => !reportTask(file));
    for (const file of unfinished) report.write({ event: "died", file: file.filepath, output });
    if (errors.length > 0 && unfinished.length === 0) {
      report.write({ event: workerDied.test(output) ? "died" : "errored", titles: ["(unhandled errors)"], output });
    }
  }
}

// Reports a file, suite or test, and returns whether it came to an end.
function reportTask(task) {
  const state = task.result?.state ?? task.mode;
  const output = task.result?.errors?.map(describe).join("\n");
  if (task.tasks) {
    if (output) report.write({ event: "errored", ...locate(task), output });
    return task.tasks.map(reportTask).every(Boolean) || state === "fail" || state === "skip";
  }
  const event = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" }[state];
  if (event) report.write({ event, ...locate(task), output });
  return Boolean(event);
}

function locate(task) {
  const file = task.file ?? task;
  const titles = [];
  for (let part = task; part && part !== file && !part.filepath; part = part.suite) titles.unshift(part.name);
  return { file: file.filepath, titles: [file.projectName, ...titles].filter(Boolean) };
}

module.exports = { start, Reporter };
