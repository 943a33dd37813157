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
import { LoggedRuns } from "./logged-run.ts";
import type { LoadedMap } from "./map-file.ts";
import { type AuditOptions, asOfTime, encodingOf, pathsOf } from "./options.ts";
import { proposer, readRuns } from "./read-runs.ts";
import { type RecordPlace, readRecords, recordPlaces } from "./records.ts";
import type { Audit, AuditedRun } from "./result.ts";
import { auditRun } from "./run-result.ts";
import { AuditTally } from "./tally.ts";

/** The options, validated, with the files that they name loaded or listed. */
interface AuditInputs {
  readonly asOf?: number;
  readonly mapFile?: LoadedMap;
  readonly loadedContract?: LoadedContract;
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
  if (options.records === undefined) return { audit: await auditCoding(options, keeps), map: new Guesses().given };
  const tally = new AuditTally();
  const { warn, skip } = tally;
  const { asOf, mapFile, loadedContract, now, before } = await loadInputs(options, warn);
  const guesses = new Guesses(mapFile?.map);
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
    if (loadedContract !== undefined) {
      const { ContractJudge } = await import("./contract/judge.ts");
      judge = await ContractJudge.open(loadedContract, { now, before, surroundings, isSoleRun: logged.length === 1 });
    }
    const runs: AuditedRun[] = [];
    const doubles = new DoubledWrites();
    for (const run of logged) {
      const outcomes = comparer.check(run);
      doubles.add(run.run, outcomes);
      const claims = auditRun(run, outcomes, surroundings, skip);
      const result = judge === undefined ? claims : { ...claims, ...(await judge.judge(run, outcomes, skip)) };
      tally.add(result);
      if (keeps(result)) runs.push(result);
    }
    const doubled = doubles.list(comparer);
    return {
      audit: { ...tally.head, assumed: guesses.assumed, ...tally.lists, ...(doubled.length > 0 && { doubled }), runs },
      map: { ...map.stated, params: guesses.params },
    };
  } finally {
    judge?.close();
    store.close();
  }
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
  const mapFile = options.map === undefined ? undefined : await (await import("./map-file.ts")).loadMap(options.map);
  const loadedContract = await contractOf(options);
  const encoding = encodingOf("--encoding", options.encoding);
  const placesOf = (option: "records" | "before") => recordPlaces(pathsOf(option, options[option]), encoding, warn);
  const now = await placesOf("records");
  const before = options.before === undefined ? undefined : await placesOf("before");
  return { asOf, mapFile, loadedContract, now, before };
}

async function contractOf({ contract, before }: AuditOptions): Promise<LoadedContract | undefined> {
  if (contract !== undefined) return (await import("../io/load-contract.ts")).loadContract(contract);
  if (before === undefined) return undefined;
  throw new DonewhenError("usage", "--before is for the checks of a contract. Give --contract too.");
}
