import { DonewhenError } from "../../core/errors.ts";
import { redactedValueTest, redacts } from "../../observe/index.ts";
import { stepsOfRun } from "../steps.ts";
import { Mask } from "../turn/mask.ts";
import { keepRedactedValues, maskFromReads } from "../turn/run-mask.ts";
import type { RunStates } from "./observe-run.ts";

/**
 * Finds the values of redacted fields that the run's steps still show, such as one that the agent has just written, and
 * has them masked from now on. Undefined where the contract redacts nothing.
 */
export async function maskSpokenValues(run: RunStates): Promise<Mask | undefined> {
  if (!run.context.contract.sources.some(redacts)) return undefined;
  return searchSteps(run).catch((error: unknown) => {
    // A lost file must not end the read, since the record may still show a failure.
    if (error instanceof DonewhenError && error.code === "ledger_damaged") return undefined;
    throw error;
  });
}

async function searchSteps({ home, context, history, states }: RunStates): Promise<Mask | undefined> {
  const { contract } = context;
  const attempts = await stepsOfRun(home, history, contract);
  const lines = attempts.flatMap(({ steps }) => steps.filter((step) => step.role !== "turn"));
  const printed = attempts.flatMap(({ exit }) => (exit ? ({ role: "agent", text: exit.stderr } as const) : []));
  if (lines.length + printed.length === 0) return undefined;
  const snapshots = states
    .filter(({ source }) => redacts(source))
    .flatMap(({ source, beforeFile, afterFile }) =>
      [...new Set([beforeFile, afterFile])].map((file) => ({ source, file })),
    );
  const mask = new Mask(contract, history.seal.body.params, redactedValueTest(snapshots, context.salt()));
  const found = mask.recogniseIn([...lines, ...printed]);
  await keepRedactedValues(home, history, found);
  return maskFromReads(home, contract, history, found);
}
