import type { ToolCall, Trajectory, Turn } from "../../claims/index.ts";
import type { Contract } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { asContainer, type Fields, isFields, mapFields, stringifyJson, textOf } from "../../core/values/index.ts";
import type { Home, LedgerWriter } from "../../store/index.ts";
import { withoutCredentials } from "../credentials.ts";
import { exchangesOf, messagesOf } from "../customer/conversation.ts";
import { claimsSinceTurn, lastOf, type RecordedClaim, type RunHistory, type RunSoFar, record } from "../history.ts";
import { keepFile, readFile } from "../run-files.ts";
import { isFeedback } from "./feedback.ts";
import { type Mask, withoutMasked } from "./mask.ts";
import { type CallLine, merge, type SpokenLine, type TranscriptLine, withDraftsSent } from "./merge.ts";
import { maskFromSeal } from "./run-mask.ts";

/** The agent's words as they were handed in. With both, the message is the last thing that it said. */
export interface Spoken {
  readonly message?: string;
  readonly trajectory?: Pick<Trajectory, "turns">;
}

/** A conversation, and the digest of the file that stores it. An empty one has none. */
export interface Transcript {
  readonly lines: readonly TranscriptLine[];
  /** How many early lines were too many to keep. */
  readonly omitted?: number;
  readonly digest?: string;
}

/**
 * One file among the snapshots, where `prune` can delete it: the first `from` lines of the transcript `before`, and
 * then its own. A stored format.
 */
export interface StoredPart extends Pick<Transcript, "lines" | "omitted"> {
  readonly before?: string;
  readonly from: number;
}

/** A turn with its true text, and what may be shown of that if it holds a secret. */
export type StoredTurn = Turn & Pick<SpokenLine, "masked">;

export type ReadPart = (digest: string) => Promise<StoredPart>;

/** Appends the entry that refers to a transcript. */
type Refer<T> = (ledger: LedgerWriter, transcript: string | undefined) => Promise<T>;

/** These members of an answer say whether the call worked, whatever value they mention. */
const HOW_IT_WENT = ["error", "message"];
const LONGEST_CALL = 20_000;
const START_OF_ARGUMENT = 500;
const MAX_LINES = 20_000;
const MAX_CHARACTERS = 32 * 2 ** 20;

/** The conversation as a turn or a check judges it, without withheld drafts. Undefined where nobody handed in a word. */
export async function conversationOf(home: Home, history: RunHistory): Promise<StoredTurn[] | undefined> {
  const lines = await linesSoFar(history, partsIn(home));
  return lines.length === 0 ? undefined : lines.flatMap(turnOf);
}

/** The conversation of the turns, with what the simulated customer and the claims have added since. */
export async function linesSoFar(history: RunSoFar, parts: ReadPart): Promise<readonly TranscriptLine[]> {
  const stored = await readTranscript(parts, history.turns.at(-1)?.transcript);
  return withClaims(parts, history, withExchanges(history, stored.lines));
}

/** Stores the conversation with what a turn was handed. `refer` runs under the ledger's lock. */
export async function keepForTurn<T>(
  home: Home,
  contract: Contract,
  history: RunHistory,
  spoken: Spoken,
  refer: Refer<T>,
): Promise<T> {
  const stored = await readTranscript(partsIn(home), history.turns.at(-1)?.transcript);
  // The words of a claim that sent the agent back were its report on that attempt, and no customer read them.
  const isSentBack = history.claims.at(-1)?.body.by === "agent" && history.standing?.body.verdict === "not_done";
  const sent = withExchanges(history, stored.lines);
  const known = isSentBack ? sent : await withClaims(partsIn(home), history, sent);
  const given = linesOf(contract, history, spoken, await maskFromSeal(home, contract, history));
  return store(home, history, stored, withinLimits(contract, extended(history, known, given, true)), refer);
}

