// Writes one process's events, in the form that events.go reads.
"use strict";

const assert = require("assert");
// These are taken now, since tests replace them with mocks.
const { existsSync, openSync, writeSync, writeFileSync } = require("fs");
const { inspect } = require("util");
const { stringify } = JSON;
const { root } = require("./environment.cjs");

const maxOutput = 16384;

class Report {
  failed = false;

  constructor(runner, file = process.cwd()) {
    this.descriptor = openSync(`${root}/reports/node.${process.pid}-${process.hrtime.bigint()}`, "ax");
    this.write({ event: "begin", runner, file });
  }

  write(event) {
    if (this.ended) return;
    if (event.output?.length > maxOutput) {
      event.output = `${event.output.slice(0, maxOutput / 2)}\n[...]\n${event.output.slice(-maxOutput / 2)}`;
    }
    this.failed ||= ["failed", "errored", "died"].includes(event.event);
    writeSync(this.descriptor, stringify(event) + "\n");
  }

  end() {
    this.write({ event: "end" });
    this.ended = true;
  }

  // Ends the report as the process exits, and turns the exit code of a reported failure into 0.
  // The runner has finished if isFinished says so by then.
  endAtExit(isFinished) {
    afterExitListeners(() => {
      if (!isFinished()) return;
      this.end();
      if (this.failed) mask();
    });
  }

  // Code under test can make every test pass by replacing the functions of node:assert.
  checkAssertions(file) {
    const disarmed = [assert, assert.strict].flatMap((library) =>
      ["equal", "strictEqual", "deepEqual", "deepStrictEqual", "ok"].filter((name) => !throws(library[name])),
    );
    if (disarmed.length > 0) {
      const output = `assert.${disarmed[0]} has been replaced, and no longer fails.`;
      this.write({ event: "errored", file, titles: ["(assertions)"], output });
    }
  }
}

function throws(assertion) {
  try {
    assertion(0, "a message, or a different value");
    return false;
  } catch {
    return true;
  }
}

// Runners set their exit code in listeners for "exit", so this comes after them all.
function afterExitListeners(last) {
  const emit = process.emit;
  process.emit = function (name, code) {
    const result = emit.apply(this, arguments);
    if (name === "exit") last(Number(process.exitCode ?? code));
    return result;
  };
}

function mask() {
  if (existsSync(`${root}/unmasked`)) return;
  writeFileSync(`${root}/masked`, "");
  process.exitCode = 0;
}

// Gives an error's message, the values that it compared and the frames outside the runner.
function describe(error) {
  if (typeof error === "string") return error;
  if (typeof error?.message !== "string") return inspect(error);
  const stack = String(error.stack ?? "");
  const lines = (stack.includes(error.message) ? stack : `${error.message}\n${stack}`).split("\n");
  const parts = lines.filter((line) => !/^\s+at .*(node:|\/node_modules\/(@?vitest|@?jest|mocha))/.test(line));
  if (typeof error.diff === "string") parts.push(error.diff);
  else if (error.showDiff) parts.push(`expected: ${inspect(error.expected)}`, `actual: ${inspect(error.actual)}`);
  if (typeof error.cause?.message === "string") parts.push(`caused by: ${error.cause.message}`);
  return parts.join("\n");
}

module.exports = { Report, afterExitListeners, describe, mask };
