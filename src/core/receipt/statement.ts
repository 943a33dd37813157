import type { ClaimStatus } from "../judge/evidence.ts";
import type { Judgement } from "../judge/judgement.ts";
import type { ScoreBounds } from "../judge/score.ts";
import type { Enclosure } from "./enclosure.ts";
import { openEnvelope, type PublicKey, refusal, sha256 } from "./signing.ts";

// These are stored formats, described in docs/receipts.md: add to them, and change nothing.
const STATEMENT_TYPE = "https://in-toto.io/Statement/v1";
export const SEAL_TYPE = "urn:donewhen:seal:v1";
export const VERDICT_TYPE = "urn:donewhen:verdict:v1";

/** Goes up whenever the same evidence may be judged differently. */
export const JUDGE_VERSION = 3;

export interface SealPredicate {
  readonly run: string;
  readonly at: string;
  /** The entry that this receipt is for. Its hash depends on every entry before it. */
  readonly ledger: { readonly seq: number; readonly hash: string };
}

export interface VerdictPredicate extends SealPredicate, Enclosure {
  /** The digests of the seal's statement, and of the run's statement before this one. */
  readonly seal: string | null;
  readonly previous: string | null;
  /** The subject itself: a `Sealed` as JSON text. */
  readonly sealed: string;
  readonly result: SignedResult;
  /** The `JUDGE_VERSION` that gave the result. Absent for the first. */
  readonly judge?: number;
}

export interface SignedResult extends Judgement {
  readonly run: string;
  readonly contract: string;
  readonly claim: ClaimStatus | null;
  readonly message?: string;
}

/** The part of a seal that judging needs. The contract and the parameters are JSON text with exact numbers. */
export interface Sealed {
  readonly run: string;
  readonly contract: string;
  readonly params: string;
  readonly yardstick?: ScoreBounds;
}

export type Predicated =
  | { readonly predicateType: typeof SEAL_TYPE; readonly predicate: SealPredicate }
  | { readonly predicateType: typeof VERDICT_TYPE; readonly predicate: VerdictPredicate };

/** A statement whose signature has been checked. */
export type OpenedReceipt = Predicated & {
  readonly digest: string;
  readonly subject: string;
  readonly signer: PublicKey;
};

export function statementOf(sealed: string, { predicateType, predicate }: Predicated): Buffer {
  const subject = [{ name: predicate.run, digest: { sha256: sha256(sealed) } }];
  return Buffer.from(JSON.stringify({ _type: STATEMENT_TYPE, subject, predicateType, predicate }));
}

export function openReceipt(envelope: unknown, keys: readonly PublicKey[]): OpenedReceipt {
  const { payload, signer } = openEnvelope(envelope, keys);
  const { _type, subject: subjects, predicateType, predicate } = parsed(payload) ?? {};
  if (_type !== STATEMENT_TYPE) throw refusal("its payload is not an in-toto Statement v1");
  if (predicateType !== SEAL_TYPE && predicateType !== VERDICT_TYPE) {
    throw refusal(`its predicateType is ${JSON.stringify(predicateType)}. If a later donewhen wrote it, upgrade`);
  }
  const subject = subjects?.[0]?.digest?.sha256;
  const texts = [subject, predicate?.run, predicate?.at, predicate?.ledger?.hash];
  if (texts.some((text) => typeof text !== "string") || !Number.isSafeInteger(predicate.ledger.seq)) {
    throw refusal("its statement lacks a subject, a run, a time or a ledger entry");
  }
  return { predicateType, predicate, digest: sha256(payload), subject, signer };
}

function parsed(payload: Buffer): ReturnType<typeof JSON.parse> {
  try {
    return JSON.parse(payload.toString());
  } catch {
    throw refusal("its payload is not JSON");
  }
}