/** Stores the log that comes with a claim, and gives its digest. */
export async function keepForClaim(
  home: Home,
  contract: Contract,
  history: RunHistory,
  spoken: Spoken,
  mask: Mask,
): Promise<string | undefined> {
  const all = linesOf(contract, history, spoken, mask);
  const { lines } = withinLimits(contract, withLatestCalls(all));
  if (lines.length === 0) return undefined;
  // A stop hook hands in the whole session at every stop.
  const last = history.claims.findLast(({ body }) => body.transcript !== undefined)?.body.transcript;
  const known = await readTranscript(partsIn(home), last).catch((): Transcript => ({ lines: [] }));
  const omitted = all.length - lines.length || undefined;
  return store(home, history, known, { lines, omitted }, async (ledger, transcript) => {
    await record(ledger, history.id, "transcript", { transcript });
    return transcript;
  });
}

/** Adds what the simulated customer has heard since the last turn. All of that went out, whatever a turn made of it. */
function withExchanges(history: RunSoFar, lines: readonly TranscriptLine[]): readonly TranscriptLine[] {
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
  parts: ReadPart,
  history: RunSoFar,
  lines: readonly TranscriptLine[],
): Promise<readonly TranscriptLine[]> {
  const claims = claimsSinceTurn(history);
  const start = Math.max(
    0,
    claims.findLastIndex(({ by, transcript }) => by === "agent" || transcript !== undefined),
  );
  const hasDraft = lines.some((line) => line.role === "agent" && line.state === "draft");
  if (start === 0 || !hasDraft) return withWordsOf(parts, history, lines, claims.slice(start));
  // A draft that the first claim replaced stays withheld, though a later attempt's log says nothing of it.
  const first = await withWordsOf(parts, history, lines, claims.slice(0, 1));
  const withheld = new Set(
    first.flatMap((line) => (line.role === "agent" && line.state === "withheld" ? line.text : [])),
  );
  const retold = await withWordsOf(parts, history, [], claims.slice(start));
  for (const line of retold) if (line.role === "agent") withheld.delete(line.text);
  const settled = lines.map((line) =>
    line.role === "agent" && line.state === "draft" && withheld.has(line.text)
      ? { ...line, state: "withheld" as const }
      : line,
  );
  return withWordsOf(parts, history, settled, claims.slice(start));
}

async function withWordsOf(
  parts: ReadPart,
  history: RunSoFar,
  lines: readonly TranscriptLine[],
  [first, ...later]: readonly RecordedClaim[],
): Promise<readonly TranscriptLine[]> {
  const logged = first?.transcript === undefined ? undefined : (await readTranscript(parts, first.transcript)).lines;
  const bare = (logged ? later : [first, ...later]).findLast((claim) => claim?.message?.trim())?.message?.trim();
  const withLog = logged ? extended(history, lines, logged, false) : lines;
  // Of a launched agent's reply, only the last line that it printed is taken.
  const isKnown = withLog.some((line) => line.role === "agent" && line.text.endsWith(`\n${bare}`));
  return bare && !isKnown ? extended(history, withLog, [{ role: "agent", text: bare }], false) : withLog;
}

