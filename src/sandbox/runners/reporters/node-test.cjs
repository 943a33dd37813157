// Node refuses a reporter that is added to the user's own, and reports late. So this watches the tests themselves,
// which are async resources, in the process that runs them.
const { readFileSync } = require("node:fs");
const { basename, resolve } = require("node:path");
const results = require("./results.cjs");

const { guarded, messageOf } = results;
const { queueMicrotask } = globalThis;
const TEST_FILE = /[._-](?:test|spec)\.[cm]?[jt]sx?$/;
const STDERR_LENGTH = 4000;

const entry = process.argv[1];
const folder = process.cwd();
/** Tests whose constructor may not have finished. */
const created = [];
/** The tests without a result, by the depth and name that events give. */
const open = new Map();
const roots = new Set();
const stderr = new Map();
let isWatching = false;
let hasOwnTests = false;
let hasFailure = false;

function watch() {
  if (results.isWorker || process.execArgv.includes("--test")) guarded(start)();
  // Async hooks slow every promise, so they wait until node:test sets itself up, which listens for this event.
  else process.on("newListener", (event) => event === "beforeExit" && isLoaded() && guarded(start)());
  process.on("uncaughtExceptionMonitor", guarded(onCrash));
}

function isLoaded() {
  return process.moduleLoadList.includes("NativeModule internal/test_runner/harness");
}

function start() {
  if (isWatching) return;
  isWatching = true;
  results.begin();
  const init = (_id, type, _trigger, resource) => type === "Test" && onCreated(resource);
  require("node:async_hooks").createHook({ init }).enable();
  process.on("exit", guarded(onExit));
}

function onCreated(test) {
  if (isFile(test) && !hasOwnTests && !results.isWorker) results.includeWorkers();
  if (created.push(test) === 1) queueMicrotask(guarded(registerCreated));
}

function registerCreated() {
  for (const test of created.splice(0)) {
    // Hooks and the root have no parent. A test that calls run() is trying the runner out.
    if (!test.parent || (isFile(test) && (hasOwnTests || results.isWorker))) continue;
    hasOwnTests ||= !isFile(test);
    listenTo(rootOf(test));
    const isTest = !isFile(test) && !isPlaceholder(test) && test.constructor.name !== "Suite";
    const key = `${test.nesting} ${test.name}`;
    if (!open.has(key)) open.set(key, new Map());
    open.get(key).set(test, isTest ? results.register(fileOf(test), nameOf(test)) : undefined);
  }
}

function listenTo(root) {
  if (roots.has(root)) return;
  roots.add(root);
  const onEnded = guarded(({ nesting, name }) => {
    registerCreated();
    recordEnded(open.get(`${nesting} ${name}`) ?? new Map());
  });
  for (const event of ["test:complete", "test:pass", "test:fail"]) root.reporter.on(event, onEnded);
  root.reporter.on("test:stderr", guarded(keepStderr));
}

function keepStderr({ file, message }) {
  const path = resolve(folder, file);
  stderr.set(path, `${stderr.get(path) ?? ""}${message}`.slice(-STDERR_LENGTH));
}

function recordEnded(tests) {
  for (const [test, finish] of tests) {
    if (test.endTime === null) continue;
    tests.delete(test);
    const status = statusOf(test);
    hasFailure ||= status === "failed";
    const message = status === "failed" ? failureOf(test) : undefined;
    if (finish !== undefined) finish({ status, message });
    else if (status === "failed")
      results.fault(fileOf(test), message, isFile(test) || isPlaceholder(test) ? undefined : nameOf(test));
  }
}

function statusOf(test) {
  const kind = test.error?.failureType;
  if (isTodo(test)) return "skipped";
  // The subtests that failed are listed themselves.
  if (kind === "subtestsFailed") return "passed";
  if (kind === "cancelledByParent" && test.startTime === test.endTime) return "unreached";
  if (!test.passed) return "failed";
  return test.skipped || test.filtered || test.expectFailure ? "skipped" : "passed";
}

function failureOf(test) {
  const { error } = test;
  if (error?.exitCode === undefined) return messageOf(error?.cause ?? error);
  return `The process ended with ${error.signal ?? `exit code ${error.exitCode}`}.\n${stderr.get(fileOf(test)) ?? ""}`;
}

/** Once tests run, node:test catches an exception and gives it to one of them. */
function onCrash(error) {
  const isStarting = ({ harness }) => harness.bootstrapComplete === false || harness.bootstrapPromise;
  if (!isWatching && !isLoaded()) return;
  start();
  registerCreated();
  const isCaught = roots.size === 0 ? process.listenerCount("uncaughtException") > 0 : ![...roots].some(isStarting);
  if (isCaught) return;
  hasFailure = true;
  results.fault(entry, messageOf(error));
}

function onExit(code) {
  registerCreated();
  for (const tests of open.values()) {
    recordEnded(tests);
    for (const [test, finish] of tests) if (test.filtered || test.skipped) finish?.({ status: "skipped" });
  }
  if (!hasOwnTests && results.isWorker && code === 0 && isEndedByImport()) {
    results.fault(entry, "Something that this file loads called process.exit(0) before any test was registered.");
  }
  if (!hasOwnTests) return;
  for (const { hooks, diagnostics } of roots) {
    const failed = hooks.after.find(({ error }) => error);
    const late = diagnostics.find((text) => text.startsWith?.("Error: "));
    if (failed !== undefined) results.fault(fileOf(failed), failureOf(failed));
    else if (late !== undefined) results.fault(entry, late);
    else if (code !== 0 && !hasFailure) results.fault(entry, `The process ended with exit code ${code}.`);
  }
}

/** A file may end itself, as on a system that it is not meant for. */
function isEndedByImport() {
  const frames = new Error().stack.split("\n");
  const exit = frames.findIndex((frame) => frame.includes("at process.exit "));
  return exit >= 0 && !frames[exit + 1]?.includes(basename(entry)) && readFileSync(entry, "utf8").includes("node:test");
}

/** Stands for a file that `node --test` runs in a process of its own. */
function isFile(test) {
  return test.constructor.name === "FileTest";
}

/** Stands for a file that registered no test, where all files run in one process. */
function isPlaceholder(test) {
  return test.nesting === 0 && test.loc?.line === 1 && test.loc.file === resolve(folder, test.name);
}

function isTodo(test) {
  return test !== null && (test.isTodo || isTodo(test.parent));
}

function rootOf(test) {
  return test.parent === null ? test : rootOf(test.parent);
}

function nameOf({ name, parent }) {
  return parent.parent === null ? name : `${nameOf(parent)} > ${name}`;
}

/** A test that a helper declares belongs to the file that called the helper. */
function fileOf(test) {
  if (isFile(test)) return resolve(folder, test.name);
  const declared = test.loc?.file ?? "";
  if (TEST_FILE.test(declared)) return declared;
  return test.parent?.parent ? fileOf(test.parent) : test.entryFile || entry || declared;
}

module.exports = { watch };
