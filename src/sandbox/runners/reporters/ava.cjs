// AVA takes no reporter, so this listens to the state of its run.
const { join } = require("node:path");
const { pathToFileURL } = require("node:url");
const results = require("./results.cjs");

const FAULTS = ["hook-failed", "uncaught-exception", "unhandled-rejection", "internal-error", "worker-failed"];
const registered = new Map();

async function attach(folder) {
  const { prototype } = (await import(pathToFileURL(join(folder, "lib", "run-status.js")))).default;
  const { emitStateChange } = prototype;
  const { default: Api } = await import(pathToFileURL(join(folder, "lib", "api.js")));
  const { run } = Api.prototype;
  Api.prototype.run = function (...args) {
    results.guarded(results.begin)();
    return run.apply(this, args);
  };
  prototype.emitStateChange = function (event) {
    results.guarded(record)(event);
    return emitStateChange.call(this, event);
  };
}

function record({ type, testFile, title, skip, todo, knownFailing, err }) {
  const key = `${testFile} ${title}`;
  if (type === "selected-test") registered.set(key, results.register(testFile, title));
  if (type === "selected-test" && (skip || todo)) registered.get(key)({ status: "skipped" });
  else if (type === "test-passed") registered.get(key)({ status: knownFailing ? "skipped" : "passed" });
  else if (type === "test-failed") registered.get(key)({ status: "failed", message: messageOf(err) });
  else if (FAULTS.includes(type)) results.fault(testFile, messageOf(err), title);
}

function messageOf(error) {
  const details = error?.formattedDetails ?? error?.values ?? [];
  const parts = details.flatMap(({ label, formatted }) => [label, formatted]);
  return [error?.message ?? error?.formattedError, ...parts].filter(Boolean).join("\n");
}

module.exports = { attach };
