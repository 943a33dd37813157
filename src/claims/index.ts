export { makesRow, RunComparer } from "./compare/compare-run.ts";
export type { CheckedChange } from "./compare/row-check.ts";
export type { WriteOutcome } from "./compare/write-check.ts";
export { UNITS } from "./extract/amounts.ts";
export { withRefusals } from "./extract/answers.ts";
export { type ClaimedChange, type Leaf, partsOf, withoutQuote } from "./extract/claimed-change.ts";
export { claimedChanges } from "./extract/claimed-changes.ts";
export { type Proposal, proposeClaim } from "./extract/from-model.ts";
export { type ChatEndpoint, ChatFailure, type ChatMessage, chat, jsonIn } from "./extract/model-client.ts";
export { ACTIONS, meaningOf } from "./extract/tool-meaning.ts";
export { type Messages, runsInMessages } from "./logs/in-memory.ts";
export { listLogFiles } from "./logs/input/log-files.ts";
export { describeProblem, type LogProblem } from "./logs/log-problem.ts";
export { commandReader } from "./logs/own-checks.ts";
export { readLogBatches } from "./logs/read-logs.ts";
export { callsOf, closingWords, type ToolCall, type Trajectory, type Turn } from "./logs/trajectory.ts";
export { assertionsOf, sentencesOf } from "./logs/words/message.ts";
export { claimOf } from "./logs/words/run-claim.ts";
export { type AuditMap, dictionary } from "./map/audit-map.ts";
export { Examples } from "./map/examples.ts";
export { Guesses } from "./map/guesses.ts";
export { inferMap } from "./map/infer-map.ts";
export { idsInText, idToken } from "./names/ids.ts";
export { stem, stemsOf } from "./names/stems.ts";
export { coreOf, ownerOfId, sameThing } from "./names/vocabulary.ts";
export { rowsShownIn, rowsWrittenBy, type WrittenRow } from "./own-rows.ts";
export type { FoundRow } from "./records/row.ts";
export { ScratchStore, type StoredList } from "./records/store.ts";
export { isModifiedName, loadTable, type RecordTable } from "./records/table.ts";
export { TokenIndex } from "./records/token-index.ts";
export {
  changedAfter,
  NEWER_THAN_EXPORT,
  type OtherRun,
  orderOf,
  type PlacedRun,
  type Surroundings,
  weighChange,
} from "./weigh/weigh-change.ts";
export { NO_CONTENT, type RunResult, type WeighedChange, weighRun } from "./weigh/weigh-run.ts";
