import { asContainer, Decimal, type Fields, fieldOf, isFields, textOf, type Value } from "../../core/values/index.ts";
import { callsOf, type ToolCall, type Trajectory } from "../logs/trajectory.ts";
import { hasId } from "../names/ids.ts";
import { stem, stemsOf } from "../names/stems.ts";
import { ownerOfId } from "../names/vocabulary.ts";
import { meaningOf } from "./tool-meaning.ts";

export interface Reads extends Fields {
  readonly before: Fields[];
  readonly after: Fields[];
}

const LONGEST_MESSAGE = 300;
const LONGEST_READ = 100_000;
const MOST_CALLS_AROUND = 30;
const MOST_READS = 20;

const REFUSES = /\b(?:not|no|cannot|invalid|missing|unknown|unable|denied|failed|must|please)\b|n't\b/i;
const ACKNOWLEDGES =
  /^\W*(?:(?:status|result)\W+)?(?:ok|success|done)\W*$|"(?:ok|succ?[eè]s\w*|erfolg\w*|[eé]xito|成功|created|updated|deleted)"\s*:\s*true/i;
const REPORTS_DEED =
  /\bsuccessfully (?!retriev|fetch|found|load|read)\w+ed\b|\w(?<!retriev|fetch|load)ed successfully/i;
