import { existsSync } from "node:fs";
import type { Audit } from "../audit/index.ts";
import { DonewhenError, messageOf, systemCodeOf } from "../core/errors.ts";
import { CLAIM_STATUSES } from "../core/judge/index.ts";
import { compareEvals, loadEval, loadPeriod, type PeriodOptions, recordOfRun } from "../eval/index.ts";
import { decodeText, readAtMost } from "../io/index.ts";
import { historyOf } from "../run/index.ts";
import type { Entry, Home, LedgerReader } from "../store/index.ts";
import { withDetails } from "./details.ts";
import type { Report, ReportFormat } from "./report.ts";

/** `subject` is a run, an eval or the file of an audit. Without one, the report is of a period of the ledger. */
export async function loadReport(
  home: Home,
  subject: string | undefined,
  period: PeriodOptions,
  format: ReportFormat,
): Promise<Report> {
  const report = await reportOn(home.ledger, subject, period);
  return format === "html" ? withDetails(home, report) : report;
}

export async function loadComparison(
  home: Home,
  first: string,
  second: string,
  format: ReportFormat,
): Promise<Report & { kind: "comparison" }> {
  const evals = { first: await loadEval(home.ledger, first), second: await loadEval(home.ledger, second) };
  // The second is the one on trial, so its runs lead the list.
  const records = (["second", "first"] as const).flatMap((side) =>
    evals[side].records.map((record) => ({ ...record, side })),
  );
  const report = { kind: "comparison", comparison: compareEvals(evals.first, evals.second), records } as const;
  return format === "html" ? withDetails(home, report) : report;
}

async function reportOn(ledger: LedgerReader, subject: string | undefined, period: PeriodOptions): Promise<Report> {
  if (subject === undefined) return { kind: "period", ...(await loadPeriod(ledger, period)) };
  if ((period.since ?? period.until ?? period.contract) !== undefined) {
    throw new DonewhenError(
      "usage",
      `--since, --until and --contract choose runs from the ledger. Leave out "${subject}", or them.`,
    );
  }
  const entries = await ledger.history(subject);
  if (entries.some(({ kind }) => kind === "seal")) return runReport(subject, entries);
  try {
    return { kind: "eval", ...(await loadEval(ledger, subject)) };
  } catch (error) {
    if (!(error instanceof DonewhenError && error.code === "unknown_eval")) throw error;
    // An eval may be named "run-2", so only now is such a subject known to be a run that is missing.
    if (/^run-[\da-f]+$/.test(subject)) return runReport(subject, entries);
    if (!(existsSync(subject) || /\.json$/i.test(subject))) throw error;
    return { kind: "audit", audit: await readSavedAudit(subject) };
  }
}

function runReport(id: string, entries: readonly Entry[]): Report {
  const history = historyOf(id, entries);
  return { kind: "run", history, records: [recordOfRun(history)] };
}

/** Reads what `audit --json` printed. */
async function readSavedAudit(file: string): Promise<Audit> {
  const refuse = (cause: string): DonewhenError =>
    new DonewhenError("usage", `Cannot read ${file} as an audit: ${cause}. Save one with donewhen audit --json.`);
  let saved: unknown;
  try {
    saved = JSON.parse(decodeText(readAtMost(file, 500 * 2 ** 20)));
  } catch (error) {
    throw refuse(systemCodeOf(error) === "ENOENT" ? "there is no such file" : messageOf(error));
  }
  const [issue] = (await auditShape()).safeParse(saved).error?.issues ?? [];
  if (issue !== undefined) throw refuse(`${issue.path.join(".") || "its top"} is not as an audit has it`);
  return saved as Audit;
}

/** The schema of the parts of an audit that reports read. zod is imported lazily, to keep it out of other commands. */
async function auditShape() {
  const { array, enum: oneOf, looseObject: object, number, record, string } = await import("zod");
  const text = string();
  const maybe = string().nullish();
  const count = number();
  const ranked = array(object({ name: text, runs: count, false_completions: count, unknown: count }));
  const change = object({
    ...{ record: maybe, key: maybe, field: maybe, claimed: maybe, observed: maybe, reason: maybe },
    ...{ tool: maybe, file: maybe, row: count.optional() },
    status: oneOf(["holds", "absent", "changed_since", "unknown"]),
  });
  const run = object({
    ...{ run: text, log: text, words: text, reason: maybe, agent: maybe, verdict: maybe },
    claim: oneOf(CLAIM_STATUSES).nullable(),
    result: oneOf(["confirmed", "false_completion", "changed_since", "unknown", "no_claim"]),
    changes: array(change),
    dropped_tests: array(object({ file: text, test: text.optional(), how: text })).optional(),
    checks: array(
      object({ name: text, status: oneOf(["pass", "fail", "pending", "unknown"]), reason: maybe }),
    ).optional(),
  });
  return object({
    summary: object({
      ...{ runs: count, claimed_done: count, confirmed: count, false_completions: count },
      ...{ changed_since: count, unknown: count, verdicts: record(text, count).optional() },
    }),
    ...{ assumed: array(text), warnings: array(text), agents: ranked, tools: ranked },
    unchecked: array(object({ reason: text, count })),
    doubled: array(object({ run: text, tool: text, record: text, file: maybe, rows: array(text) })).optional(),
    runs: array(run),
    nothing_to_audit: text.optional(),
  });
}
