// Adds a reporter to Jest's settings once Jest has read them, so the project's own reporters stay.
// This module is also that reporter.
"use strict";

const { unhook } = require("./environment.cjs");
const { Report, describe } = require("./report.cjs");

const statuses = { passed: "passed", failed: "failed" };
const workerDied = /child process exceptions|worker process .* was terminated|worker ran out of memory/i;

let report;
let finished = false;

function adapt(config) {
  const readConfigs = (argv, ...rest) => {
    const runsNoTests = argv.listTests || argv.showConfig || argv.clearCache;
    if (!runsNoTests && unhook()) {
      report = new Report("jest");
      report.endAtExit(() => finished);
    }
    const read = config.readConfigs(argv, ...rest);
    if (!report) return read;
    return read.then ? read.then(withReporter) : withReporter(read);
  };
  // The module's own properties are read-only.
  const properties = Object.getOwnPropertyDescriptors(config);
  return Object.defineProperties({}, { ...properties, readConfigs: { value: readConfigs, enumerable: true } });
}

function withReporter(read) {
  const reporters = [...(read.globalConfig.reporters ?? [["default", {}]]), [__filename, {}]];
  finished = true; // with no test files, Jest exits without calling a reporter
  return { ...read, globalConfig: Object.freeze({ ...read.globalConfig, reporters, bail: 0 }) };
}

class Reporter {
  onRunStart() {
    finished = false;
  }

  onTestFileStart({ path: file, context }) {
    report.write({ event: "enter", file, titles: project(context) });
  }

  onTestFileResult({ path: file, context }, result) {
    const prefix = project(context);
    report.write({ event: "left", file, titles: prefix });
    for (const test of result.testResults) {
      report.write({
        event: statuses[test.status] ?? "skipped",
        file,
        titles: [...prefix, ...test.ancestorTitles, test.title],
        output: test.failureMessages.map((stack) => describe({ message: "", stack })).join("\n") || undefined,
      });
    }
    if (result.testExecError) {
      const output = result.failureMessage || describe(result.testExecError);
      report.write({ event: workerDied.test(output) ? "died" : "errored", file, titles: prefix, output });
    }
  }

  onRunComplete() {
    finished = true;
  }

  getLastError() {}
}

function project({ config: { displayName } }) {
  return displayName ? [displayName.name ?? displayName] : [];
}

module.exports = Object.assign(Reporter, { adapt });
