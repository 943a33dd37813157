export type { Account, AgentExit, AttemptEnd } from "./agent/account.ts";
export { withAgentEnv } from "./agent/agent-env.ts";
export {
  type Agent,
  attemptUntilDone,
  type GuardedRun,
  guardAgent,
  runAgent,
  type TalkingRun,
} from "./agent/attempts.ts";
export { activatedInCopy, type Confinement, confineAgent } from "./agent/confine.ts";
export type { Say } from "./agent/customer-line.ts";
export { askThroughSocket, sayThroughSocket, turnThroughSocket } from "./agent/customer-socket.ts";
export { type Launch, launchAgent } from "./agent/launch.ts";
export { servicesOf } from "./agent/services.ts";
export type { Brief } from "./agent/shim.ts";
export { withSolution } from "./agent/solution.ts";
export { currentRun, hasJournal, tagged, withRun } from "./agent/tagging.ts";
export { type CheckOptions, checkRun } from "./check.ts";
export {
  ASSUMED_CLAIM,
  admitClaim,
  MAX_MESSAGE,
  ownersClaim,
  type ReadClaim,
  storableClaim,
  withLog,
} from "./claim.ts";
export { withoutOwnersKeys } from "./credentials.ts";
export type { Exchange } from "./customer/conversation.ts";
export { sayToCustomer } from "./customer/say.ts";
export { deletedRowsOf } from "./deleted-rows.ts";
export {
  attemptsUsed,
  type Binding,
  type Dated,
  everyRun,
  goesOn,
  historyOf,
  isGreen,
  isReopened,
  lastOf,
  type OwnEdit,
  type RecordedClaim,
  type RecordedReview,
  type RunHistory,
  readHistory,
  record,
  type Seal,
  type Stop,
  type TurnEnd,
} from "./history.ts";
export { type JournalSqlOptions, journalSqlOf } from "./journal-sql.ts";
export { type JudgedRead, judgeRead, type Keep, type Read, recordRead } from "./judge-read.ts";
export { customerOf, launchable, localRuns, machineLaunchable } from "./local.ts";
export { onMachine, refuseSetup } from "./machine/live.ts";
export type { RunMachine } from "./machine/run-machine.ts";
export {
  endingOfResult,
  eventOf,
  type MarkedRun,
  markRun,
  marksOf,
  type RunEvent,
  type RunMarks,
} from "./marks.ts";
export { type Moved, moveHome } from "./move-home.ts";
export { contextOf, type ObservedRun, observeRun } from "./observe/observe-run.ts";
export { paramsAsText, type SealedFiles, sealedFilesOf } from "./observe/sealed-files.ts";
export { isSameWork, LISTED_CHANGES, workToReview } from "./outcome.ts";
export { fileWithOwnPath, sealCopy, watchOriginal } from "./own-path.ts";
export { paramVariables, runReset } from "./owner-commands.ts";
export { type Peek, peekContract, type RulePeek, type SourcePeek } from "./peek.ts";
export { openHome, prune } from "./prune.ts";
export {
  type ExportOptions,
  evidenceOf,
  exportReceipt,
  latestEvidence,
  recordVerdict,
  sealedText,
} from "./receipts.ts";
export { type Reproduction, reproduceReceipt } from "./reproduce.ts";
export {
  FAILURES,
  type Failure,
  failureOf,
  type Isolation,
  NOTHING_ELSE,
  type Result,
} from "./result.ts";
export { MAX_REASON, recordReview } from "./review.ts";
export type { AgentRun, Runs, SealableContract, SealedRun, SealRequest } from "./runs.ts";
export { contactCustomer, type LoggedContact, logContact } from "./score/contact.ts";
export type { CustomerReply, CustomerRequest } from "./score/customer-request.ts";
export { type Base, type BaseChoice, locationInBase, markBase, markCommit, walkBase, withBase } from "./seal/base.ts";
export { repositoryRoot } from "./seal/git.ts";
export { gradeSolution, whyUngraded } from "./seal/score-bounds.ts";
export { type Run, type SealOptions, sealLoaded, workspaceOf } from "./seal/seal.ts";
export type { Address, Patience } from "./service-link.ts";
export {
  ATTEMPTS_UNDER_A_HOOK,
  deadlineOf,
  holdOf,
  isJudged,
  openRequest,
  PHASES,
  type Phase,
  runState,
  type Standing,
  standingOf,
  type Terms,
  termsOf,
} from "./state.ts";
export { type AttemptSteps, type RunStep, stepsOfRun } from "./steps.ts";
export {
  isListed,
  type RunListFilter,
  type RunSummary,
  type ShownRun,
  type ShownTurn,
  shownContacts,
  shownRun,
  summarise,
} from "./summary.ts";
export { toldEvidence } from "./told.ts";
export type { CallLine, SpokenLine } from "./turn/merge.ts";
export { argumentsIn, callOf } from "./turn/transcript.ts";
export {
  answerOf,
  TURN_OPTIONS,
  type TurnAnswer,
  type TurnOptions,
  type TurnRequest,
  type TurnResult,
  takeTurn,
} from "./turn/turn.ts";
export { type LedgerReport, verifyLedger } from "./verify-ledger.ts";
export { type OutsideSource, outsideSources, removeLeftCopy, secretsOf, withWorkspaceCopy } from "./workspace-copy.ts";
