import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { ToolCall, Trajectory, Turn } from "../../claims/index.ts";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { type Fields, parseJson, stringifyJson } from "../../core/values/index.ts";
import { type Home, type LedgerWriter, SnapshotDamaged } from "../../store/index.ts";
import { withoutCredentials } from "../credentials.ts";
import { exchangesOf, messagesOf } from "../customer/conversation.ts";
import { claimsSinceTurn, lastOf, type RunHistory, record } from "../history.ts";
import { isFeedback } from "./feedback.ts";
import { type CallLine, merge, type SpokenLine, type TranscriptLine, withDraftsSent } from "./merge.ts";

/** The agent's words as they were handed in. With both, the message is the last thing that it said. */
export interface Spoken {
  readonly message?: string;
  readonly trajectory?: Pick<Trajectory, "turns">;
}

/** A conversation, and the digest of the file that stores it. An empty one has none. */
interface Transcript {
  readonly lines: readonly TranscriptLine[];
  readonly digest?: string;
}

/**
 * One file among the snapshots, where `prune` can delete it: the first `from` lines of the transcript `before`, and
 * then its own. A stored format.
 */
interface StoredPart {
  readonly before?: string;
  readonly from: number;
  readonly lines: readonly TranscriptLine[];
}

/** Appends the entry that refers to a transcript. */
type Refer<T> = (ledger: LedgerWriter, transcript: string | undefined) => Promise<T>;

const LONGEST_CALL = 20_000;
const MAX_LINES = 20_000;
const MAX_CHARACTERS = 32 * 2 ** 20;

/** The conversation as a turn or a check judges it, without withheld drafts. Undefined where nobody handed in a word. */
export async function conversationOf(home: Home, history: RunHistory): Promise<Turn[] | undefined> {
  const stored = await read(home, history.turns.at(-1)?.transcript);
  const lines = await withClaims(home, history, withExchanges(history, stored.lines));
  return lines.length === 0 ? undefined : lines.flatMap(turnOf);
}

/** Stores the conversation with what a turn was handed. `refer` runs under the ledger's lock. */
export async function keepForTurn<T>(
  home: Home,
  contract: Contract,
  history: RunHistory,
  spoken: Spoken,
  refer: Refer<T>,
): Promise<T> {
  const stored = await read(home, history.turns.at(-1)?.transcript);
  // The words of a claim that sent the agent back were its report on that attempt, and no customer read them.
  const isSentBack = history.claims.at(-1)?.body.by === "agent" && history.standing?.body.verdict === "not_done";
  const sent = withExchanges(history, stored.lines);
  const known = isSentBack ? sent : await withClaims(home, history, sent);
  return store(
    home,
    history,
    stored,
    withinLimits(extended(history, known, linesOf(contract, history, spoken), true)),
    refer,
  );
}

/** Stores the log that comes with a claim, and gives its digest. */
export function keepForClaim(
  home: Home,
  contract: Contract,
  history: RunHistory,
  spoken: Spoken,
): Promise<string | undefined> | undefined {
  const lines = withinLimits(withLatestCalls(linesOf(contract, history, spoken)));
  if (lines.length === 0) return undefined;
  return store(home, history, { lines: [] }, lines, async (ledger, transcript) => {
    await record(ledger, history.id, "transcript", { transcript });
    return transcript;
  });
}

/** Adds what the simulated customer has heard since the last turn. All of that went out, whatever a turn made of it. */
function withExchanges(history: RunHistory, lines: readonly TranscriptLine[]): readonly TranscriptLine[] {
  if (lastOf(history.entries, "say") <= lastOf(history.entries, "turn")) return lines;
  const heard = messagesOf(exchangesOf(history)).map(
    ({ role, content }): SpokenLine => ({ role: role === "user" ? "customer" : "agent", text: content }),
  );
  const texts = new Set(heard.map(({ text }) => text));
  return extended(history, lines, heard, false).map((line) =>
    line.role === "agent" && texts.has(line.text) ? { ...line, state: undefined } : line,
  );
}

/**
 * Adds the words that came with claims since the last turn. Each attempt and each log replaces those before it, and an
 * owner's bare message adds to them.
 */
async function withClaims(
  home: Home,
  history: RunHistory,
  lines: readonly TranscriptLine[],
): Promise<readonly TranscriptLine[]> {
  const claims = claimsSinceTurn(history);
  const start = claims.findLastIndex(({ by, transcript }) => by === "agent" || transcript !== undefined);
  const [first, ...later] = claims.slice(Math.max(0, start));
  const logged = first?.transcript === undefined ? undefined : (await read(home, first.transcript)).lines;
  const bare = (logged ? later : [first, ...later]).findLast((claim) => claim?.message?.trim())?.message?.trim();
  const withLog = logged ? extended(history, lines, logged, false) : lines;
  // Of a launched agent's reply, only the last line that it printed is taken.
  const isKnown = withLog.some((line) => line.role === "agent" && line.text.endsWith(`\n${bare}`));
  return bare && !isKnown ? extended(history, withLog, [{ role: "agent", text: bare }], false) : withLog;
}

