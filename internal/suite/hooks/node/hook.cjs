// Loaded through NODE_OPTIONS into every Node process of a suite. It waits for a test runner to show itself.
"use strict";

const fs = require("fs");
const Module = require("module");
const { isMainThread } = require("worker_threads");
const { keepShimFirst } = require("./environment.cjs");

function mainScript() {
  try {
    return fs.realpathSync(process.argv[1]);
  } catch {
    return process.argv[1] ?? "";
  }
}

// Jest and Mocha are known by the modules that they load, so a wrapper that calls them is covered too.
function watchModules() {
  const load = Module._load;
  Module._load = function (request, parent) {
    const loaded = load.apply(this, arguments);
    if (parent === module) return loaded;
    if (request === "jest-config") return require("./jest.cjs").adapt(loaded);
    if (/(^|\/)(mocha|run-helpers)(\.c?js)?$/.test(request)) require("./mocha.cjs").adapt(loaded);
    return loaded;
  };
}

if (isMainThread) {
  const script = mainScript();
  keepShimFirst();
  if (/\/node_modules\/vitest\/(vitest\.mjs|dist\/cli\.js)$/.test(script)) {
    require("./vitest.cjs").start();
  } else {
    require("./node-test.cjs").watch(script);
    watchModules();
  }
}
