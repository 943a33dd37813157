import type { Contract } from "../core/contract/index.ts";
import { memoize } from "../core/values/index.ts";
import type { Home } from "../store/index.ts";
import type { AgentExit } from "./agent/account.ts";
import type { RecordedClaim, RunHistory, RunSoFar, TurnEnd } from "./history.ts";
import { readFile } from "./run-files.ts";
import { type TranscriptLine, withDraftsSent } from "./turn/merge.ts";
import { maskFromReads } from "./turn/run-mask.ts";
import { linesSoFar, type ReadPart, readTranscript, type StoredPart } from "./turn/transcript.ts";

/** A message, a call, or how a turn was judged. */
export type RunStep = TranscriptLine | ({ readonly role: "turn" } & TurnEnd);

/** What the agent did up to one claim, or has done since the last. */
export interface AttemptSteps {
  readonly steps: readonly RunStep[];
  /** How many early steps were too many to keep. */
  readonly omitted?: number;
  readonly claim?: RecordedClaim;
  readonly exit?: AgentExit;
  /** The index among the run's verdicts of the last one on this claim. */
  readonly verdict?: number;
}

const MOST_PARTS = 5000;

/** All that is known of what the agent said and did, in order, and masked. A pruned run has only what the ledger holds. */
export async function stepsOfRun(home: Home, history: RunHistory, contract: Contract): Promise<AttemptSteps[]> {
  const parts: ReadPart = history.pruned
    ? async () => ({ from: 0, lines: [] })
    : memoize(MOST_PARTS, (digest) => readFile<StoredPart>(home, digest));
  const mask = await maskFromReads(home, contract, history);
  const attempts: AttemptSteps[] = [];
  let before: RunSoFar = { entries: [], claims: [], turns: [], verdicts: [] };
  let linesBefore: readonly TranscriptLine[] = [];
  for (const upTo of attemptEnds(history)) {
    const stored = await linesSoFar(upTo, parts);
    const lines = upTo.turns.at(-1)?.result?.status === "pass" ? withDraftsSent(stored) : stored;
    const told = await readTranscript(parts, before.turns.at(-1)?.transcript);
    const start = linesRetold(linesBefore, lines, told.lines.length);
    const claims = upTo.claims.slice(before.claims.length).map(({ body }) => body);
    const last = claims.findLast(({ transcript }) => transcript) ?? upTo.turns.at(-1);
    const ending = history.pruned ? undefined : claims.findLast((claim) => claim.exit)?.exit;
    const exit = ending === undefined ? undefined : await readFile<AgentExit>(home, ending);
    attempts.push({
      steps: await withTurns(mask.lines(lines.slice(start)), upTo.turns.slice(before.turns.length), parts),
      omitted: last?.transcript === undefined ? undefined : (await parts(last.transcript)).omitted,
      claim: claims.at(-1),
      exit: exit && { ...exit, stderr: mask.text(exit.stderr) },
      verdict: upTo.verdicts.length > before.verdicts.length ? upTo.verdicts.length - 1 : undefined,
    });
    before = upTo;
    linesBefore = lines;
  }
  return attempts;
}

/**
 * The run as it stood at the end of each attempt. One ends with the verdicts on a claim, when the agent speaks or claims
 * again, or the owner hands in a new log.
 */
function attemptEnds(history: RunHistory): RunSoFar[] {
  const ends: RunSoFar[] = [];
  const seen = { claim: 0, turn: 0, verdict: 0 };
  let last: RecordedClaim | undefined;
  let hasLog = false;
  for (const [index, { kind }] of history.entries.entries()) {
    const claim = kind === "claim" ? history.claims[seen.claim]?.body : undefined;
    const isNewLog = hasLog && claim?.transcript !== undefined && claim.transcript !== last?.transcript;
    if (last !== undefined && (kind === "turn" || kind === "say" || claim?.by === "agent" || isNewLog)) {
      ends.push({
        entries: history.entries.slice(0, index),
        claims: history.claims.slice(0, seen.claim),
        turns: history.turns.slice(0, seen.turn),
        verdicts: history.verdicts.slice(0, seen.verdict),
      });
      last = undefined;
      hasLog = false;
    }
    if (kind === "claim" || kind === "turn" || kind === "verdict") seen[kind]++;
    last = claim ?? last;
    hasLog ||= claim?.transcript !== undefined;
  }
  return [...ends, history];
}

/**
 * How many lines at the start were shown under an earlier attempt. A log that goes on from the last one repeats all of
 * it. Any other is a fresh start, however like the last, and repeats only the turns.
 */
function linesRetold(before: readonly TranscriptLine[], lines: readonly TranscriptLine[], ofTurns: number): number {
  const differing = before.findIndex((line, index) => !isSameLine(line, lines[index]));
  const common = differing < 0 ? before.length : differing;
  return common === before.length && lines.length > common ? common : Math.min(common, ofTurns);
}

/** Puts each turn's result after the last line that it judged. */
async function withTurns(
  lines: readonly TranscriptLine[],
  turns: RunHistory["turns"],
  parts: ReadPart,
): Promise<RunStep[]> {
  const steps: RunStep[] = [];
  let next = 0;
  let previous: string | undefined;
  for (const { transcript, result } of turns) {
    const judged =
      transcript === undefined || transcript === previous ? undefined : (await parts(transcript)).lines.at(-1);
    const end = lines.findIndex((line, index) => index >= next && isSameLine(line, judged)) + 1;
    steps.push(...lines.slice(next, end), ...(result ? [{ role: "turn", ...result } as const] : []));
    next = Math.max(next, end);
    previous = transcript;
  }
  return [...steps, ...lines.slice(next)];
}

function isSameLine(one: TranscriptLine, other: TranscriptLine | undefined): boolean {
  if (one.role === "call")
    return other?.role === "call" && one.name === other.name && one.arguments === other.arguments;
  return one.role === other?.role && one.text === other.text;
}
