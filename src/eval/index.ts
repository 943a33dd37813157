export { type Comparison, compareEvals, type ScoreDifference, type Side, setbackIn } from "./compare.ts";
export { type RunRecord, recordOfRun } from "./history.ts";
export { type IncidentDifference, incidentCountText, prohibitionKey } from "./incidents.ts";
export { countOption, type EvalOptions, type EvalProgress } from "./options.ts";
export { failedChecks, type Outcomes, obstacleOf } from "./outcomes.ts";
export { loadPeriod, type PeriodData, type PeriodOptions, type PeriodSummary, type PeriodTally } from "./period.ts";
export { runEval } from "./run.ts";
export type { ScoreMeans, ScoreSummary } from "./scores.ts";
export { type ByK, deepestK, type Interval, type PassCurve, type TaskPair } from "./statistics.ts";
export {
  type EvalData,
  type EvalSummary,
  type Group,
  holdToBar,
  loadEval,
  type PassGate,
  parseBar,
  type TaskSummary,
} from "./summary.ts";
