// Keeps the hooks in the environment on the way to a runner, and takes them out for its tests.
"use strict";

const { ChildProcess } = require("child_process");
const fs = require("fs");
const path = require("path");

const root = path.resolve(__dirname, "..", "..");
let hooked = true;

// The shim for node takes itself off PATH, and package managers put folders of their own before it.
function keepShimFirst() {
  const shim = path.join(root, "shims", "node");
  if (!fs.existsSync(shim) || !process.env.PATH) return;
  const first = (list) => [shim, ...list.split(":").filter((folder) => folder !== shim)].join(":");
  process.env.PATH = first(process.env.PATH);

  const spawn = ChildProcess.prototype.spawn;
  ChildProcess.prototype.spawn = function (options) {
    if (hooked && Array.isArray(options?.envPairs)) {
      options.envPairs = options.envPairs.map((pair) => pair.replace(/(?<=^PATH=).*/s, first));
    }
    return spawn.apply(this, arguments);
  };
}

function drop(name, separator, isOurs) {
  const kept = (process.env[name] ?? "").split(separator).filter((part) => !isOurs(part));
  if (kept.join("")) process.env[name] = kept.join(separator);
  else delete process.env[name];
}

// Restores the environment, so that a runner that a test starts reports nothing.
// Returns false if this process has a runner already.
function unhook() {
  if (!hooked) return false;
  hooked = false;
  const inRoot = (part) => part.includes(root + "/");
  drop("PATH", ":", inRoot);
  drop("PYTHONPATH", ":", inRoot);
  drop("NODE_OPTIONS", " ", inRoot);
  drop("MAVEN_OPTS", " ", (option) => option === "-Dmaven.test.failure.ignore=true");
  drop("NO_COLOR", " ", (value) => value === "rein");
  return true;
}

module.exports = { root, keepShimFirst, unhook };
