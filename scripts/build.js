import { cpSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "tsdown";

const require = createRequire(import.meta.url);

// What is started as a process. Code finds each through `imports` in package.json.
const PROGRAMS = {
  cli: "src/front/cli/main.ts",
  "query-process": "src/observe/query/query-process.ts",
  "demo-agent": "src/front/demo/demo-agent.ts",
};
// A file of its own, which only a contract with rules loads. The package's entry takes 30 ms to load and its parser 4.
// It does not export the parser, so package.json pins its version.
const CEL_PARSER = join(dirname(require.resolve("@marcbachmann/cel-js")), "parser.js");
const CROSS_SPAWN = ["cross-spawn", "isexe", "path-key", "shebang-command", "shebang-regex", "which"];
const BUNDLED = [
  "@noble/hashes",
  "@marcbachmann/cel-js",
  "big.js",
  "commander",
  "eslint-visitor-keys",
  "diff",
  "fzstd",
  "is-network-error",
  "p-limit",
  "p-retry",
  "picocolors",
  "stream-chain",
  "stream-json",
  "toml-eslint-parser",
  "yocto-queue",
  ...CROSS_SPAWN,
];

rmSync("dist", { recursive: true, force: true });

// Each entry is built by itself, so that what the library loads has no say in how the command's code is split.
for (const [name, file] of Object.entries({ index: "src/index.ts", cel: CEL_PARSER, ...PROGRAMS })) {
  await build({
    config: false,
    entry: { [name]: file },
    // Node loads CommonJS faster than ES modules, and a hook starts the command after every turn of an agent.
    format: "cjs",
    target: "node20.19",
    outExtensions: () => ({ js: ".js" }),
    deps: { alwaysBundle: BUNDLED },
    // No module is imported for its side effects, so an import through an index.ts loads only what it names.
    treeshake: { moduleSideEffects: false },
    outputOptions: { dynamicImportInCjs: false, comments: false },
    clean: false,
    dts: false,
    logLevel: "error",
  });
}

// Type declarations take most of the time, and only a package needs them.
if (!process.argv.includes("--no-types")) {
  await build({ config: false, entry: "src/index.ts", clean: false, dts: { emitDtsOnly: true }, logLevel: "error" });
}

// These run inside a project's own Node and Python, as they are written.
cpSync("src/sandbox/runners/reporters", "dist/reporters", { recursive: true });

writeManifest();
writeModuleEntry();
writeLicences();

/** Node looks for `type` and `imports` in the nearest package.json only. */
function writeManifest() {
  const { imports } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync("dist/package.json", JSON.stringify({ type: "commonjs", imports }).replaceAll("./dist/", "./"));
}

function writeModuleEntry() {
  const names = Object.keys(require("../dist/index.js"));
  writeFileSync("dist/index.mjs", `export { ${names.join(", ")} } from "./index.js";\n`);
}

function writeLicences() {
  const licenceOf = (name) => {
    const folder = require.resolve
      .paths(name)
      .map((modules) => join(modules, name))
      .find(existsSync);
    const file = readdirSync(folder).find((file) => /^licen[cs]e/i.test(file));
    return `${name}\n\n${readFileSync(join(folder, file), "utf8")}`;
  };
  writeFileSync("dist/LICENSES.txt", BUNDLED.map(licenceOf).join("\n\n"));
}
