// Waits for a runner to be loaded, and only then loads its reporter.
const Module = require("node:module");
const { realpathSync } = require("node:fs");
const { guarded, isNested, isWorker } = require("./results.cjs");

/** A reporter may `edit` the source of its runner's module, and `attach` itself to the exports. */
const COMMON_JS = [
  [/[\\/]@jest[\\/]core[\\/]build[\\/](?:index|ReporterDispatcher)\.js$/, "./jest.cjs"],
  [/[\\/]jest-cli[\\/]build[\\/]reporter_?dispatcher\.js$/i, "./jest.cjs"],
  [/[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/, "./mocha.cjs"],
  [/[\\/]tape[\\/]lib[\\/]results\.js$/, "./tape.cjs"],
];
/** These are ES modules, known by the program that was started. A reporter gets the folder of the package. */
const PROGRAMS = [
  [/^(.*[\\/]vitest)[\\/](?:vitest\.mjs|dist[\\/]cli(?:-wrapper)?\.js)$/, "./vitest.cjs"],
  [/^(.*[\\/]ava)[\\/]entrypoints[\\/]cli\.m?js$/, "./ava.cjs"],
];

if (!isNested) require("./node-test.cjs").watch();
if (!isNested && !isWorker) {
  // The shim took itself off PATH, and the scripts that npm starts need it too.
  if (process.env.DONEWHEN_NODE_SHIM) process.env.PATH = `${process.env.DONEWHEN_NODE_SHIM}:${process.env.PATH}`;
  watchModules();
  guarded(watchProgram)();
}

/** Resolving ends before a module runs, so this leaves no frame in the stack of what the module throws. */
function watchModules() {
  const resolveFilename = Module._resolveFilename;
  const seen = new Set();
  Module._resolveFilename = function (...args) {
    const file = resolveFilename.apply(this, args);
    const [, reporter] = COMMON_JS.find(([pattern]) => pattern.test(file)) ?? [];
    if (reporter !== undefined && !seen.has(file)) {
      seen.add(file);
      guarded(() => onceCompiled(file, require(reporter)))();
    }
    return file;
  };
}

function onceCompiled(file, { edit, attach }) {
  const compile = Module.prototype._compile;
  Module.prototype._compile = function watched(source, name, ...rest) {
    if (name !== file) return compile.call(this, source, name, ...rest);
    if (Module.prototype._compile === watched) Module.prototype._compile = compile;
    const value = compile.call(this, edit?.(source) ?? source, name, ...rest);
    guarded(() => attach?.(this.exports))();
    return value;
  };
}

function watchProgram() {
  const program = realpathSync(process.argv[1]);
  for (const [pattern, reporter] of PROGRAMS) {
    const [, folder] = pattern.exec(program) ?? [];
    if (folder !== undefined)
      require(reporter)
        .attach(folder)
        .catch(() => {});
  }
}
