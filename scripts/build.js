import { build } from "tsdown";
import { requireExternals } from "./require-externals.js";

const STARTS_OF_A_CHECK = /src\/(?:cli\/commands\/check|sources\/sqlite\/open-sqlite)\.ts$/;

await build({
  config: false,
  entry: {
    index: "src/index.ts",
    cli: "src/cli/main.ts",
    "query-process": "src/snapshot/query/query-process.ts",
    "demo-agent": "src/demo/demo-agent.ts",
    "survey-thread": "src/audit/survey/survey-thread.ts",
  },
  target: "node20.19",
  fixedExtension: false,
  // Node takes about a millisecond for each file that it loads, so all that a check needs is in one.
  outputOptions: { codeSplitting: { groups: [{ name: "core", test: STARTS_OF_A_CHECK }] } },
  plugins: [requireExternals],
  // Type declarations take most of the time, and only a package needs them.
  dts: !process.argv.includes("--no-types"),
  logLevel: "error",
});
