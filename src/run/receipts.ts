import { createHmac, randomBytes } from "node:crypto";
import { DonewhenError } from "../core/errors.ts";
import type { Evidence } from "../core/judge/index.ts";
import {
  abridgeEvidence,
  type Envelope,
  enclose,
  enclosedEvidence,
  JUDGE_VERSION,
  type Predicated,
  SEAL_TYPE,
  type SealPredicate,
  sealedContract,
  sha256,
  signEnvelope,
  statementOf,
  VERDICT_TYPE,
  type VerdictPredicate,
} from "../core/receipt/index.ts";
import type { Entry, Home, LedgerReader, LedgerWriter } from "../store/index.ts";
import { readHistory, record, type Seal } from "./history.ts";
import type { Outcome } from "./outcome.ts";
import type { Result } from "./result.ts";

/** The kind of entry that follows each seal and verdict. The envelope is its attachment, so histories stay small. */
export const RECEIPT = "receipt";
const OF_THIS_MACHINE = ["file", "workspace", "premises"];

interface KeptReceipt {
  readonly seq: number;
  readonly of: "seal" | "verdict";
  /** The SHA-256 of the statement, and that of the envelope as it is stored. */
  readonly digest: string;
  readonly attachment: string;
}

export interface ExportOptions {
  /** The seal's receipt, which gives nothing of the contract away. */
  readonly seal?: boolean;
  /** Which of the run's verdicts, from 1. Default: the latest, or the seal while there is none. */
  readonly verdict?: number;
}

/** `stateKey` is in no receipt. A snapshot's own digest would confirm a guess at a secret in it. */
type KeyedSeal = Seal & { readonly stateKey?: string };

export async function recordSeal(home: Home, ledger: LedgerWriter, run: string, seal: Seal): Promise<void> {
  // In the entry itself, because the entry's hash is published too and must not confirm a guess at the contract.
  const salted = { ...seal, salt: randomBytes(32).toString("hex"), stateKey: randomBytes(32).toString("hex") };
  const sealed = sealedText(run, await record(ledger, run, "seal", salted));
  await keepReceipt(home, ledger, sealed, { predicateType: SEAL_TYPE, predicate: await justRecorded(ledger) });
}

/** The outcome's history is the run's as it stands in this transaction. */
export async function recordVerdict(home: Home, ledger: LedgerWriter, outcome: Outcome): Promise<Result> {
  const { history, evidence } = outcome;
  const earlier = receiptsIn(history.entries);
  const result = await record(ledger, history.id, "verdict", outcome.result);
  const sealed = sealedText(history.id, history.seal.body);
  const predicate = {
    ...(await justRecorded(ledger)),
    seal: earlier.find(({ of }) => of === "seal")?.digest ?? null,
    previous: earlier.at(-1)?.digest ?? null,
    sealed,
    result,
    judge: JUDGE_VERSION,
    ...enclose(evidence, () => abridgeEvidence(sealedContract(JSON.parse(sealed)), evidence, result)),
  };
  await keepReceipt(home, ledger, sealed, { predicateType: VERDICT_TYPE, predicate });
  return result;
}

async function justRecorded(ledger: LedgerWriter): Promise<SealPredicate> {
  const entry = await ledger.last();
  if (entry === undefined) throw new Error("the ledger has lost the entry that was just written");
  return { run: entry.run, at: entry.at, ledger: { seq: entry.seq, hash: entry.hash } };
}

/** The subject of a run's receipts: its seal, less local paths and what is encrypted. A stored format. */
export function sealedText(run: string, { contract, stateKey, ...rest }: KeyedSeal): string {
  const shared = Object.entries(rest).filter(([name]) => !OF_THIS_MACHINE.includes(name));
  const snapshots = Object.entries(rest.snapshots).map(([name, digest]) => [
    name,
    stateKey === undefined ? digest : createHmac("sha256", stateKey).update(digest).digest("hex"),
  ]);
  return JSON.stringify({
    run,
    ...Object.fromEntries(shared),
    snapshots: Object.fromEntries(snapshots),
    contract: contract.document,
  });
}

