import { cpSync, mkdirSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import type { Runner } from "./runner.ts";
import { readScriptResults } from "./script-results.ts";

// Coverage tools and transpilers leave alone what lies in a node_modules.
const REPORTERS = "node_modules/donewhen-reporters";

/** The runners of JavaScript and Python. Each interpreter loads a reporter as it starts, which waits for a runner. */
export const scriptRunners: Runner = (context) => {
  const { env, reports } = context;
  const results = join(reports.onHost, "results");
  mkdirSync(results);
  const source = dirname(createRequire(import.meta.url).resolve("#reporters/preload.cjs"));
  cpSync(source, join(reports.onHost, REPORTERS), { recursive: true });
  const preload = `${reports.inside}/${REPORTERS}/preload.cjs`;
  return {
    env: {
      NODE_OPTIONS:
        `${env.NODE_OPTIONS ?? ""} --require ${/[\s\\]/.test(preload) ? JSON.stringify(preload) : preload}`.trim(),
    },
    collect: async () => readScriptResults(results, context.workspace.inside),
  };
};
