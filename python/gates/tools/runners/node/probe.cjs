// Loaded into every node of a step. One that runs tests reports them to a file, which no print reaches.
// A reporter would need flags that clash with the user's, so this listens to the stream that reporters read.
"use strict";
const { createHook, executionAsyncResource } = require("node:async_hooks");
const { existsSync, mkdtempSync, openSync, writeSync } = require("node:fs");

const { env } = process;
const { stringify } = JSON;
const reports = env.GATES_NODE_REPORTS;

// A runner that a test starts is not the step's run.
function hideFromChildren() {
  if (!env.GATES_NODE_REPORTS) return;
  if (env.GATES_NODE_OPTIONS) env.NODE_OPTIONS = env.GATES_NODE_OPTIONS;
  else delete env.NODE_OPTIONS;
  delete env.GATES_NODE_OPTIONS;
  delete env.GATES_NODE_REPORTS;
}

const isScript = (name) => /\.[cm]?[jt]s$/.test(name) && existsSync(name);

function listen(stream) {
  const file = openSync(`${mkdtempSync(`${reports}/`)}/events`, "w");
  const say = (event) => writeSync(file, `${stringify(event)}\n`);
  say({ type: "begin", file: process.argv[1] });
  stream.on("test:start", ({ name, nesting }) => say({ type: "start", name, nesting }));
  stream.on("test:plan", ({ nesting }) => nesting === 0 && say({ type: "end" }));
  for (const type of ["passed", "failed"]) {
    stream.on(`test:${type.slice(0, 4)}`, ({ name, nesting, file, line, column, skip, todo, details }) =>
      say({
        type,
        nesting,
        file: file ?? process.argv[1],
        skip: skip !== undefined && skip !== false,
        reason: [skip, todo].find((it) => typeof it === "string"),
        todo: todo !== undefined && todo !== false,
        // Under --test-isolation=none, a file with no test gets a stand-in that is named after it.
        suite: details?.type === "suite" || (nesting === 0 && (line ?? 1) + (column ?? 1) === 2 && isScript(name)),
        cancelled: details?.error?.failureType === "cancelledByParent",
      }),
    );
  }
}

if (reports) {
  if (env.NODE_TEST_CONTEXT) hideFromChildren();
  // Under --test-isolation=none, Node 24 loads this from within the root, which is then never announced.
  let root = executionAsyncResource()?.harness ? executionAsyncResource() : undefined;
  const hook = createHook({
    init(id, type, trigger, test) {
      if (type !== "Test") return;
      // The root is still being built when it is announced. It has its stream by the time of its first child.
      if (!root?.reporter) return void (root = test);
      // The runner's stand-in for a file, which passes even if the file has no test.
      if (test.constructor.name === "FileTest") return void hook.disable();
      if (test.constructor.name === "TestHook") return;
      hook.disable();
      hideFromChildren();
      listen(root.reporter);
    },
  }).enable();
}
