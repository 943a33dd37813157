import type { Audit } from "../audit/index.ts";
import type { Comparison, EvalData, PassGate, PeriodData, RunRecord } from "../eval/index.ts";
import type { RunHistory } from "../run/index.ts";
import type { ComparedRecord } from "./overview/compared-runs.ts";

export const FORMATS = ["text", "json", "junit", "markdown", "csv", "html"] as const;

/** A run can also be written as a note for whoever takes the work over. */
export const RUN_FORMATS = [...FORMATS, "checkpoint"] as const;

export type ReportFormat = (typeof RUN_FORMATS)[number];

export type EvalReport = { readonly kind: "eval"; readonly gate?: PassGate } & EvalData;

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
  | { readonly kind: "comparison"; readonly comparison: Comparison; readonly records: readonly ComparedRecord[] };
