export { decimalMarksOf, parseAmount, readCellNumber } from "./cell-number.ts";
export { dateOrderOf, readCellTime, serialMillis, serialToIso } from "./cell-time.ts";
export { countWhile, distinctBy, groupBy, groupsOf, memoize, unionOf } from "./collections.ts";
export { Decimal } from "./decimal.ts";
export { fieldsFingerprint, fingerprint } from "./differences.ts";
export { equals, inside, itemsOf } from "./equals.ts";
export { Fraction } from "./fraction.ts";
export {
  asContainer,
  clipped,
  DEEPEST_JSON,
  deeper,
  parseJson,
  parseOwnJson,
  refuseHugeJson,
  refuseTooManyValues,
  show,
  stringifyJson,
  textOf,
} from "./json.ts";
export { describeMatcher, type Matcher, sha256Of, type Test } from "./matcher.ts";
export {
  ambiguousNumber,
  ambiguousTime,
  booleanOf,
  isBooleanWord,
  isCode,
  isNull,
  numbersOf,
  timesOf,
  unreadTime,
} from "./meanings.ts";
export { mentions } from "./mentions.ts";
export {
  adoptNames,
  columnSpelledAs,
  covers,
  foldName,
  pathsBelow,
  prefixesOf,
  rootField,
  spelledAs,
  stepsOf,
  withValueAt,
} from "./path.ts";
export { compileGlob, compilePattern, escapePattern } from "./pattern.ts";
export { plainKey } from "./plain-key.ts";
export { isHidden, isSecretIn, maskSecrets, namesSecret, REDACTED } from "./secret-fields.ts";
export { BASH_OR_SH, shellQuoted, shellWord } from "./shell-word.ts";
export { type DateOrder, type DecimalMark, type Observed, type Spelling, TYPED } from "./spelling.ts";
export { isTimezone, parseDuration, parseTime, type Time } from "./time.ts";
export { every, isUndecided, negate, some, type Truth, unanimous } from "./truth.ts";
export {
  type Fields,
  fieldOf,
  fromBytes,
  fromFloat,
  isFields,
  mapFields,
  unread,
  type Value,
  whyUnread,
} from "./value.ts";
export {
  dependsOnZone,
  gapBetween,
  isDate,
  isWithinOffsets,
  LOCAL,
  namesOffset,
  OFFSETS,
  parseTimeIn,
  splitCarried,
  withHeaderZone,
  type ZonedTime,
  zoneOf,
} from "./zones.ts";
