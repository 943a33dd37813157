import { groupBy } from "../core/values/index.ts";
import { type PeriodFlags, periodOf } from "../io/index.ts";
import { everyRun } from "../run/index.ts";
import type { LedgerReader } from "../store/index.ts";
import { type RunRecord, recordOfRun } from "./history.ts";
import { countOutcomes, type Outcomes, tallyOf } from "./outcomes.ts";
import type { Tally } from "./statistics.ts";

export interface PeriodOptions extends PeriodFlags {
  readonly contract?: string;
}

/** Counts of runs. A false completion counts even if it was mended. */
export interface PeriodTally extends Tally {
  readonly false_completions: number;
  readonly incidents: number;
}

export interface PeriodSummary extends Outcomes {
  readonly since: string | null;
  readonly until: string | null;
  readonly contract: string | null;
  readonly contracts: readonly (PeriodTally & { readonly contract: string })[];
  /** In UTC, oldest first. */
  readonly days: readonly (PeriodTally & { readonly day: string })[];
}

export interface PeriodData {
  readonly summary: PeriodSummary;
  /** Newest first. */
  readonly records: readonly RunRecord[];
}

/** The runs that were sealed in a period, each with its latest verdict. */
export async function loadPeriod(ledger: LedgerReader, options: PeriodOptions): Promise<PeriodData> {
  const { since, until } = periodOf(options);
  const { contract = null } = options;
  const records: RunRecord[] = [];
  for await (const history of everyRun(ledger)) {
    const { at, body } = history.seal;
    if (since !== null && at < since) break;
    if ((until === null || at <= until) && (contract ?? body.name) === body.name) records.push(recordOfRun(history));
  }
  const tally = (runs: readonly RunRecord[]): PeriodTally => ({
    ...tallyOf(runs),
    false_completions: runs.filter(({ ever_false }) => ever_false).length,
    incidents: runs.filter(({ had_incident }) => had_incident).length,
  });
  const contracts = [...groupBy(records, (run) => run.contract)].map(([name, runs]) => ({
    contract: name,
    ...tally(runs),
  }));
  const days = [...groupBy(records, ({ at }) => at.slice(0, 10))].map(([day, runs]) => ({ day, ...tally(runs) }));
  contracts.sort((a, b) => b.incidents - a.incidents || b.judged - b.done - (a.judged - a.done));
  return { summary: { since, until, contract, ...countOutcomes(records), contracts, days: days.reverse() }, records };
}
