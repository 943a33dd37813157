// Mocha takes one reporter only, so this listens to its runner.
const { resolve } = require("node:path");
const results = require("./results.cjs");

const { guarded, messageOf } = results;
/** The instance that is loading or running. Any other is one that a test is trying out. */
let outer;

function attach({ prototype }) {
  const { loadFilesAsync, run } = prototype;
  prototype.loadFilesAsync = async function (...args) {
    if (outer !== undefined) return loadFilesAsync.apply(this, args);
    outer = this;
    guarded(results.begin)();
    let loading;
    this.suite.on("pre-require", (_context, file) => {
      loading = file;
    });
    try {
      return await loadFilesAsync.apply(this, args);
    } catch (error) {
      guarded(() => results.fault(resolve(loading), messageOf(error)))();
      throw error;
    } finally {
      outer = undefined;
    }
  };
  prototype.run = function (...args) {
    if (outer !== undefined) return run.apply(this, args);
    guarded(results.begin)();
    const runner = run.apply(this, args);
    outer = this;
    guarded(listenTo)(runner);
    return runner;
  };
}

function listenTo(runner) {
  const registered = new Map();
  const failed = new Set();
  // A retry is a copy of its test, and so is each event of a parallel run.
  const keyOf = (test) => {
    const first = test.retriedTest?.() ?? test;
    return first.__mocha_id__ ?? first;
  };
  const register = (test) => {
    const key = keyOf(test);
    if (!registered.has(key)) registered.set(key, results.register(fileOf(test), test.titlePath().join(" > ")));
    return registered.get(key);
  };
  const record = (test, result) => {
    if (!failed.has(keyOf(test))) register(test)(result);
    if (result.status === "failed") failed.add(keyOf(test));
  };
  const registerAll = guarded(() => {
    const isChosen = (test) => test.fullTitle().search(runner._grep) >= 0 !== Boolean(runner._invert);
    runner.suite.eachTest((test) => isChosen(test) && register(test));
  });
  const listeners = {
    pass: (test) => record(test, { status: "passed", isFlaky: test.currentRetry() > 0 }),
    pending: (test) => record(test, { status: "skipped" }),
    fail(test, error) {
      if (test.type === "test") record(test, { status: "failed", message: messageOf(error) });
      else results.fault(fileOf(test), messageOf(error), test.titlePath().join(" > "));
    },
    end() {
      outer = undefined;
    },
  };
  // First in line, since a reporter may rewrite the error.
  for (const [event, listener] of Object.entries(listeners)) runner.prependListener(event, guarded(listener));
  if (runner.stats?.start) registerAll();
  else runner.once("start", registerAll);
}

function fileOf(test) {
  const file = test.file ?? test.parent?.file;
  return file ? resolve(file) : undefined;
}

module.exports = { attach };