async function keepReceipt(home: Home, ledger: LedgerWriter, sealed: string, what: Predicated): Promise<void> {
  const statement = statementOf(sealed, what);
  const envelope = JSON.stringify(signEnvelope(statement, home.keys.signingKey()));
  const of = what.predicateType === SEAL_TYPE ? "seal" : "verdict";
  const body = JSON.stringify({ of, digest: sha256(statement), attachment: sha256(envelope) });
  await ledger.append({ run: what.predicate.run, kind: RECEIPT, body }, envelope);
}

/** Oldest first. */
function receiptsIn(entries: readonly Entry[]): KeptReceipt[] {
  return entries.filter(({ kind }) => kind === RECEIPT).map(keptIn);
}

export function keptIn({ seq, body }: Entry): KeptReceipt {
  return { ...JSON.parse(body), seq };
}

/** The envelope's text, unless it is missing or altered. */
export async function storedEnvelope(
  ledger: LedgerReader,
  { seq, attachment }: KeptReceipt,
): Promise<string | undefined> {
  const text = await ledger.attachment(seq);
  return text !== undefined && sha256(text) === attachment ? text : undefined;
}

export async function exportReceipt(ledger: LedgerReader, run: string, options: ExportOptions): Promise<Envelope> {
  const kept = await chosenReceipt(ledger, run, options);
  const text = await storedEnvelope(ledger, kept);
  if (text !== undefined) return JSON.parse(text);
  const message = `The receipt in entry ${kept.seq} of the ledger is missing or altered. Restore it from a backup.`;
  throw new DonewhenError("ledger_damaged", message);
}

async function chosenReceipt(
  ledger: LedgerReader,
  run: string,
  { seal, verdict }: ExportOptions,
): Promise<KeptReceipt> {
  if (seal && verdict !== undefined) throw new DonewhenError("usage", "Ask for the seal or for a verdict, not both.");
  const { entries, verdicts, standing } = await readHistory(ledger, run);
  if (verdict !== undefined && !(Number.isInteger(verdict) && verdict >= 1 && verdict <= verdicts.length)) {
    const has = verdicts.length === 0 ? "none yet" : `${verdicts.length}, counted from 1`;
    throw new DonewhenError("usage", `${run} has no such verdict: it has ${has}.`);
  }
  // A green that a later turn has withdrawn must not open a gate by its receipt.
  const wanted = seal || (verdict === undefined && standing === undefined) ? "seal" : "verdict";
  const receipts = receiptsIn(entries).filter(({ of }) => of === wanted);
  const kept = receipts.at(verdict === undefined ? -1 : verdict - 1);
  if (kept !== undefined) return kept;
  throw new DonewhenError(
    "ledger_damaged",
    `The ledger lacks the receipt of that ${wanted}. Restore it from a backup.`,
  );
}

/** What a run's latest verdict was judged from, if its receipt holds all of it. */
export async function latestEvidence(ledger: LedgerReader, run: string): Promise<Evidence | undefined> {
  const kept = receiptsIn(await ledger.history(run)).findLast(({ of }) => of === "verdict");
  const predicate = kept && (await predicateWithEvidence(ledger, kept));
  return predicate && !predicate.abridged ? enclosedEvidence(predicate) : undefined;
}

/** What a run's verdict was judged from, as far as its receipt holds it. `index` counts from 0. */
export async function evidenceOf(
  ledger: LedgerReader,
  entries: readonly Entry[],
  index: number,
): Promise<Evidence | undefined> {
  const verdict = entries.filter(({ kind }) => kind === "verdict")[index];
  const kept = verdict && receiptsIn(entries).find(({ seq }) => seq === verdict.seq + 1);
  const predicate = kept && (await predicateWithEvidence(ledger, kept));
  return predicate && enclosedEvidence(predicate);
}

async function predicateWithEvidence(ledger: LedgerReader, kept: KeptReceipt): Promise<VerdictPredicate | undefined> {
  const envelope = await storedEnvelope(ledger, kept);
  if (envelope === undefined) return undefined;
  const statement = JSON.parse(Buffer.from(JSON.parse(envelope).payload, "base64").toString());
  const predicate: VerdictPredicate = statement.predicate;
  return (predicate.evidence ?? predicate.evidence_gzip) === undefined ? undefined : predicate;
}
