import type { Audit, AuditOptions } from "../../audit/index.ts";
import { codedError, validOptions } from "../../core/errors.ts";
import {
  type Envelope,
  parsePublicKeys,
  refusal,
  type VerifiedReceipt,
  verifyReceipt as verifyWithKeys,
} from "../../core/receipt/index.ts";

const AUDIT_OPTIONS = [
  "logs",
  "messages",
  "since",
  "until",
  "records",
  "encoding",
  "logEncoding",
  "map",
  "contract",
  "before",
  "asOf",
  "partial",
  "model",
];

export interface VerifyOptions {
  /** One public key or several, as PEM text. */
  readonly key: string;
  /** The seal's receipt that the verdict must belong to. */
  readonly seal?: Envelope | string;
}

/** Holds past runs against records. It keeps no state, so it needs no `open`. */
export async function audit(options: AuditOptions): Promise<Audit> {
  const { auditLogs } = await import("../../audit/index.ts");
  try {
    return (await auditLogs(validOptions("audit", options, AUDIT_OPTIONS))).audit;
  } catch (error) {
    throw codedError(error);
  }
}

/** Needs no home. A receipt that is not authentic throws `invalid_receipt`; an authentic red one is a value. */
export function verifyReceipt(receipt: Envelope | string, options: VerifyOptions): VerifiedReceipt {
  const keys = parsePublicKeys(String(options?.key), "The option key");
  return verifyWithKeys(envelopeOf(receipt), keys, envelopeOf(options.seal));
}

function envelopeOf(given: unknown): unknown {
  try {
    return typeof given === "string" ? JSON.parse(given.trimStart()) : given;
  } catch {
    throw refusal("it is not JSON. Give the receipt itself, not a file's name");
  }
}
