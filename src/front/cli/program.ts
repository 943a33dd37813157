import { Command } from "commander";
import manifest from "../../../package.json" with { type: "json" };
import { declareAudit } from "./flags/audit.ts";
import { declareAuthoring } from "./flags/authoring.ts";
import { declareCustomer } from "./flags/customer.ts";
import { declareDemo } from "./flags/demo.ts";
import { declareEvals } from "./flags/evals.ts";
import { declareHooks } from "./flags/hooks.ts";
import { declareReceipts } from "./flags/receipts.ts";
import { declareRuns } from "./flags/runs.ts";
import { declareService } from "./flags/service.ts";
import { declareSources } from "./flags/sources.ts";
import { declareVerify } from "./flags/verify.ts";

const TOPICS = [
  declareDemo,
  declareVerify,
  declareSources,
  declareRuns,
  declareCustomer,
  declareHooks,
  declareAuthoring,
  declareReceipts,
  declareAudit,
  declareEvals,
  declareService,
];

const EPILOGUE = `
Exit codes: 0 done, 1 not done, 2 bad usage or input, 3 needs review, 4 unknown.
State lives in $DONEWHEN_HOME. New here? Try: donewhen demo`;

/** Every command and flag. A command's code is loaded only when it runs. */
export function createProgram(): Command {
  const program = new Command("donewhen")
    .description("Decides whether an agent is done from the system of record, not from what the agent says.")
    .version(manifest.version)
    .addHelpText("after", EPILOGUE)
    .configureOutput({ outputError: () => {} })
    .exitOverride();

  for (const declare of TOPICS) declare(program);
  return program;
}
