// Reports for node:test, from inside each test file's process. The parent learns of results from the
// child's standard output, where any code can write, so it is used only for the exit code.
"use strict";

const { EventEmitter } = require("events");
const { Readable } = require("stream");
const { unhook } = require("./environment.cjs");

function watch(script) {
  if (process.env.NODE_TEST_CONTEXT) {
    const file = new TestFile(script, { child: true });
    onTestEvents(() => file.take.bind(file));
    return;
  }
  onTestEvents(() => {
    const isolated = !/test-isolation[= ]none/.test([...process.execArgv, process.env.NODE_OPTIONS].join(" "));
    if (isolated && callers().some((file) => file === "node:internal/test_runner/runner")) return watchParent();
    const file = new TestFile(isolated ? script : undefined, { child: false });
    return file.take.bind(file);
  });
}

// Finds the first stream that emits a test's event, and passes its events to the listener that begin returns.
function onTestEvents(begin) {
  let stream, listener;
  Object.defineProperty(Readable.prototype, "emit", {
    configurable: true,
    writable: true,
    value(type, data) {
      if (typeof type === "string" && type.startsWith("test:")) {
        if (!stream && this.constructor.name === "TestsStream") [stream, listener] = [this, begin()];
        if (this === stream) listener(type, data);
      }
      return EventEmitter.prototype.emit.apply(this, arguments);
    },
  });
}

// Lists the files on the call stack, innermost first.
function callers() {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Error.prepareStackTrace = (_, frames) => frames.map((frame) => frame.getFileName() ?? "node:");
  Error.stackTraceLimit = 50;
  const files = new Error().stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return Array.isArray(files) ? files : [];
}

const isExcused = (data) => Boolean(data.skip || data.todo || data.skip === "" || data.todo === "");

function watchParent() {
  const { afterExitListeners, mask } = require("./report.cjs");
  let failed = false;
  let finished = false;
  afterExitListeners(() => finished && failed && mask());
  return (type, data) => {
    failed ||= type === "test:fail" && !isExcused(data);
    finished ||= type === "test:plan" && data.nesting === 0;
  };
}

class TestFile {
  titles = []; // of the test that is being reported, and those around it
  running = [];
  hasTests = false;

  constructor(file, { child }) {
    if (!unhook()) return void (this.take = () => {});
    const { Report, afterExitListeners, describe, mask } = require("./report.cjs");
    Object.assign(this, { file, describe, report: new Report("node:test", file) });
    process.on("uncaughtExceptionMonitor", (error) => (this.uncaught = error));
    process.on("beforeExit", () => (this.drained = true));
    this.watchExitCalls();
    afterExitListeners((code) => {
      if (this.exit(code) && this.report.failed && !child) mask();
    });
  }

  watchExitCalls() {
    const exit = process.exit;
    const self = this;
    process.exit = function () {
      self.exitCaller ??= callers().find((file) => file !== __filename);
      return exit.apply(this, arguments);
    };
  }

  take(type, data) {
    const file = this.file ?? data.file;
    if (type === "test:enqueue") {
      this.hasTests = true;
    } else if (type === "test:dequeue") {
      this.running.splice(data.nesting, Infinity, data.name);
      this.report.write({ event: "run", file, titles: this.running });
    } else if (type === "test:start") {
      this.hasTests = true;
      this.titles.splice(data.nesting, Infinity, data.name);
    } else if (type === "test:pass" || type === "test:fail") {
      this.result(file, type === "test:pass", data);
    } else if (type === "test:plan" && data.nesting === 0) {
      this.finished = true;
    }
  }

  result(file, passed, data) {
    const titles = [...this.titles.slice(0, data.nesting), data.name];
    const error = data.details?.error;
    const output = passed ? undefined : this.describe(error?.cause ?? error);
    let event = isExcused(data) ? "skipped" : passed ? "passed" : "failed";
    if (data.details?.type === "suite") {
      event = event === "failed" && error?.failureType !== "subtestsFailed" ? "errored" : "left";
    }
    this.report.write({ event, file, titles, output });
  }

  // Closes the report, and returns whether the file ran to its end.
  exit(code) {
    const { file, report } = this;
    const output = this.uncaught === undefined ? "" : this.describe(this.uncaught);
    if (this.hasTests ? !this.finished : code === 0 && !this.drained && !this.exitedByItself()) {
      report.write({ event: "abort", output });
      return false;
    }
    if (!this.hasTests) report.write({ event: this.programStatus(code), file, whole: true, output });
    else if (code !== 0 && !report.failed) report.write({ event: "errored", file, output });
    report.checkAssertions(file);
    report.end();
    return true;
  }

  exitedByItself() {
    const caller = this.exitCaller ?? "";
    return (caller.startsWith("file:") ? require("url").fileURLToPath(caller) : caller) === this.file;
  }

  // A file with no tests of its own fails by an assertion or by its exit code. Any other error kept it from loading.
  programStatus(code) {
    if (code === 0) return "passed";
    return this.uncaught === undefined || /Assert/.test(this.uncaught?.name) ? "failed" : "errored";
  }
}

module.exports = { watch };
