import { DonewhenError, type ErrorCode } from "../core/errors.ts";
import type { Contact, Verdict } from "../core/judge/index.ts";
import {
  type Dated,
  marksOf,
  type Result,
  type RunHistory,
  type RunMarks,
  readHistory,
  shownContacts,
} from "../run/index.ts";
import type { Ledger, LedgerReader } from "../store/index.ts";

export interface Task {
  /** Unique in its eval. */
  readonly name: string;
  readonly contract: string;
  readonly digest: string;
  readonly variant?: string;
  readonly level?: string;
  /** JSON text with exact numbers. */
  readonly params: string;
  /** Doing nothing is right. */
  readonly idle: boolean;
  readonly scored?: boolean;
}

export interface Plan {
  readonly name: string;
  readonly repeat: number;
  readonly tasks: readonly Task[];
  /** Stands for the whole request. The commands themselves are not kept, since they may hold keys. */
  readonly request: string;
}

/** One place in the grid: an index into the plan's tasks, and a repeat from 1. */
export interface Cell {
  readonly task: number;
  readonly repeat: number;
}

export interface Start extends Cell {
  readonly run: string;
  readonly attempts: number;
}

export interface End extends Cell {
  readonly run?: string;
  /** How many verdicts the run had by then. A later check cannot see the state that the agent left. */
  readonly verdicts?: number;
  /** Why the run has no verdict. */
  readonly error?: { readonly code: ErrorCode; readonly message: string };
}

/** The body of each kind of ledger entry, kept under the eval's id. These are stored formats. */
interface Bodies {
  eval: Plan;
  eval_start: Start;
  eval_end: End;
  eval_stop: Record<string, never>;
}

export interface EvalHistory {
  readonly id: string;
  readonly plan: Dated<Plan>;
  /** The latest end of each cell, by `cellKey`. */
  readonly ends: ReadonlyMap<string, Dated<End>>;
  /** Runs that began and never ended, with the time of the interrupt, if one came. */
  readonly unended: readonly (Start & { readonly stoppedAt?: string })[];
}

const PAGE = 20;
const LISTED = 5;

/** `not_run`: the reset, the seal or the sandbox failed. `open`: sealed, and not checked yet. */
export type RunOutcome = Verdict | "not_run" | "open";

/** One run, as statistics and reports see it. */
export interface RunRecord extends RunMarks {
  /** Null where no run could be sealed. */
  readonly run: string | null;
  readonly task: string;
  readonly contract: string;
  readonly variant: string | null;
  readonly level: string | null;
  /** Null outside an eval. */
  readonly repeat: number | null;
  readonly outcome: RunOutcome;
  readonly at: string;
  /** From the seal to the verdict. */
  readonly seconds: number | null;
  /** What the agent was asked. */
  readonly brief?: string;
  readonly result?: Result;
  /** The place of `result` among the run's verdicts. */
  readonly verdictIndex?: number;
  /** Of a scored run: each question, wait and pilot, oldest first. */
  readonly contacts?: readonly Contact[];
  readonly error?: End["error"];
}

export function cellKey({ task, repeat }: Cell): string {
  return `${task}/${repeat}`;
}

/** Gives the time of the entry. */
export async function recordEval<Kind extends keyof Bodies>(
  ledger: Ledger,
  id: string,
  kind: Kind,
  body: Bodies[Kind],
): Promise<string> {
  return (await ledger.transaction((writer) => writer.append({ run: id, kind, body: JSON.stringify(body) }))).at;
}

/** By its id, or else the latest of that name. */
export async function readEval(ledger: LedgerReader, idOrName: string): Promise<EvalHistory> {
  const [first, ...rest] = await ledger.history(idOrName);
  if (first?.kind !== "eval") return readEval(ledger, await idOfNamed(ledger, idOrName));
  const ends = new Map<string, Dated<End>>();
  const unended = new Map<string, EvalHistory["unended"][number]>();
  for (const { kind, at, body: text } of rest) {
    const body = JSON.parse(text);
    if (kind === "eval_start") unended.set(cellKey(body), body);
    if (kind === "eval_stop") for (const [key, start] of unended) unended.set(key, { stoppedAt: at, ...start });
    if (kind !== "eval_end") continue;
    ends.set(cellKey(body), { at, body });
    unended.delete(cellKey(body));
  }
  return { id: first.run, plan: { at: first.at, body: JSON.parse(first.body) }, ends, unended: [...unended.values()] };
}

