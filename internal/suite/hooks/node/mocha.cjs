// Listens to Mocha's runner, beside the project's own reporter.
"use strict";

const path = require("path");
const { unhook } = require("./environment.cjs");
const { Report, describe } = require("./report.cjs");

const adapted = new WeakSet();
let report;
let owner; // the first instance, since tests may make others
let finished = false;

function adapt(loaded) {
  const isMocha = typeof loaded?.prototype?.loadFiles === "function" && loaded.Runner;
  if ((!isMocha && !loaded?.handleRequires) || adapted.has(loaded)) return;
  adapted.add(loaded);
  if (isMocha) adaptMocha(loaded);
  else wrap(loaded, "handleRequires", (original) => (begin(), original())); // it runs the project's first code
}

function wrap(object, name, wrapper) {
  const original = object[name];
  if (!original) return;
  object[name] = function (...args) {
    return wrapper(() => original.apply(this, args), this, args);
  };
}

function begin() {
  if (!unhook()) return;
  report = new Report("mocha");
  report.endAtExit(() => finished);
}

function owns(mocha) {
  begin();
  owner ??= mocha;
  return report && owner === mocha;
}

function adaptMocha(Mocha) {
  wrap(Mocha.prototype, "loadFilesAsync", (load, mocha) => (owns(mocha) ? loadEach(mocha, load) : load()));
  wrap(Mocha.prototype, "run", (run, mocha) => {
    if (!owns(mocha)) return run();
    finished = false;
    mocha.options.bail = false;
    withoutBail(mocha.suite);
    // Mocha makes its reporter just before the first event.
    const Own = mocha._reporter;
    mocha._reporter = function (runner, options) {
      mocha._reporter = Own;
      listen(runner);
      return new Own(runner, options);
    };
    return run();
  });
}

function withoutBail(suite) {
  suite.bail(false);
  suite.suites.forEach(withoutBail);
}

// Mocha gives up at the first file that does not load, which would hide the tests of all the others.
async function loadEach(mocha, load) {
  const files = mocha.files;
  for (const file of files) {
    mocha.files = [file];
    try {
      await load();
    } catch (error) {
      console.error(error);
      report.write({ event: "errored", file: path.resolve(file), output: describe(error) });
    }
  }
  mocha.files = files;
}

function listen(runner) {
  const write = (event, test, output) =>
    report.write({ event, file: test.file ?? test.parent?.file, titles: test.titlePath(), output });
  // A test that has passed can still fail, as by calling done twice, so a pass is held for a moment.
  let passed;
  const settle = () => {
    if (passed) write("passed", passed);
    passed = undefined;
  };
  runner.on("test", (test) => (settle(), write("run", test)));
  runner.on("pass", (test) => (settle(), (passed = test)));
  runner.on("pending", (test) => (settle(), write("skipped", test)));
  runner.on("fail", (test, error) => {
    if (test === passed) passed = undefined;
    settle();
    write(test.type === "test" ? "failed" : "errored", test, describe(error));
  });
  runner.on("end", () => {
    settle();
    report.checkAssertions();
    finished = true;
  });
}

module.exports = { adapt };
