import { existsSync } from "node:fs";
import { DonewhenError } from "../errors/donewhen-error.ts";
import { loadPeriod, type PeriodOptions } from "../eval/load-period.ts";
import { recordOfRun } from "../eval/run-record.ts";
import { loadEval } from "../eval/summarise-eval.ts";
import type { LedgerReader } from "../ledger/ledger.ts";
import { readHistory } from "../runs/run-history.ts";
import { readSavedAudit } from "./read-saved-audit.ts";
import type { Report } from "./report.ts";

/** `subject` is a run, an eval or the file of an audit. Without one, the report is of a period of the ledger. */
export async function loadReport(
  ledger: LedgerReader,
  subject: string | undefined,
  period: PeriodOptions,
): Promise<Report> {
  if (subject === undefined) return { kind: "period", ...(await loadPeriod(ledger, period)) };
  if ((period.since ?? period.until ?? period.contract) !== undefined) {
    throw new DonewhenError(
      "usage",
      `--since, --until and --contract choose runs from the ledger. Leave out "${subject}", or them.`,
    );
  }
  if (/^run-[\da-f]+$/.test(subject)) {
    const history = await readHistory(ledger, subject);
    return { kind: "run", history, records: [recordOfRun(history)] };
  }
  try {
    return { kind: "eval", ...(await loadEval(ledger, subject)) };
  } catch (error) {
    const isUnknown = error instanceof DonewhenError && error.code === "unknown_eval";
    if (!isUnknown || !(existsSync(subject) || /\.json$/i.test(subject))) throw error;
    return { kind: "audit", audit: await readSavedAudit(subject) };
  }
}
