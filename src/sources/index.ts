export { environment, readVariable, variablesOf, withVariables } from "./environment.ts";
export { gunzipped, lineEndNormalizer, refuseBomb } from "./export/content.ts";
export { listExportFiles } from "./export/export-file.ts";
export { causeOf } from "./export/unreadable.ts";
export { spellName, treeLimits } from "./files/walk.ts";
export type { HttpRun } from "./http/reader.ts";
export { SharedState } from "./http/shared-state.ts";
export { allStoredTokens, localTokenStore, NO_TOKENS, type StoredTokens, type TokenStore } from "./http/token-store.ts";
export type { Journal, JournaledTable, PastRuns, Period, Write } from "./journal.ts";
export { isServer, type Location, locationOf } from "./location.ts";
export { CONNECTION_LOST, LONGEST_TIMER, networkFailure, sentence } from "./network.ts";
export { journalSql, openJournal, openSource, picksOf } from "./open-source.ts";
export { connectPostgres, explainPostgres, postgresConfigs } from "./postgres/connection.ts";
export {
  decoded,
  holdsCredential,
  namesCredential,
  replaceInBody,
  replaceInText,
  Secrets,
  scrubOutput,
  sendsCredential,
} from "./secrets.ts";
export type {
  Batch,
  Block,
  CatalogEntry,
  FilterTerm,
  Scan,
  Slice,
  SourceReader,
  Structure,
  StructurePart,
} from "./source.ts";
export { ReadDisturbed, unreadable } from "./unreadable.ts";