/** Newest first. */
export async function* everyPlan(ledger: LedgerReader): AsyncGenerator<{ id: string; plan: Plan }> {
  let page = await ledger.latest("eval", PAGE);
  for (; page.length > 0; page = await ledger.latest("eval", PAGE, page.at(-1)?.seq)) {
    for (const { run, body } of page) yield { id: run, plan: JSON.parse(body) };
  }
}

async function idOfNamed(ledger: LedgerReader, name: string): Promise<string> {
  const latest: string[] = [];
  for await (const { id, plan } of everyPlan(ledger)) {
    if (plan.name === name) return id;
    if (latest.length < LISTED) latest.push(`${id} (${plan.name})`);
  }
  const advice = latest.length > 0 ? `The latest are ${latest.join(", ")}.` : "`donewhen eval` makes one.";
  throw new DonewhenError("unknown_eval", `There is no eval "${name}" in this home. ${advice}`);
}

export function recordOfRun(history: RunHistory, standing = history.standing): RunRecord {
  const { id, seal } = history;
  const { name, variant, level, task } = seal.body;
  const verdictIndex = standing && history.verdicts.indexOf(standing);
  // What came after that verdict says nothing of the state that it judged.
  const end = history.entries.filter(({ kind }) => kind === "verdict")[verdictIndex ?? -1];
  const entries =
    standing === history.standing ? history.entries : history.entries.filter(({ seq }) => seq <= (end?.seq ?? 0));
  return {
    run: id,
    task: [name, variant, level].filter((part) => part !== undefined).join(" / "),
    contract: name,
    variant: variant ?? null,
    level: level ?? null,
    repeat: null,
    outcome: standing?.body.verdict ?? "open",
    at: seal.at,
    seconds: standing === undefined ? null : (Date.parse(standing.at) - Date.parse(seal.at)) / 1000,
    brief: task,
    ...marksOf(entries),
    result: standing?.body,
    verdictIndex,
    ...shownContacts(history, standing),
  };
}

export async function recordOfEnd(ledger: LedgerReader, task: Task, { at, body }: Dated<End>): Promise<RunRecord> {
  const { run = null, repeat, verdicts, error } = body;
  if (run === null || verdicts === undefined) {
    const { name, contract, variant = null, level = null } = task;
    const marks = marksOf(run === null ? [] : await ledger.history(run));
    return {
      run,
      task: name,
      contract,
      variant,
      level,
      repeat,
      outcome: "not_run",
      at,
      seconds: null,
      ...marks,
      error,
    };
  }
  const history = await readHistory(ledger, run);
  const first = history.verdicts[verdicts - 1];
  const { seconds } = recordOfRun(history, first);
  // A review is answered later, and its answer stands.
  const isReviewed = first?.body.verdict === "needs_review";
  const answered = history.verdicts.slice(verdicts).findLast(({ body: later }) => turnsOnReviews(later));
  return { ...recordOfRun(history, (isReviewed && answered) || first), task: task.name, repeat, seconds };
}

/** Any other later verdict speaks of a state that the agent did not leave: its copy is gone, or its source was reset. */
function turnsOnReviews({ verdict, checks }: Result): boolean {
  const isRejected = checks.some(({ question, status }) => question !== undefined && status === "fail");
  return isRejected || verdict === "done" || verdict === "needs_review";
}

/** Task by task, and each task's repeats in order. */
export async function recordsOfEval(ledger: LedgerReader, { plan, ends }: EvalHistory): Promise<RunRecord[]> {
  const records: RunRecord[] = [];
  for (const end of [...ends.values()].sort((a, b) => a.body.task - b.body.task || a.body.repeat - b.body.repeat)) {
    const task = plan.body.tasks[end.body.task];
    if (task !== undefined) records.push(await recordOfEnd(ledger, task, end));
  }
  return records;
}