const PAST_TENSE = /\b[a-z]+ed\b(?!"\s*:)/gi;
const NAMED_LINE = /^([\p{L}_][\p{L}\p{N}_]*): (.*)$/u;

/** The record or list that a tool answered with: as JSON, or as lines of `name: value`. */
export function answerOf(result: string | undefined): Fields | Value[] | undefined {
  if (result === undefined) return undefined;
  return asContainer(result) ?? namedLines(result);
}

function namedLines(text: string): Fields | undefined {
  if (!text.includes("\n") || !NAMED_LINE.test(text.slice(0, text.indexOf("\n")))) return undefined;
  const lines = text.split("\n");
  const pairs = lines.flatMap((line, index) => {
    const [, name, value = ""] = NAMED_LINE.exec(line) ?? [];
    // An indented line continues the value above it.
    const isWhole = name !== undefined && !/^\s/.test(lines[index + 1] ?? "");
    return isWhole ? [[name, value.replace(/^(['"])(.*)\1$/, "$2")] as const] : [];
  });
  return pairs.length > 1 ? Object.fromEntries(pairs) : undefined;
}

/** The run, with each write marked as failed that was refused in plain words, such as "No such seat." */
export function withRefusals<Run extends Pick<Trajectory, "turns">>(run: Run): Run {
  if (!run.turns.some(({ calls }) => calls.some(isRefused))) return run;
  const turns = run.turns.map((turn) => ({
    ...turn,
    calls: turn.calls.map((call) => (isRefused(call) ? { ...call, failed: true } : call)),
  }));
  return { ...run, turns };
}

function isRefused({ name, arguments: given, result, failed }: ToolCall): boolean {
  if (failed || result === undefined || meaningOf(name).action === "ignore" || "command" in given) return false;
  if (/^false$/i.test(result)) return true;
  if (!REFUSES.test(result)) return false;
  const answer = answerOf(result);
  const [message, more] = answer === undefined ? [result] : Object.values(answer);
  if (typeof message !== "string" || more !== undefined || Array.isArray(answer)) return false;
  const [opening = ""] = withoutSent(message.slice(0, LONGEST_MESSAGE), given).split(/[.!:;(\n]\s|, | - | and /);
  return REFUSES.test(opening) && !/success|\bno (?:errors?|longer)\b|\bno\.? ?#?\d/i.test(opening);
}

/**
 * What a sentence from a tool is like, whatever values it names. Calls that went the same way have the same wording.
 * Undefined for an answer that is data.
 */
export function wordingOf(result: string | undefined, given: Fields): string | undefined {
  if (result === undefined || answerOf(result) !== undefined || /^(?:[\w"#./:-]*|\p{L}+)$/u.test(result))
    return undefined;
  const words = withoutSent(result.slice(0, LONGEST_MESSAGE), given).split(/\s+/);
  return words
    .filter((word) => /^\P{N}+$/u.test(word))
    .slice(0, 3)
    .join(" ");
}

function withoutSent(text: string, given: Fields): string {
  const sent = Object.values(given).filter((value) => typeof value === "string" && value.length > 1);
  return sent.reduce<string>((rest, value) => rest.replaceAll(textOf(value), "0"), text);
}

/**
 * What the answer says of a tool whose name says nothing. One that writes acknowledges, tells its deed, or gives back what it was sent.
 * One that reads brings news.
 */
export function whatAnswerShows({
  name,
  arguments: given,
  result = "",
  failed,
}: ToolCall): "write" | "read" | "either" {
  const sent = Object.entries(given).filter(([, value]) => value !== null);
  if (sent.length === 0 || "command" in given) return "read";
  if (failed) return "either";
  const head = result.slice(0, LONGEST_MESSAGE);
  const answer = answerOf(result);
  if (Array.isArray(answer)) return "read";
  const [verb] = stemsOf(name.split(/\.|__/).at(-1) ?? "");
  const isRetold = result === head && head.match(PAST_TENSE)?.some((word) => stem(word) === verb);
  if (isRetold || REPORTS_DEED.test(head)) return "write";
  if (answer === undefined) return ACKNOWLEDGES.test(head) ? "write" : result === head ? "either" : "read";
  const values = Object.values(answer).map(textOf);
  const echoed = sent.filter(([, value]) => values.includes(textOf(value)));
  const news = values.length - echoed.length;
  const isBrief = news <= 2 && !Object.values(answer).some((value) => isFields(value) || Array.isArray(value));
  if (isBrief && (ACKNOWLEDGES.test(result) || (echoed.length > news && echoed.length === sent.length))) return "write";
  return isBrief || sent.length > 1 ? "either" : "read";
}

/** The records with a call's ids that the run's other calls returned. They show what the call changed. */
export function readsAround(call: ToolCall, given: Fields, run: Pick<Trajectory, "turns">): Reads | undefined {
  const calls = callsOf(run);
  const at = calls.length > 1 ? calls.indexOf(call) : -1;
  if (at === -1) return undefined;
  const ids = Object.entries(given).flatMap(([name, value], index) =>
    isScalar(value) && (index === 0 || ownerOfId(name) !== false) ? textOf(value) : [],
  );
  const readsIn = (some: readonly ToolCall[]): Fields[] =>
    some.flatMap(({ result = "", failed }) =>
      !failed && result.length < LONGEST_READ && ids.some((id) => hasId(result, id))
        ? recordsIn(answerOf(result) ?? null, ids)
        : [],
    );
  const before = readsIn(calls.slice(Math.max(0, at - MOST_CALLS_AROUND), at)).slice(-MOST_READS);
  if (before.length === 0) return undefined;
  return { before, after: readsIn(calls.slice(at, at + MOST_CALLS_AROUND)).slice(0, MOST_READS) };
}

/** Whether the answer has a value that the call sent, where the run read another before. */
export function showsChange(given: Fields, result: string | undefined, { before }: Reads): boolean {
  const answer = answerOf(result);
  const last = before.at(-1) ?? {};
  if (!isFields(answer)) return false;
  return Object.entries(given).some(([name, value]) => {
    const was = fieldOf(last, name);
    return was !== null && textOf(was) !== textOf(value) && textOf(fieldOf(answer, name)) === textOf(value);
  });
}

/** The objects, at any depth, that have one of the ids, with only their plain values. */
function recordsIn(value: Value, ids: readonly string[]): Fields[] {
  if (Array.isArray(value)) return value.flatMap((item) => recordsIn(item, ids));
  if (!isFields(value)) return [];
  const plain = Object.entries(value).filter(([, member]) => isScalar(member) || typeof member === "boolean");
  const own = plain.some(([, member]) => ids.includes(textOf(member))) ? [Object.fromEntries(plain)] : [];
  return [...own, ...Object.values(value).flatMap((member) => recordsIn(member, ids))];
}

export function isScalar(value: Value | undefined): value is string | Decimal {
  return value instanceof Decimal || (typeof value === "string" && value !== "" && value.length <= LONGEST_MESSAGE);
}
