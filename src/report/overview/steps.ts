import { rowsWrittenBy, type ToolCall, type WrittenRow, withRefusals } from "../../claims/index.ts";
import { type ClaimStatus, describeKey, keyOf, type World } from "../../core/judge/index.ts";
import { fieldOf, show, textOf } from "../../core/values/index.ts";
import {
  type AgentExit,
  type AttemptSteps,
  argumentsIn,
  type CallLine,
  callOf,
  type Result,
  type RunStep,
  type SpokenLine,
  type TurnEnd,
} from "../../run/index.ts";
import { plural } from "../terminal.ts";

/** How much of a conversation a page has room for. */
export interface Room {
  readonly steps: number;
  /** Shared among the steps. */
  readonly characters: number;
}

export const ON_ITS_OWN: Room = { steps: 30_000, characters: 8_000_000 };
export const IN_A_LIST: Room = { steps: 400, characters: 200_000 };

export interface ShownAttempt {
  readonly steps: readonly ShownStep[];
  readonly claim?: { readonly status: ClaimStatus; readonly message?: string; readonly isAssumed: boolean };
  readonly exit?: AgentExit;
  readonly result?: Result;
}

export type ShownStep =
  | Pick<SpokenLine, "role" | "text" | "state">
  | ShownCall
  | ({ readonly role: "turn" } & TurnEnd)
  | { readonly role: "gap"; readonly text: string };

export interface ShownCall {
  readonly role: "call";
  readonly name: string;
  readonly arguments: readonly (readonly [name: string, value: string])[];
  readonly answer?: string;
  readonly failed: boolean;
  /** For a write: the rows that it is about as the verdict found them, or a sentence where there are none. */
  readonly record?: readonly RowAfterCall[] | string;
}

export interface RowAfterCall {
  readonly row: string;
  readonly change: string;
  readonly fields: readonly { readonly field: string; readonly value: string; readonly expected?: string }[];
}

interface Setting {
  readonly result?: Result;
  readonly world?: World;
  readonly room: Room;
  /** The number of steps in all attempts. */
  readonly total: number;
}

const LEAST_TEXT = 300;
const MOST_TEXT = 100_000;
const MOST_FIELDS = 8;
const MOST_ROWS = 10;
// Each write is held against every row of the evidence.
const MOST_PAIRS = 500_000;

/** One attempt as a page shows it: cut to the room that there is, with each write beside the record. */
export function shownAttempt({ steps, omitted, claim, exit }: AttemptSteps, setting: Setting): ShownAttempt {
  const { result, world, room, total } = setting;
  const longest = Math.min(MOST_TEXT, Math.max(LEAST_TEXT, Math.floor(room.characters / Math.min(total, room.steps))));
  const share = Math.max(2, Math.floor((room.steps * steps.length) / Math.max(total, room.steps)));
  const left = total > room.steps ? Math.max(0, steps.length - share) : 0;
  // The end of a run says most about it.
  const start = left > 0 ? Math.ceil(share / 4) : 0;
  const tables = [...(world?.tables.values() ?? [])].filter(({ evidence }) => !evidence.derived);
  let pairs = MOST_PAIRS;
  const beside = (call: ToolCall): ShownCall["record"] => {
    const rows = result && tables.length > 0 && pairs > 0 ? rowsWrittenBy(call, tables) : undefined;
    if (rows === undefined || result === undefined) return undefined;
    pairs -= tables.reduce((sum, table) => sum + table.rows.length, 0);
    return rows.length > 0 ? rows.slice(0, MOST_ROWS).map((row) => rowAfterCall(row, result)) : noRowSentence(result);
  };
  const shown = (step: RunStep): ShownStep => {
    if (step.role === "turn") return step;
    if (step.role === "call") return shownCall(step, longest, beside);
    return { role: step.role, text: excerpt(step.masked ?? step.text, longest), state: step.state };
  };
  const gap = (count = 0, why: string): ShownStep[] =>
    count > 0 ? [{ role: "gap", text: `Left out: ${plural(count, "step")}, ${why}.` }] : [];
  const isSaid = steps.some(({ role }) => role === "agent");
  return {
    steps: [
      ...gap(omitted, "the earliest of a log that was too long to keep"),
      ...steps.slice(0, start).map(shown),
      ...gap(left, room === IN_A_LIST ? "which a report of this run alone has" : "for which the page has no room"),
      ...steps
        .slice(start + left)
        .reverse()
        .map(shown)
        .reverse(),
    ],
    claim: claim && {
      status: claim.status,
      message: isSaid ? undefined : (result?.message ?? claim.message),
      isAssumed: claim.assumed === true,
    },
    exit,
    result,
  };
}

function shownCall(line: CallLine, longest: number, beside: (call: ToolCall) => ShownCall["record"]): ShownCall {
  const given = Object.entries(argumentsIn(line.arguments));
  const call = callOf(line);
  const [judged = call] = withRefusals({ turns: [{ role: "agent", text: "", calls: [call] }] }).turns[0]?.calls ?? [];
  return {
    role: "call",
    name: excerpt(line.name, LEAST_TEXT),
    arguments: given.map(([name, value]) => [name, excerpt(textOf(value), longest)]),
    answer: line.result === undefined ? undefined : excerpt(line.result, longest, line.cut),
    failed: judged.failed,
    record: beside(call),
  };
}

/** The fields that the call sent, or else those that changed. */
function rowAfterCall({ table, row, sent }: WrittenRow, { checks }: Result): RowAfterCall {
  const key = describeKey(keyOf(row.now, table.evidence.key));
  const wrong = checks
    .flatMap(({ record, mismatches = [] }) => (record === table.record ? mismatches : []))
    .filter((mismatch) => describeKey(mismatch.key) === key);
  const changed = row.differences.flatMap(({ steps }) => steps.slice(0, 1));
  const names = [...new Set([...wrong.map(({ field }) => field), ...sent, ...changed])].filter(
    (field) => Object.hasOwn(row.now.fields, field) && !table.evidence.key.includes(field),
  );
  const fields = names.slice(0, row.change === "deleted" ? 0 : MOST_FIELDS).map((field) => {
    const expected = wrong.find((mismatch) => mismatch.field === field)?.expected;
    return { field, value: show(fieldOf(row.now.fields, field)), expected };
  });
  return { row: `${table.record} ${key}`, change: row.change, fields };
}

function noRowSentence({ changes = [], unknowns }: Result): string {
  if (unknowns.length > 0) return "No change could be tied to this call, and part of the record is in doubt.";
  return changes.length === 0 ? "No watched row changed." : "No change could be tied to this call.";
}

function excerpt(text: string, longest: number, cut = 0): string {
  const rest = Math.max(0, text.length - longest) + cut;
  if (rest === 0) return text;
  return `${text.slice(0, longest).replace(/\p{Surrogate}$/u, "")}… [${plural(rest, "more character")}]`;
}
