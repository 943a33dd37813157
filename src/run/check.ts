import type { LogProblem } from "../claims/index.ts";
import type { Contract } from "../core/contract/index.ts";
import { messageOf } from "../core/errors.ts";
import { type Fields, parseJson } from "../core/values/index.ts";
import { waitUntil } from "../io/index.ts";
import type { Progress } from "../observe/index.ts";
import type { Home } from "../store/index.ts";
import { ASSUMED_CLAIM, type ClaimOptions, ownersClaim, type ReadClaim, withLog } from "./claim.ts";
import { isGreen, readHistory, record } from "./history.ts";
import { judgeRead, recordRead } from "./judge-read.ts";
import { requireMachine } from "./machine/live.ts";
import { contextOf } from "./observe/observe-run.ts";
import { outcomeOf } from "./outcome.ts";
import { recordVerdict } from "./receipts.ts";
import type { Result } from "./result.ts";

export interface CheckOptions extends ClaimOptions {
  readonly onProgress?: (progress: Progress) => void;
}

/** What front ends pass: the library's options, and a listener for faults in the agent's log. */
export interface CheckRequest extends CheckOptions, Pick<ReadClaim, "exit"> {
  readonly onLogProblem?: (problem: LogProblem) => void;
}

const FIRST_PAUSE = 250;
const LONGEST_PAUSE = 15_000;

/** The owner's check of a run in this home. */
export async function checkRun(home: Home, id: string, request: CheckRequest): Promise<Result> {
  const said = await withLog(request, request.onLogProblem);
  await recordClaim(home, id, said);
  return judgeClaim(home, id, { onProgress: request.onProgress });
}

/** The claim is recorded before anything is read, so it is kept whatever becomes of the check. */
async function recordClaim(home: Home, id: string, said: ReadClaim): Promise<void> {
  const history = await readHistory(home.ledger, id);
  const context = contextOf(home, history);
  requireMachine(context);
  const first = history.claims.length === 0 ? ASSUMED_CLAIM : undefined;
  const claim = (await ownersClaim(home, context.contract, history, said)) ?? first;
  if (claim !== undefined) await home.ledger.transaction((ledger) => record(ledger, id, "claim", claim));
}

/** Observes and judges the run's last claim, again while `retry_for` lasts, and records the verdict with its receipt. */
export async function judgeClaim(
  home: Home,
  id: string,
  { onProgress }: Pick<CheckOptions, "onProgress">,
): Promise<Result> {
  const claimed = await readHistory(home.ledger, id);
  const recorded = claimed.claims.at(-1)?.body;
  const context = contextOf(home, claimed, onProgress);
  const { settle, retryFor } = context.contract;
  await waitUntil(Date.now() + settle);
  const lastChance = Date.now() + retryFor;
  let followsRed = false;
  for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    const read = { recorded, followsRed, isLastRead: Date.now() >= lastChance };
    const judged = await judgeRead(home, context, await readHistory(home.ledger, id), read);
    const result = await recordRead(home, judged, (ledger, outcome) => recordVerdict(home, ledger, outcome));
    if (result !== undefined) return result;
    followsRed = !isGreen(judged.result);
    await waitUntil(followsRed ? Math.min(Date.now() + pause, lastChance) : Date.now() + settle);
  }
}

/** Nobody sees the exit code of a hook or an MCP server, so there a check that broke down is recorded as unknown. */
export function recordFault(home: Home, run: string, contract: Contract, fault: unknown): Promise<Result> {
  return home.ledger.transaction(async (ledger) => {
    const history = await readHistory(ledger, run);
    const reason = `the check broke down: ${messageOf(fault)}`;
    const found = {
      run,
      params: parseJson(history.seal.body.params) as Fields,
      tables: [],
      queries: [],
      unreadable: ["donewhen", ...contract.sources.map(({ name }) => name)].map((record) => ({ record, reason })),
      protection: { error: reason },
      claim: { status: history.claims.at(-1)?.body.status ?? "done" },
    };
    return recordVerdict(home, ledger, outcomeOf(contract, history, found, []));
  });
}
