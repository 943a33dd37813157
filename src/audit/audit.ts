import { type AuditMap, Guesses, Spool, Survey, WriteMatcher } from "../claims/index.ts";
import { DonewhenError } from "../core/errors.ts";
import type { LoadedContract } from "../io/load-contract.ts";
import { auditCoding } from "./coding/audit-coding.ts";
import type { ContractJudge } from "./contract/judge.ts";
import { unpackRun } from "./logged-run.ts";
import type { LoadedMap } from "./map-file.ts";
import { type AuditOptions, asOfTime, encodingOf, pathsOf } from "./options.ts";
import { type RecordPlace, readRecords, recordPlaces } from "./records.ts";
import type { Audit, AuditedRun } from "./result.ts";
import { auditRun } from "./run-result.ts";
import { proposer, surveyLogs } from "./survey/logs.ts";
import { guessWrittenTables, incompleteTables } from "./table-settings.ts";
import { AuditTally } from "./tally.ts";
import { type AuditContext, otherRuns } from "./weighing.ts";

/** The options, validated, with the files that they name loaded or listed. */
interface AuditInputs {
  readonly asOf?: number;
  readonly mapFile?: LoadedMap;
  readonly loadedContract?: LoadedContract;
  /** The records after the runs, and before them. */
  readonly now: readonly RecordPlace[];
  readonly before?: readonly RecordPlace[];
}

/**
 * Holds past runs against records: read the logs, keep the rows that they name, then weigh each claimed change.
 * `keeps` sees each run as it is decided, and says whether to keep it in the result. A caller that streams keeps none.
 */
export async function auditLogs(
  options: AuditOptions,
  keeps: (run: AuditedRun) => boolean = () => true,
): Promise<{ audit: Audit; map: AuditMap }> {
  if (options.records === undefined) return { audit: await auditCoding(options, keeps), map: new Guesses().map };
  const tally = new AuditTally();
  const { warn, skip } = tally;
  const { asOf, mapFile, loadedContract, now, before } = await loadInputs(options, warn);
  const guesses = new Guesses(mapFile?.map);
  const logged = new Spool();
  const survey = new Survey();
  let judge: ContractJudge | undefined;
  try {
    await surveyLogs(pathsOf("logs", options.logs), {
      logged,
      survey,
      guesses,
      warn,
      propose: options.model && proposer(options.model, guesses, warn),
      encoding: encodingOf("--log-encoding", options.logEncoding),
      contract: loadedContract?.contract,
    });

    const tables = await readRecords(now, survey, guesses, warn);
    mapFile?.validate(tables);

    const matcher = new WriteMatcher(survey, tables, guesses);
    const written = guessWrittenTables(tables, matcher.examples, guesses);
    const incomplete = incompleteTables(written, matcher.examples, guesses, options.partial);
    const othersWith = otherRuns(logged, survey, matcher, guesses);
    const auditContext: AuditContext = { guesses, asOf, partial: options.partial, incomplete, othersWith };
    if (loadedContract !== undefined) {
      const { ContractJudge } = await import("./contract/judge.ts");
      judge = await ContractJudge.open(loadedContract, { now, before, auditContext, isSoleRun: logged.length === 1 });
    }

    const runs: AuditedRun[] = [];
    for (let index = 0; index < logged.length; index++) {
      const run = unpackRun(logged.open(index), index);
      const outcomes = matcher.check(run.writes, run.words);
      const claims = auditRun(run, outcomes, auditContext, skip);
      const result = judge === undefined ? claims : { ...claims, ...(await judge.judge(run, outcomes, skip)) };
      tally.add(result);
      if (keeps(result)) runs.push(result);
    }
    return { audit: { ...tally.head, assumed: guesses.assumed, ...tally.lists, runs }, map: guesses.map };
  } finally {
    judge?.close();
    logged.close();
    survey.rows.close();
  }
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
