export type { Audit, AuditedChange, AuditedRun, AuditOptions } from "./audit/index.ts";
export type { Draft, Proof, RehearsalOptions, Survivor, Worker } from "./authoring/index.ts";
export type { ErrorCode } from "./core/errors.ts";
export { DonewhenError } from "./core/errors.ts";
export type {
  Cause,
  CheckResult,
  ClaimStatus,
  Finding,
  Incident,
  Review,
  RowChange,
  Score,
  TurnProblem,
  Verdict,
} from "./core/judge/index.ts";
export type { Envelope, VerifiedReceipt } from "./core/receipt/index.ts";
export type { Comparison, EvalOptions, EvalSummary } from "./eval/index.ts";
export type {
  Donewhen,
  Guarded,
  OpenOptions,
  RemoteAgent,
  RemoteDonewhen,
  RemoteOptions,
  RemoteRun,
  RemoteSealOptions,
  ReportOptions,
  VerifyOptions,
  WrittenContract as Contract,
} from "./front/library/index.ts";
export { assertDone, audit, open, verifyReceipt } from "./front/library/index.ts";
export type { Progress } from "./observe/index.ts";
export type {
  Agent,
  CheckOptions,
  CustomerReply,
  CustomerRequest,
  ExportOptions,
  GuardedRun,
  Result,
  Run,
  SealOptions,
  TalkingRun,
  TurnAnswer,
  TurnOptions,
  TurnResult,
} from "./run/index.ts";
export { currentRun, tagged, withRun } from "./run/index.ts";
export type { ClaimAnswer } from "./run/remote.ts";
