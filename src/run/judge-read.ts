import { type Contract, isUntied } from "../core/contract/index.ts";
import { messageOf } from "../core/errors.ts";
import type { Evidence, Note, Observation, Reported } from "../core/judge/index.ts";
import { trimEvidence } from "../core/receipt/index.ts";
import type { RunContext } from "../observe/index.ts";
import type { Home, LedgerWriter } from "../store/index.ts";
import { keepDeletedRows } from "./deleted-rows.ts";
import { goesOn, historyOf, isGreen, type RecordedClaim, type RunHistory } from "./history.ts";
import { onMachine } from "./machine/live.ts";
import { observeRun, type RunStates } from "./observe/observe-run.ts";
import { hasWorkspaceChanged } from "./observe/sealed-files.ts";
import { maskSpokenValues } from "./observe/spoken-values.ts";
import { inWorktree } from "./observe/worktree.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import type { Result } from "./result.ts";
import { toldEvidence } from "./told.ts";
import { conversationOf } from "./turn/transcript.ts";

export interface Read {
  /** Absent where nobody has claimed. */
  readonly recorded?: RecordedClaim;
  /** True once `retry_for` has run out, so that a red or unknown read is final. */
  readonly isLastRead: boolean;
  /** The read before was red or unknown. The record was still moving then, so a green is read again after `settle`. */
  readonly followsRed?: boolean;
  /** A re-check under `holds_for`, with the finding to keep. */
  readonly held?: Evidence["held"];
}

/** A read that is judged, and not yet recorded. */
export interface JudgedRead extends Outcome, Pick<Read, "isLastRead" | "followsRed"> {
  readonly contract: Contract;
  /** Before they were trimmed. */
  readonly tables: Observation["tables"];
}

type Found = Observation & Pick<Evidence, "reported" | "statements">;

/** Records an outcome under the ledger's lock, or declines to. */
export type Keep = (ledger: LedgerWriter, outcome: Outcome) => Promise<Result | undefined>;

/** One read of the sources, for a claim that is already recorded. */
export function judgeRead(home: Home, sealed: RunContext, history: RunHistory, read: Read): Promise<JudgedRead> {
  return onMachine(home, sealed, async (placed, scratch) => {
    const context = inWorktree(placed, history, scratch);
    const { observed: seen, unwatched, states } = await observeRun(home, context, history, scratch);
    const run = { home, context, history, states, scratch };
    const mask = await maskSpokenValues(run);
    const recorded =
      mask && read.recorded?.message ? { ...read.recorded, message: mask.text(read.recorded.message) } : read.recorded;
    // Words that cannot be read are evidence of that, since the record may still show a failure.
    const told = await conversationOf(home, history).then(
      (turns) => toldEvidence(run, { observed: seen, unwatched }, read.held ? undefined : turns, mask),
      (fault: unknown) => ({
        unreadable: [...seen.unreadable, { record: "the conversation", reason: messageOf(fault) }],
      }),
    );
    const observed = { ...seen, ...told };
    const judge = (found: Found): JudgedRead => judgeFound(run, { ...read, recorded }, found, unwatched);

    const alone = judge(observed);
    const marked = mayBeAnothersDoing(alone) ? await withOverlappingRuns(run, observed) : undefined;
    const judged = marked === undefined ? alone : judge(marked);
    if (!isNewlyFalse(judged)) return judged;
    const workspaceChanged = await hasWorkspaceChanged(context, history.seal.body.premises);
    const reported = await testOwnChecks(run, read);
    if (workspaceChanged === undefined && reported === undefined) return judged;
    return judge({ ...(marked ?? observed), workspaceChanged, reported });
  });
}

function judgeFound({ context, history }: RunStates, read: Read, found: Found, unwatched: readonly Note[]): JudgedRead {
  const { contract, salt } = context;
  const { recorded, isLastRead, followsRed, held } = read;
  const claim = recorded ? { status: recorded.status, message: recorded.message } : null;
  const evidence = { ...trimEvidence(contract, found, salt), claim, held };
  return {
    ...outcomeOf(contract, history, evidence, unwatched),
    contract,
    tables: found.tables,
    isLastRead,
    followsRed,
  };
}

/** Whether the verdict rests on whose change it was. Looking for other runs takes time, so it is done only then. */
function mayBeAnothersDoing({ result, contract }: JudgedRead): boolean {
  const { verdict, changes, unexpected, incidents, checks } = result;
  if (verdict === "unknown" || changes.length === 0 || contract.sources.every(({ journal }) => journal)) return false;
  // A rule's list of changes may take another run's too, and they could earn the pass.
  if (verdict !== "not_done") return contract.rules.some((rule) => rule.with.some(isUntied));
  const failsOnRows = checks.some(
    (check) => check.status === "fail" && !(check.command || check.url || check.question),
  );
  return unexpected.length > 0 || incidents.length > 0 || failsOnRows;
}

async function withOverlappingRuns(run: RunStates, observed: Observation): Promise<Observation | undefined> {
  return (await import("./observe/overlapping-runs.ts")).markShared(run, observed);
}

/** Causes are looked for once, to explain the first verdict that calls its claim false. */
function isNewlyFalse(judged: JudgedRead): boolean {
  return judged.result.finding === "false_completion" && judged.evidence.atClaim === undefined && isFinal(judged);
}

async function testOwnChecks(run: RunStates, { recorded }: Read): Promise<Reported[] | undefined> {
  if (!recorded?.checks?.length) return undefined;
  return (await import("./observe/own-checks.ts")).rerunOwnChecks(run, recorded);
}

/** Records the verdict, unless another read is due. */
export async function recordRead(home: Home, read: JudgedRead, keep: Keep): Promise<Result | undefined> {
  const { id, entries, verdicts } = read.history;
  if (isFinal(read) && !read.evidence.held) await keepDeletedRows(home, read.history, read.contract, read.tables);
  return home.ledger.transaction(
    async (ledger) => {
      const latest = await upToDate(ledger, read);
      const [newest] = latest.history.verdicts.slice(verdicts.length).reverse();
      // A green from a slow read must not replace a red that may come from a later one.
      const isOvertaken = latest.result.verdict === "done" && newest !== undefined && newest.body.verdict !== "done";
      const missedTurn = isGreen(latest.result) && latest.history.entries.slice(entries.length).some(goesOn);
      return isFinal(latest) && !isOvertaken && !missedTurn ? keep(ledger, latest) : undefined;
    },
    id,
    entries,
  );
}

/** Judges again if the run has gained an entry meanwhile, such as another check's incident. */
async function upToDate(ledger: LedgerWriter, read: JudgedRead): Promise<JudgedRead> {
  const { contract, history, evidence, result } = read;
  const entries = await ledger.history(history.id);
  if (entries.at(-1)?.hash === history.entries.at(-1)?.hash) return read;
  return { ...read, ...outcomeOf(contract, historyOf(history.id, entries), evidence, result.unwatched) };
}

/** False where another read is due: a red or unknown under `retry_for`, or a green that has yet to hold for `settle`. */
function isFinal(read: JudgedRead): boolean {
  if (isGreen(read.result)) return !read.followsRed || read.contract.settle === 0;
  return read.result.incidents.length > 0 || read.isLastRead;
}
