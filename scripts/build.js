import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { build } from "tsdown";
import { loadOnUse } from "./build/load-on-use.js";

const BUNDLED = ["big.js", "commander", "picocolors"];
const SELDOM_USED = ["re2js", "node:child_process", "node:fs/promises", "node:net", "node:stream/consumers"];

// Each chunk takes all that its files import and no earlier one has taken, so a short command loads few files.
const CHUNKS = {
  check: ["cli/program.ts", "cli/commands/check.ts", "sources/sqlite/open-sqlite.ts"],
  stop: ["cli/commands/hook-stop.ts", "logs/claim-from-log.ts", "sources/export/open-export.ts"],
  account: ["runs/observe/test-account.ts"],
};

const groups = Object.entries(CHUNKS).map(([name, files], index, all) => ({
  name,
  priority: all.length - index,
  test: (id) => files.some((file) => id.replaceAll("\\", "/").endsWith(`/src/${file}`)),
}));

// CommonJS, because Node's loader of ES modules is slow to start and takes no code cache.
await build({
  config: false,
  entry: {
    index: "src/index.ts",
    cli: "src/cli/start/launch.ts",
    precompile: "src/cli/start/precompile.ts",
    main: "src/cli/main.ts",
    "query-process": "src/snapshot/query/query-process.ts",
    "demo-agent": "src/demo/demo-agent.ts",
    "survey-thread": "src/audit/survey/survey-thread.ts",
  },
  format: "cjs",
  target: "node20.19",
  outExtensions: () => ({ js: ".js" }),
  deps: { alwaysBundle: BUNDLED },
  outputOptions: { dynamicImportInCjs: false, comments: false, codeSplitting: { groups } },
  plugins: [loadOnUse(SELDOM_USED)],
  dts: false,
  logLevel: "error",
});

// Type declarations take most of the time, and only a package needs them.
if (!process.argv.includes("--no-types")) {
  await build({ config: false, entry: "src/index.ts", clean: false, dts: { emitDtsOnly: true }, logLevel: "error" });
}

writeManifest();
writeModuleEntry();
writeLicences();
execFileSync(process.execPath, ["dist/precompile.js"]);

/** Node looks for `type` and `imports` in the nearest package.json only. */
function writeManifest() {
  const { imports } = JSON.parse(readFileSync("package.json", "utf8"));
  writeFileSync("dist/package.json", JSON.stringify({ type: "commonjs", imports }).replaceAll("./dist/", "./"));
}

function writeModuleEntry() {
  const names = Object.keys(createRequire(import.meta.url)("../dist/index.js"));
  writeFileSync("dist/index.mjs", `export { ${names.join(", ")} } from "./index.js";\n`);
}

function writeLicences() {
  const licenceOf = (name) => {
    const file = readdirSync(`node_modules/${name}`).find((file) => /^licen[cs]e/i.test(file));
    return `${name}\n\n${readFileSync(`node_modules/${name}/${file}`, "utf8")}`;
  };
  writeFileSync("dist/LICENSES.txt", BUNDLED.map(licenceOf).join("\n\n"));
}