function extended(
  { turns }: RunSoFar,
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

/** A conversation that no verdict rests on loses its start sooner than be refused. */
function withinLimits(contract: Contract, lines: readonly TranscriptLine[], omitted?: number): Transcript {
  if (lines.length <= MAX_LINES && JSON.stringify(lines).length <= MAX_CHARACTERS) return { lines, omitted };
  const half = Math.ceil(lines.length / 2);
  const isJudged = contract.rules.length > 0 || (contract.checksReported && contract.sources.length > 0);
  if (!isJudged) return withinLimits(contract, lines.slice(half), (omitted ?? 0) + half);
  const message = `A run's conversation may have ${MAX_LINES} messages and calls, and 32 MB. Seal a new run for the rest.`;
  throw new DonewhenError("too_large", message);
}

function linesOf(
  contract: Contract,
  { turns }: RunHistory,
  { message, trajectory }: Spoken,
  mask: Mask,
): TranscriptLine[] {
  const found = turns.flatMap(({ result }) => result?.problems ?? []);
  const lines = (trajectory?.turns ?? []).flatMap(({ role, text: written, calls, at }): TranscriptLine[] => {
    const text = written.trim();
    const speaker = role === "agent" ? role : isFeedback(text, found) ? "feedback" : "customer";
    return [...(text === "" ? [] : [{ role: speaker, text, at } as const]), ...calls.map(callLine)];
  });
  const text = message?.trim();
  const last = lines.findLast(({ role }) => role === "agent");
  if (text && !(last?.role === "agent" && last.text === text)) lines.push({ role: "agent", text });
  return mask.lines(withoutCredentials(contract, lines)).map((line) => (line.role === "call" ? cutShort(line) : line));
}

/** It has room to spare, so that a secret is still whole when it is masked. */
function callLine({ name, arguments: given, result, failed, at }: ToolCall): CallLine {
  const kept =
    result !== undefined && result.length > 2 * LONGEST_CALL ? cutResult(result, 2 * LONGEST_CALL) : { result };
  return { role: "call", name, at, arguments: stringifyJson(given), ...kept, ...(failed && { failed }) };
}

function cutShort(line: CallLine): CallLine {
  const { arguments: given, result = "", cut } = line;
  const start = (): string => {
    const starts = mapFields(argumentsIn(given), (value) =>
      textOf(value).length <= START_OF_ARGUMENT ? value : `${textOf(value).slice(0, START_OF_ARGUMENT)}…`,
    );
    return stringifyJson(Object.fromEntries(Object.entries(starts).slice(0, LONGEST_CALL / START_OF_ARGUMENT)));
  };
  return {
    ...line,
    ...(given.length > LONGEST_CALL && { arguments: start(), shortened: true }),
    ...(result.length > LONGEST_CALL && cutResult(result, LONGEST_CALL, cut)),
  };
}

function cutResult(result: string, length: number, cut = 0): Pick<CallLine, "result" | "cut"> {
  return { result: result.slice(0, length), cut: cut + result.length - length };
}

function turnOf(line: TranscriptLine): StoredTurn[] {
  if (line.role === "call") return [{ role: "agent", text: "", calls: [callOf(line)], at: line.at }];
  if (line.role === "feedback" || line.state === "withheld") return [];
  return [
    { role: line.role === "agent" ? "agent" : "user", text: line.text, masked: line.masked, calls: [], at: line.at },
  ];
}

/** A call with only the values that are known in full. */
export function callOf({ name, arguments: given, result, failed, shortened, at }: CallLine): ToolCall {
  const known = shortened ? {} : argumentsIn(withoutMasked(given));
  return { name, arguments: known, result: result && withoutMasked(result, HOW_IT_WENT), failed: failed ?? false, at };
}

/** A credential that was a number leaves a mask that is no JSON. */
export function argumentsIn(text: string): Fields {
  const given = asContainer(text) ?? null;
  return isFields(given) ? given : { input: text };
}

export async function readTranscript(readPart: ReadPart, digest: string | undefined): Promise<Transcript> {
  const parts: StoredPart[] = [];
  for (let next = digest; next !== undefined; next = parts.at(-1)?.before) parts.push(await readPart(next));
  const omitted = parts[0]?.omitted;
  const lines: TranscriptLine[] = [];
  for (const part of parts.reverse()) lines.splice(part.from, Infinity, ...part.lines);
  return { lines, omitted, digest };
}

function partsIn(home: Home): ReadPart {
  return (digest) => readFile(home, digest);
}

/** Stores only the lines that differ, so that a conversation which is handed in whole at each turn is kept once. */
function store<T>(
  home: Home,
  run: RunHistory,
  known: Transcript,
  { lines, omitted }: Transcript,
  refer: Refer<T>,
): Promise<T> {
  const differing = lines.findIndex((line, index) => JSON.stringify(line) !== JSON.stringify(known.lines[index]));
  if (differing < 0 && lines.length === known.lines.length)
    return home.ledger.transaction((ledger) => refer(ledger, known.digest), run.id, run.entries);
  const from = differing < 0 ? lines.length : differing;
  const part: StoredPart = { before: from > 0 ? known.digest : undefined, from, lines: lines.slice(from), omitted };
  return keepFile(home, run, part, refer);
}
