export type { AuditTable, Operation } from "./audit-table.ts";
export {
  type CommandCheck,
  type CommandSettings,
  type Grants,
  OUTPUTS,
  ownersVariable,
  PYTEST_REWARD,
  type Step,
} from "./command.ts";
export { isTableFile } from "./compile/checks.ts";
export { compileMatcher, usesWas } from "./compile/conditions.ts";
export { compileContract } from "./compile/contract.ts";
export { RESERVED_NAMES } from "./compile/references.ts";
export { patternIn, scoreWarnings } from "./compile/score.ts";
export { compileSource } from "./compile/sources.ts";
export { isWebUrl } from "./compile/url.ts";
export {
  type Check,
  type Contract,
  commandChecks,
  doneSelectors,
  type Feedback,
  LEVELS,
  mayGainField,
  type Prohibition,
  type RowCheck,
  recordSelectors,
  rowChecks,
  runsCommands,
  scoreOf,
  sqlSelectors,
  stepsOf,
  urlChecks,
} from "./contract.ts";
export { fromJavaScript } from "./from-javascript.ts";
export { isLookup, isSliced, isUntied, lookupsOf } from "./lookups.ts";
export type { MachineSettings } from "./machine.ts";
export {
  fieldsReferredTo,
  type Mention,
  mentionsOf,
  namesInQueries,
  soughtPaths,
  tablesInQueries,
} from "./mentions.ts";
export { briefOf, resolveParams } from "./params.ts";
export { ContractProblem, describePlace, type Place } from "./problem.ts";
export {
  type Expression,
  fieldsOfRules,
  hopsTo,
  isChangeList,
  pathsRead,
  type Rule,
  type RuleList,
  readsNow,
  selectorNamed,
  wordsRead,
} from "./rule.ts";
export { type ContractDocument, validateShape } from "./schema/contract.ts";
export {
  type Amount,
  type Customer,
  type Disclosure,
  GRADE_ID,
  type Measurement,
  type Person,
  type ScoreCheck,
  SYSTEM_ID,
  type Topic,
} from "./score.ts";
export {
  type Condition,
  queryReads,
  type RecordSelector,
  referencesIn,
  refersToRows,
  type Selector,
  type SqlSelector,
  type Where,
} from "./selector.ts";
export {
  type Endpoint,
  type ExportSettings,
  type HttpRequest,
  type HttpSettings,
  type OAuth,
  type Paging,
  type Probe,
  type RateLimit,
  respellTable,
  SOURCE_KINDS,
  type Source,
  type SourceKind,
  type Table,
  tableOf,
} from "./source.ts";
export { identifierOf, keywordOf, lexSql, type SqlToken, unquoteSql } from "./sql-lexer.ts";
export { numberedSql, readsEveryColumn, usesName } from "./sql-text.ts";
export {
  checksKind,
  hasStructure,
  isStructure,
  mayComeOrGo,
  mayNameStructure,
  readsStructure,
  STRUCTURE_FIELDS,
  STRUCTURE_KEY,
  STRUCTURE_TABLE,
} from "./structure-table.ts";
export {
  fillMatcher,
  fillText,
  fillValue,
  type Lookup,
  partsOf,
  type RunValues,
  referencesOf,
  runLookup,
  splitReference,
} from "./template.ts";
export { mayRunTests, programsOf, runsTests } from "./test-command.ts";
export { readsJson, type UrlCheck } from "./url.ts";
export type { PlayedUser, User } from "./user.ts";
export { LARGEST_YAML_FILE, readStoredYaml, readYaml, refuseCutText, type YamlFile } from "./yaml.ts";
