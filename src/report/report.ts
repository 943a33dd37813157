import type { Audit } from "../audit/audit-result.ts";
import type { Comparison } from "../eval/compare-evals.ts";
import type { Gate } from "../eval/gate.ts";
import type { PeriodData } from "../eval/load-period.ts";
import type { RunRecord } from "../eval/run-record.ts";
import type { EvalData } from "../eval/summarise-eval.ts";
import type { RunHistory } from "../runs/run-history.ts";

export const FORMATS = ["text", "json", "junit", "markdown", "csv", "html"] as const;

/** A run can also be written as a note for whoever takes the work over. */
export const RUN_FORMATS = [...FORMATS, "checkpoint"] as const;

export type Format = (typeof RUN_FORMATS)[number];

export type EvalReport = { readonly kind: "eval"; readonly gate?: Gate } & EvalData;

/** Whatever can be reported, in any format. */
export type Report =
  | {
      readonly kind: "run";
      readonly history: RunHistory;
      readonly records: readonly [RunRecord];
    }
  | EvalReport
  | ({ readonly kind: "period" } & PeriodData)
  | { readonly kind: "audit"; readonly audit: Audit }
  | { readonly kind: "comparison"; readonly comparison: Comparison };
