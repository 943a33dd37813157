// Writes one process's results, a line of JSON for each. script-results.ts reads them.
const { openSync, realpathSync, writeSync } = require("node:fs");
const { join } = require("node:path");

const { stringify } = JSON;
const { env } = process;
const REPORTS = join(__dirname, "..", "..");
const PRELOAD = /\s*--require (?:"[^"]*|\S*)donewhen-reporters[\\/]+preload\.cjs"?/;
const MESSAGE_LENGTH = 4000;
const WITHDRAWN = { status: "withdrawn" };
// Shells and coverage tools set these anew for each process.
const INCIDENTAL = /^(?:_|SHLVL|OLDPWD|NODE_V8_COVERAGE|NYC_.*)$/;

const nodeOptions = env.NODE_OPTIONS;
/** True in a process that a runner started to run some of its tests. */
const isWorker = env.DONEWHEN_RUNNER_PID === `${process.ppid}` && env.NODE_TEST_CONTEXT !== undefined;
/** True in any other process below a runner. A runner there is something that the tests try out. */
const isNested = env.DONEWHEN_RUNNER !== undefined && !isWorker;

let descriptor;
let unwritten = "";
let lastId = 0;

/** Says that a runner runs in this process. What its tests start from now on is left alone. */
function begin() {
  if (descriptor !== undefined) return;
  const setup = env.DONEWHEN_RUNNER ?? setupDigest();
  descriptor = openSync(join(REPORTS, "results", `${Date.now()}-${process.pid}.jsonl`), "a");
  write({ setup, hidden: env.DONEWHEN_HIDDEN && realpathSync(env.DONEWHEN_HIDDEN) });
  env.DONEWHEN_RUNNER = setup;
  delete env.DONEWHEN_RUNNER_PID;
  if (env.PATH)
    env.PATH = env.PATH.split(":")
      .filter((entry) => !entry.startsWith(`${REPORTS}/`))
      .join(":");
  const own = env.NODE_OPTIONS?.replace(PRELOAD, "").trim();
  if (own) env.NODE_OPTIONS = own;
  else delete env.NODE_OPTIONS;
}

/** Has the processes that this runner starts itself report too. */
function includeWorkers() {
  env.DONEWHEN_RUNNER_PID = `${process.pid}`;
  if (!PRELOAD.test(env.NODE_OPTIONS ?? ""))
    env.NODE_OPTIONS = `${env.NODE_OPTIONS ?? ""} ${PRELOAD.exec(nodeOptions)}`;
}

/** Notes a test as unreached. Gives a function that replaces this with its result. `variant` tells the projects of a run apart. */
function register(file, name, variant) {
  begin();
  const id = ++lastId;
  write({ id, file, name, variant, status: "unreached" });
  return (result) => write({ id, file, name, variant, ...result, message: result.message?.slice(0, MESSAGE_LENGTH) });
}

/** A failure outside any test. Without a name, it is the file's. Gives a function that withdraws it. */
function fault(file, message, name) {
  const finish = register(file, name);
  finish({ status: "failed", message, isLoadFailure: true });
  return () => finish(WITHDRAWN);
}

function write(record) {
  unwritten += `${stringify(record)}\n`;
  try {
    writeSync(descriptor, unwritten);
    unwritten = "";
  } catch {
    // A test may have put a mock in place of the file system. The line goes out with the next one.
  }
}

/** Tells a command that is tried again from the same tests under other settings. */
function setupDigest() {
  const variables = Object.entries(env).filter(([name]) => !INCIDENTAL.test(name));
  const setup = [process.execPath, process.execArgv, process.argv, process.cwd(), variables.sort()];
  return require("node:crypto").createHash("sha256").update(stringify(setup)).digest("hex").slice(0, 16);
}

function messageOf(error) {
  if (typeof error?.message !== "string")
    return typeof error === "string" ? error : require("node:util").inspect(error);
  return error.name && !error.message.startsWith(error.name) ? `${error.name}: ${error.message}` : error.message;
}

/** A fault in a reporter must not become the command's. Tests that it misses stay unreached or absent. */
function guarded(listener) {
  return (...args) => {
    try {
      return listener(...args);
    } catch {
      return undefined;
    }
  };
}

module.exports = { begin, fault, guarded, includeWorkers, isNested, isWorker, messageOf, register, WITHDRAWN };
