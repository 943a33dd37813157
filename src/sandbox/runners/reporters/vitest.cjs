// `--reporter` would replace the project's own, so this listens to the method that calls them all.
const { existsSync, readdirSync, readFileSync } = require("node:fs");
const { register } = require("node:module");
const { basename, join } = require("node:path");
const { pathToFileURL } = require("node:url");
const results = require("./results.cjs");

const { guarded, messageOf } = results;
const STATUSES = { pass: "passed", fail: "failed", skip: "skipped", todo: "skipped" };
const registered = new Map();
const faulted = new WeakSet();

/** Versions 1 to 3 use the first name of each pair. */
const LISTENERS = {
  onPathsCollected: results.begin,
  onTestRunStart: results.begin,
  onCollected: (_state, files = []) => files.forEach(recordTree),
  onTestModuleCollected: (_state, module) => recordTree(module.task),
  onFinished: recordAll,
  onTestRunEnd: recordAll,
  onTaskUpdate(state, packs) {
    for (const [id] of packs) if (state.idMap.has(id)) record(state.idMap.get(id));
  },
};

/** No entry of the package exports the class. Since version 3 its chunk does, and before that a loader must add a line. */
async function attach(folder) {
  const chunks = ["chunks", "vendor"].map((name) => join(folder, "dist", name)).filter(existsSync);
  const files = chunks.flatMap((chunk) => readdirSync(chunk).map((name) => join(chunk, name)));
  for (const file of files.filter((path) => basename(path).startsWith("cli-api."))) {
    const url = pathToFileURL(file).href;
    const source = readFileSync(file, "utf8");
    const [, exported] = /^export \{.*\bVitest as (\w+)/m.exec(source) ?? [];
    if (exported !== undefined) listenTo((await import(url))[exported]);
    else if (source.includes("class Vitest "))
      register("./vitest-loader.mjs", pathToFileURL(__filename), { data: url });
  }
}

function listenTo({ prototype }) {
  const { report } = prototype;
  prototype.report = function (event, ...args) {
    if (this.mode !== "benchmark") guarded(() => LISTENERS[event]?.(this.state, ...args))();
    return report.call(this, event, ...args);
  };
}

function recordAll(state) {
  state.getFiles().forEach(recordTree);
  for (const error of state.getUnhandledErrors()) {
    if (!faulted.has(error)) results.fault(error.VITEST_TEST_PATH, messageOf(error), "unhandled error");
    faulted.add(error);
  }
}

function recordTree(task) {
  record(task);
  task.tasks?.forEach(recordTree);
}

function record(task) {
  const { filepath, projectName } = task.file ?? task;
  const [error] = task.result?.errors ?? [];
  if (task.type === "suite") {
    if (error === undefined || faulted.has(task)) return;
    faulted.add(task);
    results.fault(filepath, messageOf(error), nameOf(task));
    return;
  }
  const key = `${projectName} ${task.id}`;
  if (!registered.has(key)) registered.set(key, { finish: results.register(filepath, nameOf(task), projectName) });
  const test = registered.get(key);
  const status = statusOf(task);
  if (status === (test.status ?? "unreached")) return;
  test.status = status;
  test.finish({ status, message: error && messageOf(error), isFlaky: task.result?.retryCount > 0 });
}

function statusOf(task) {
  const status = STATUSES[task.result?.state ?? task.mode] ?? "unreached";
  if (status === "passed" && task.fails) return "skipped";
  // Vitest calls the tests after a failed `beforeAll` skipped.
  return status === "skipped" && isInFailedSuite(task) ? "unreached" : status;
}

function isInFailedSuite({ suite, file }) {
  return (suite ?? file)?.result?.errors?.length > 0 || (suite !== undefined && isInFailedSuite(suite));
}

/** Undefined for a file. */
function nameOf(task) {
  if (task === undefined || task.filepath !== undefined) return undefined;
  return [nameOf(task.suite), task.name].filter(Boolean).join(" > ") || undefined;
}

module.exports = { attach, listenTo };
