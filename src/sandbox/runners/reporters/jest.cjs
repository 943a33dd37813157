// `--reporters` would replace the project's own, so this joins the list that Jest keeps of them.
const results = require("./results.cjs");

const { guarded, messageOf } = results;
const STATUSES = { passed: "passed", failed: "failed" };

function edit(source) {
  return source.replace(
    "this._reporters = [];",
    `this._reporters = [require(${JSON.stringify(__filename)}).reporter()];`,
  );
}

function reporter() {
  /** By file and project: the functions that record each test, by name, and the one that withdraws `unfinished`. */
  const files = new Map();
  const fileOf = ({ path, context }) => {
    const variant = context.config.displayName?.name ?? context.config.id ?? context.config.name;
    const key = `${variant} ${path}`;
    if (!files.has(key)) files.set(key, { path, variant, tests: new Map() });
    return files.get(key);
  };
  return {
    onRunStart: guarded(() => results.begin()),
    // Jest names no test before it ends, so a process that exits midway can only be told by its file.
    onTestStart: guarded((test) => {
      fileOf(test).withdraw = results.fault(test.path, "The process ended before this file's tests did.");
    }),
    onTestCaseResult: guarded((test, result) => {
      const file = fileOf(test);
      const earlier = file.tests.get(nameOf(result))?.length ?? 0;
      record(file, result, result.invocations > 1 && earlier > 0 ? earlier - 1 : earlier);
    }),
    onTestResult: guarded((test, { testResults, testExecError, failureMessage }) => {
      const file = fileOf(test);
      for (const finish of [...file.tests.values()].flat()) finish(results.WITHDRAWN);
      file.tests.clear();
      for (const result of testResults) record(file, result, file.tests.get(nameOf(result))?.length ?? 0);
      file.withdraw?.();
      if (testExecError) results.fault(test.path, loadMessage(testExecError, failureMessage));
    }),
    onRunComplete: guarded((_contexts, { runExecError }) => {
      for (const { withdraw } of files.values()) withdraw?.();
      if (runExecError) results.fault(undefined, messageOf(runExecError));
    }),
    getLastError() {},
  };
}

/** `index` counts the file's tests of this name. */
function record({ path, variant, tests }, result, index) {
  const name = nameOf(result);
  const named = tests.get(name) ?? [];
  tests.set(name, named);
  named[index] ??= results.register(path, name, variant);
  const status = result.failing && result.status === "passed" ? "skipped" : (STATUSES[result.status] ?? "skipped");
  named[index]({ status, message: withoutStack(result.failureMessages[0] ?? ""), isFlaky: result.invocations > 1 });
}

function nameOf({ ancestorTitles, title }) {
  return [...ancestorTitles, title].join(" > ");
}

/** For a syntax error, Jest puts a page of advice before the cause. */
function loadMessage(error, formatted) {
  return withoutStack((error.message || error.stack || formatted).replace(/^[\s\S]*?\bDetails:\S*\n/, ""));
}

function withoutStack(text) {
  return text.replace(/\n\s+at [\s\S]*/, "");
}

module.exports = { edit, reporter };
