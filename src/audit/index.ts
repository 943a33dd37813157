export { auditLogs } from "./audit.ts";
export { mapText } from "./map-file.ts";
export type { AuditOptions } from "./options.ts";
export {
  type Audit,
  type AuditedChange,
  type AuditedCheck,
  type AuditedRun,
  auditExitCode,
  type Ranked,
  type RunResult,
} from "./result.ts";
export { UNNAMED, WORDS_ALONE } from "./tally.ts";