function extended(
  { turns }: RunHistory,
  known: readonly TranscriptLine[],
  given: readonly TranscriptLine[],
  isTurn: boolean,
): TranscriptLine[] {
  const status = turns.at(-1)?.result?.status;
  // Bare replies cannot show whether a draft went out, and an application may well send one that was not failed.
  const isBare = [...known, ...given].every(({ role }) => role === "agent");
  const [last, next] = [known, given].map((lines) => lines.findLast((line) => line.role !== "call")?.text);
  const wentOut = status === "pass" || (status !== "fail" && isBare && last !== next);
  return merge(wentOut ? withDraftsSent(known) : known, given, isTurn);
}

/** A coding agent's log may hold any amount of tool output, and its claim must not be refused for that. */
function withLatestCalls(lines: TranscriptLine[]): TranscriptLine[] {
  const calls = lines.filter((line) => line.role === "call");
  const kept = new Set<TranscriptLine>();
  let room = MAX_CHARACTERS / 4;
  for (const call of calls.slice(-MAX_LINES / 2).reverse()) {
    room -= call.arguments.length + (call.result?.length ?? 0);
    if (room >= 0) kept.add(call);
  }
  return lines.filter((line) => line.role !== "call" || kept.has(line));
}

function withinLimits(lines: TranscriptLine[]): TranscriptLine[] {
  if (lines.length <= MAX_LINES && JSON.stringify(lines).length <= MAX_CHARACTERS) return lines;
  const message = `A run's conversation may have ${MAX_LINES} messages and calls, and 32 MB. Seal a new run for the rest.`;
  throw new DonewhenError("too_large", message);
}

/** None, where nothing would read them. */
function linesOf(contract: Contract, { turns }: RunHistory, { message, trajectory }: Spoken): TranscriptLine[] {
  if (contract.rules.length === 0 && !(contract.checksReported && contract.sources.length > 0)) return [];
  const found = turns.flatMap(({ result }) => result?.problems ?? []);
  const lines = (trajectory?.turns ?? []).flatMap(({ role, text: written, calls, at }): TranscriptLine[] => {
    const text = written.trim();
    const speaker = role === "agent" ? role : isFeedback(text, found) ? "feedback" : "customer";
    return [...(text === "" ? [] : [{ role: speaker, text, at } as const]), ...calls.map(callLine)];
  });
  const text = message?.trim();
  const last = lines.findLast(({ role }) => role === "agent");
  if (text && !(last?.role === "agent" && last.text === text)) lines.push({ role: "agent", text });
  return withoutCredentials(contract, lines);
}

function callLine({ name, arguments: given, result, failed, at }: ToolCall): CallLine {
  const text = stringifyJson(given);
  const kept = { arguments: text.length <= LONGEST_CALL ? text : "{}", result: result?.slice(0, LONGEST_CALL) };
  return { role: "call", name, at, ...kept, ...(failed && { failed }) };
}

function turnOf(line: TranscriptLine): Turn[] {
  if (line.role === "call") {
    const { name, result, failed = false, at } = line;
    const call = { name, arguments: parseJson(line.arguments) as Fields, result, failed, at };
    return [{ role: "agent", text: "", calls: [call], at }];
  }
  if (line.role === "feedback" || line.state === "withheld") return [];
  return [{ role: line.role === "agent" ? "agent" : "user", text: line.text, calls: [], at: line.at }];
}

async function read(home: Home, digest: string | undefined): Promise<Transcript> {
  const parts: StoredPart[] = [];
  for (let next = digest; next !== undefined; next = parts.at(-1)?.before) {
    const file = await home.snapshots.whole.verified(next).catch((error: unknown) => {
      if (!(error instanceof SnapshotDamaged)) throw error;
    });
    if (!file) {
      const message = `A file of the conversation, ${next}, is missing or altered. Restore it from a backup.`;
      throw new DonewhenError("ledger_damaged", message);
    }
    parts.push(JSON.parse(readFileSync(file, "utf8")));
  }
  const lines: TranscriptLine[] = [];
  for (const part of parts.reverse()) lines.splice(part.from, Infinity, ...part.lines);
  return { lines, digest };
}

/** Stores only the lines that differ, so that a conversation which is handed in whole at each turn is kept once. */
function store<T>(
  home: Home,
  run: RunHistory,
  known: Transcript,
  lines: readonly TranscriptLine[],
  refer: Refer<T>,
): Promise<T> {
  const differing = lines.findIndex((line, index) => JSON.stringify(line) !== JSON.stringify(known.lines[index]));
  if (differing < 0) return home.ledger.transaction((ledger) => refer(ledger, known.digest), run.id, run.entries);
  const part: StoredPart = { before: known.digest, from: differing, lines: lines.slice(differing) };
  return home.withScratch(async (scratch) => {
    const file = join(scratch, "transcript.json");
    // With its run in it, no other run can come to need this file.
    writeFileSync(file, JSON.stringify({ run: run.id, ...part }), { mode: 0o600 });
    const digest = await home.snapshots.whole.prepare(file);
    return home.ledger.transaction(
      async (ledger) => {
        await home.snapshots.whole.keep(file, digest, ledger);
        return refer(ledger, digest);
      },
      run.id,
      run.entries,
    );
  });
}
