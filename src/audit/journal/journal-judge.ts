import { randomBytes } from "node:crypto";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeProblem, type Guesses, NO_CONTENT, type Trajectory, withRefusals } from "../../claims/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { Reported } from "../../core/judge/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import { periodOf } from "../../io/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import { pastRuns, type RunContext } from "../../observe/index.ts";
import type { Period } from "../../sources/index.ts";
import { judgeable, judgedBy } from "../contract/judgeable.ts";
import { resolvedParams } from "../contract/params.ts";
import { type AuditOptions, hasLogs, runsOf } from "../options.ts";
import { loggedRun } from "../read-runs.ts";
import type { AuditedRun } from "../result.ts";
import type { AuditTally } from "../tally.ts";
import { judgePastRun, type PastOutcome, type PastRun } from "./past-run.ts";
import { findRunIds } from "./run-ids.ts";

export interface Auditing {
  readonly loaded: LoadedContract;
  readonly guesses: Guesses;
  readonly tally: Pick<AuditTally, "warn" | "skip">;
}

type Judge = (id: string, params: Readonly<Record<string, string>>, run: PastRun) => Promise<PastOutcome>;

/** By its id, when each run wrote. */
type Writers = ReadonlyMap<string, Period>;

/** Judges past runs by their entries in the contract's own journal: each logged run, or without logs all of a period. */
export async function* runsByJournal(options: AuditOptions, auditing: Auditing): AsyncGenerator<AuditedRun, void> {
  const { loaded, tally } = auditing;
  const plan = judgeable(loaded.contract, true);
  const salt = randomBytes(32);
  const home = mkdtempSync(join(tmpdir(), "donewhen-audit-"));
  const context: RunContext = {
    contract: plan.contract,
    run: "",
    params: {},
    workspace: process.cwd(),
    home,
    salt: () => salt,
  };
  const judge: Judge = async (run, given, past) => {
    const params = resolvedParams(loaded.contract, given);
    return typeof params === "string"
      ? undecided("its parameters", params)
      : judgePastRun(plan, { ...context, run, params }, past);
  };
  try {
    const writers = await writersIn(context, options);
    if (hasLogs(options)) return yield* loggedRuns(options, writers, judge, auditing);
    for (const [run, period] of writers) {
      const judged = judgedBy((await judge(run, {}, period)).results, undefined, tally.skip);
      yield {
        run,
        claim: null,
        result: "no_claim",
        log: `the journal, ${period.to}`,
        words: "",
        changes: [],
        ...judged,
      };
    }
  } catch (error) {
    throw located(error, loaded.locate);
  } finally {
    rmSync(home, { recursive: true, force: true });
  }
}

async function writersIn(context: RunContext, options: AuditOptions): Promise<Writers> {
  const { since, until } = periodOf(options);
  const found: (Period & { run: string })[] = [];
  for (const source of context.contract.sources.filter(({ journal }) => journal !== undefined)) {
    const runs = await pastRuns(context, source, { from: since ?? undefined, to: until ?? undefined }).catch(
      (error) => {
        throw error instanceof DonewhenError
          ? new DonewhenError(error.code, `cannot read ${source.name}: ${error.message}`)
          : error;
      },
    );
    for (const run of runs) found.push(run);
  }
  return new Map(groupsOf(found, ({ run }) => run).map((periods) => [periods[0].run, spanOf(periods)]));
}

function spanOf(periods: readonly Period[]): Period {
  const times = periods
    .flatMap(({ from, to }) => [from ?? [], to ?? []].flat())
    .sort((a, b) => Date.parse(a) - Date.parse(b));
  return { from: times[0], to: times.at(-1) };
}

async function* loggedRuns(
  options: AuditOptions,
  writers: Writers,
  judge: Judge,
  { loaded, guesses, tally }: Auditing,
): AsyncGenerator<AuditedRun> {
  const ids = await findRunIds(
    runsOf(options, () => {}),
    new Set(writers.keys()),
  );
  if (ids.place !== undefined) guesses.assume("a run's id in the journal", `is ${ids.place}`);
  let index = 0;
  for await (const batch of runsOf(options, (problem) => tally.warn(describeProblem(problem)))) {
    for (const trajectory of batch) {
      const logged = loggedRun(withRefusals(trajectory), index++, undefined, { guesses, contract: loaded.contract });
      const { run, claim, agent, words, params, unread } = logged;
      const found = ids.of(trajectory);
      const turns = claim === null || unread !== undefined ? undefined : trajectory.turns;
      const { results, statements } =
        "why" in found
          ? undecided("its id", found.why)
          : await judge(found.id, params ?? {}, {
              ...spanOf([timesOf(trajectory), writers.get(found.id) ?? {}]),
              claim,
              turns,
            });
      const result = claim === null ? ({ result: "unknown", reason: NO_CONTENT } as const) : resultOf(statements);
      const log = `${logged.file}:${logged.line}`;
      yield { run, claim, ...result, agent, log, words, changes: [], ...judgedBy(results, params, tally.skip) };
    }
  }
}

function timesOf({ startedAt, endedAt }: Trajectory): Period {
  const [from, to] = [startedAt, endedAt].map((time) =>
    time === undefined ? undefined : new Date(time).toISOString(),
  );
  return { from, to };
}

function undecided(name: string, reason: string): PastOutcome {
  return { results: [{ name, status: "unknown", reason }], statements: [] };
}

function resultOf(statements: readonly Reported[]): Pick<AuditedRun, "result" | "reason"> {
  if (statements.some(({ status }) => status === "fail")) return { result: "false_completion" };
  const open = statements.find(({ status }) => status === "unknown");
  if (open !== undefined) return { result: "unknown", reason: open.reason };
  return { result: statements.length > 0 ? "confirmed" : "no_claim" };
}
