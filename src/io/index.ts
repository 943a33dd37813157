export { decrypt, encrypt } from "./cipher.ts";
export {
  countLineEnds,
  type Decoder,
  decodeText,
  EncodingFault,
  isEncoding,
  markedEncoding,
  textDecoder,
} from "./decode-text.ts";
export { firstLineOf } from "./first-line.ts";
export { isListening } from "./listening.ts";
export { type PeriodFlags, periodOf } from "./period.ts";
export { readAtMost, readGivenFile } from "./read-file.ts";
export { retry } from "./retry.ts";
export { Database, lockShared, quoteName, type SqlValue, type Statement } from "./sqlite.ts";
export { decodeCell, encodeCell, foreignCell, nativeNumber } from "./sqlite-cell.ts";
export { waitUntil, within } from "./wait.ts";
