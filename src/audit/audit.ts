import {
  type AuditMap,
  Examples,
  Guesses,
  inferMap,
  type OtherRun,
  RunComparer,
  ScratchStore,
  type Surroundings,
  type WriteOutcome,
} from "../claims/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { memoize } from "../core/values/index.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import { auditCoding } from "./coding/audit-coding.ts";
import type { ContractJudge } from "./contract/judge.ts";
import { DoubledWrites } from "./doubled.ts";
import type { Auditing } from "./journal/journal-judge.ts";
import { LoggedRuns } from "./logged-run.ts";
import type { LoadedMap } from "./map-file.ts";
import { type AuditOptions, asOfTime, encodingOf, hasLogs, pathsOf } from "./options.ts";
import { proposer, readRuns } from "./read-runs.ts";
import { type RecordPlace, readRecords, recordPlaces } from "./records.ts";
import type { Audit, AuditedRun } from "./result.ts";
import { auditRun } from "./run-result.ts";
import { AuditTally } from "./tally.ts";

/** The options, validated, with the files that they name loaded or listed. */
interface AuditInputs {
  readonly asOf?: number;
  readonly mapFile?: LoadedMap;
  /** The records after the runs, and before them. */
  readonly now: readonly RecordPlace[];
  readonly before?: readonly RecordPlace[];
}

const MOST_KEPT = 200;

/**
 * Holds past runs against records: extract what each claims, infer the map, then compare and weigh run by run.
 * `keeps` sees each run as it is decided, and says whether to keep it in the result. A caller that streams keeps none.
 */
export async function auditLogs(
  options: AuditOptions,
  keeps: (run: AuditedRun) => boolean = () => true,
): Promise<{ audit: Audit; map: AuditMap }> {
  const loadedContract = await contractOf(options);
  const journaled = journaledContract(options, loadedContract);
  if (options.records === undefined && journaled !== undefined) return auditJournal(options, journaled, keeps);
  if (options.records === undefined) return { audit: await auditCoding(options, keeps), map: new Guesses().given };
  const tally = new AuditTally();
  const { warn, skip } = tally;
  const { asOf, mapFile, now, before } = await loadInputs(options, warn);
  const guesses = new Guesses(mapFile?.map);
  // The logs' faults are warned of when they are read for their claims.
  const byJournal =
    journaled && (await journalRuns(options, { loaded: journaled, guesses, tally: { skip, warn() {} } }));
  const store = new ScratchStore();
  let judge: ContractJudge | undefined;
  try {
    const examples = new Examples(guesses.given.tools);
    const logged = new LoggedRuns(store, examples);
    const recordsCalls = await readRuns(options, logged, {
      guesses,
      warn,
      propose: options.model && proposer(options.model, guesses, warn),
      contract: loadedContract?.contract,
    });

    // The logs come first, so that this one pass can note in which columns the calls' values are found.
    const tables = await readRecords(now, { store, examples, guesses, warn });
    mapFile?.validate(tables);
    const map = inferMap(examples, tables, guesses);

    const comparer = new RunComparer(map);
    const surroundings = {
      map,
      guesses,
      asOf,
      partial: options.partial,
      recordsCalls,
      othersWith: otherRuns(logged, comparer),
    };
    if (loadedContract !== undefined && byJournal === undefined) {
      const { ContractJudge } = await import("./contract/judge.ts");
      judge = await ContractJudge.open(loadedContract, {
        now,
        before,
        tables,
        surroundings,
        isSoleRun: logged.length === 1,
      });
    }
    const runs: AuditedRun[] = [];
    const doubles = new DoubledWrites();
    for (const run of logged) {
      const outcomes = comparer.check(run);
      doubles.add(run.run, outcomes);
      const claims = auditRun(run, outcomes, surroundings, skip);
      const entered = (await byJournal?.next())?.value;
      const result = entered
        ? withEntries(claims, entered)
        : { ...claims, ...(await judge?.judge(run, outcomes, skip)) };
      tally.add(result);
      if (keeps(result)) runs.push(result);
    }
    const doubled = doubles.list(comparer);
    return {
      audit: { ...tally.head, assumed: guesses.assumed, ...tally.lists, ...(doubled.length > 0 && { doubled }), runs },
      map: { ...map.stated, params: guesses.params },
    };
  } finally {
    await byJournal?.return();
    judge?.close();
    store.close();
  }
}

