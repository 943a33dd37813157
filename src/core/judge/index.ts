export { evaluateCommand, stepFaults } from "./command.ts";
export type {
  CommandEvidence,
  CommandResult,
  Output,
  ProducedFile,
  StepOutcome,
  TestCounts,
} from "./command-result.ts";
export { byKey, changedFields, describeKey, fieldsOfNewRow, keyOf, MAX_FIELDS, mismatchSentence } from "./describe.ts";
export { diagnosis, logExcerpt } from "./diagnosis.ts";
export {
  CLAIM_STATUSES,
  type Claim,
  type ClaimStatus,
  type Contest,
  type ConversationEvidence,
  type Delivery,
  type Evidence,
  type Observation,
  type Words,
} from "./evidence.ts";
export { findingOf } from "./finding.ts";
export { distanceText, type Gap, type GapPart, gapSentence, type PrintedGap, printedGap, upliftText } from "./gap.ts";
export { findIncidents } from "./incidents.ts";
export { judge, verdictOf } from "./judge.ts";
export type {
  Cause,
  CheckResult,
  FieldChange,
  Finding,
  Incident,
  Judgement,
  Mismatch,
  Note,
  NotedTest,
  Reported,
  RowChange,
  RowKey,
  Score,
  Status,
  TestReport,
  Verdict,
  Violation,
} from "./judgement.ts";
export { interruptedRules, type MaskedTable, maskedChanges } from "./masked-changes.ts";
export {
  asIfAlone,
  asItStands,
  type NetChange,
  netChanges,
  netRows,
  type RowEdit,
  type RowWrite,
} from "./net-changes.ts";
export { allowancesOn, checksOn, type Explainer, irrelevanceTest, otherChanges, unexplained } from "./other-changes.ts";
export { REPORTED_CHECK } from "./reported.ts";
export type { Review, ReviewEvidence } from "./review.ts";
export { describeReward, type Reward, type RewardEvidence } from "./reward.ts";
export {
  type Filled,
  type FilledWhere,
  fill,
  fillWhere,
  holds,
  meets,
  observe,
  plainRow,
  type Row,
  UnboundReference,
} from "./row.ts";
export { evaluateCheck } from "./row-check.ts";
export { RowIndex, valuesSought } from "./row-index.ts";
export { subjectsOf } from "./rule-rows.ts";
export { evaluateRules, listWheres, ruleTruths, violationSentence } from "./rules.ts";
export {
  type Contact,
  computeScore,
  costOf,
  factsFound,
  type Grade,
  type Graded,
  readGrade,
  SCORE_INCIDENTS,
  type ScoreBounds,
  scoreIn,
} from "./score.ts";
export type {
  ListEvidence,
  ListRows,
  QueryEvidence,
  QueryResult,
  RowVersions,
  Sharer,
  Spellings,
  TableEvidence,
} from "./table-evidence.ts";
export {
  describeTest,
  isDue,
  isWrong,
  listsPath,
  type SealedEnding,
  TEST_STATES,
  type TestCase,
  type TestEvidence,
  type TestHistory,
  type TestStatus,
  type UneditedRun,
} from "./tests.ts";
export {
  contractAtTurn,
  identityOf,
  PROBLEM_KINDS,
  problemsAtTurn,
  strayChanges,
  TURN_STATUSES,
  type TurnProblem,
  type TurnStatus,
  turnStatusOf,
} from "./turn.ts";
export { failsOnlyForStoppedServers, type UrlEvidence } from "./url.ts";
export { noRowHas, type RowHistory, WatchedTable, whyStale } from "./watched-table.ts";
export { type RowTest, rowTest, type SelectorRole, unboundLookup, World } from "./world.ts";