/** The contract, if its own journal is to show what each run changed. With `before`, two exports do that instead. */
function journaledContract(options: AuditOptions, loaded: LoadedContract | undefined): LoadedContract | undefined {
  const hasJournal =
    options.before === undefined && loaded?.contract.sources.some(({ journal }) => journal !== undefined);
  if ((options.since ?? options.until) !== undefined && (hasLogs(options) || !hasJournal)) {
    throw new DonewhenError(
      "usage",
      "--since and --until pick runs from a journal. Give a --contract that has one, and no --logs.",
    );
  }
  if (loaded !== undefined && !hasJournal && !hasLogs(options)) {
    throw new DonewhenError("usage", "An audit needs logs, unless a source of its contract has a journal.");
  }
  return hasJournal ? loaded : undefined;
}

/** The records may hold another run's row of just the kind that this one claims. Only its own entries show that. */
function withEntries(claims: AuditedRun, { verdict, params, checks, result }: AuditedRun): AuditedRun {
  return { ...claims, ...(result === "false_completion" && { result, reason: undefined }), verdict, params, checks };
}

async function journalRuns(options: AuditOptions, auditing: Auditing): Promise<AsyncGenerator<AuditedRun, void>> {
  return (await import("./journal/journal-judge.ts")).runsByJournal(options, auditing);
}

/** With no records to hold claims against, the journal decides those too. */
async function auditJournal(
  options: AuditOptions,
  loaded: LoadedContract,
  keeps: (run: AuditedRun) => boolean,
): Promise<{ audit: Audit; map: AuditMap }> {
  const tally = new AuditTally();
  const guesses = new Guesses((await mapOf(options))?.map);
  const runs: AuditedRun[] = [];
  for await (const run of await journalRuns(options, { loaded, guesses, tally })) {
    tally.add(run);
    if (keeps(run)) runs.push(run);
  }
  const isEmpty = tally.head.summary.runs === 0 && !hasLogs(options);
  const head = { ...tally.head, ...(isEmpty && { nothing_to_audit: "the journal has no run in this period." }) };
  return { audit: { ...head, assumed: guesses.assumed, ...tally.lists, runs }, map: guesses.given };
}

/** Every mismatch on a row asks about the same runs, so their outcomes are kept for a while. */
function otherRuns(logged: LoggedRuns, comparer: RunComparer): Surroundings["othersWith"] {
  const otherAt = memoize(MOST_KEPT, (index): OtherRun => {
    const run = logged.at(Number(index));
    let outcomes: WriteOutcome[] | undefined;
    return { run, outcomes: () => (outcomes ??= comparer.check(run)) };
  });
  return (id, run) => logged.writersOf(id).flatMap((index) => (index === run.index ? [] : otherAt(String(index))));
}

async function loadInputs(options: AuditOptions, warn: (message: string) => void): Promise<AuditInputs> {
  const asOf = asOfTime(options);
  const mapFile = await mapOf(options);
  const encoding = encodingOf("--encoding", options.encoding);
  const placesOf = (option: "records" | "before") => recordPlaces(pathsOf(option, options[option]), encoding, warn);
  const now = await placesOf("records");
  const before = options.before === undefined ? undefined : await placesOf("before");
  return { asOf, mapFile, now, before };
}

async function mapOf({ map }: AuditOptions): Promise<LoadedMap | undefined> {
  return map === undefined ? undefined : (await import("./map-file.ts")).loadMap(map);
}

async function contractOf({ contract, before }: AuditOptions): Promise<LoadedContract | undefined> {
  if (contract !== undefined) return (await import("../io/load-contract.ts")).loadContract(contract);
  if (before === undefined) return undefined;
  throw new DonewhenError("usage", "--before is for the checks of a contract. Give --contract too.");
}
