import { type PublicKey, signerOf } from "../core/receipt/index.ts";
import { ENTRY_TYPE, type Entry, hashOf, type LedgerReader } from "./ledger.ts";

export interface LedgerProblem {
  readonly seq: number;
  readonly problem: "edited" | "removed" | "reordered" | "unsigned" | "forged" | "truncated" | "snapshot";
  readonly message: string;
}

export interface Chain {
  readonly entries: number;
  /** Always 0. It is a documented field of `ledger verify --json`. */
  readonly adopted: number;
  /** The fingerprints of the keys that signed, in the order of first use. */
  readonly keys: readonly string[];
  readonly problems: readonly LedgerProblem[];
}

const PAGE = 500;

/**
 * Checks the chain, hash and signature of every entry. `inspect` runs on each that passes, for checks particular to its
 * kind.
 */
export async function verifyChain(
  ledger: LedgerReader,
  keys: readonly PublicKey[],
  inspect?: (entry: Entry) => Promise<LedgerProblem | undefined>,
): Promise<Chain> {
  const problems: LedgerProblem[] = [];
  const signers = new Set<string>();
  let entries = 0;
  let before: Entry | undefined;
  for await (const entry of everyEntry(ledger)) {
    const signer = signerOf(ENTRY_TYPE, Buffer.from(entry.hash), entry.signature.sig, keys);
    if (signer) signers.add(signer.id);
    const fault = contentFault(entry, before) ?? (signer ? await inspect?.(entry) : signatureFault(entry, keys));
    for (const problem of [gapBefore(entry, before), fault]) if (problem !== undefined) problems.push(problem);
    entries++;
    before = entry;
  }
  return { entries, adopted: 0, keys: [...signers], problems };
}

/** Pages through the entries. By default it starts below zero, because a forged entry may have any number. */
export async function* everyEntry(ledger: LedgerReader, afterSeq = Number.NEGATIVE_INFINITY): AsyncGenerator<Entry> {
  let page = await ledger.scan(afterSeq, PAGE);
  for (; page.length > 0; page = page.length < PAGE ? [] : await ledger.scan(page.at(-1)?.seq ?? 0, PAGE)) yield* page;
}

function gapBefore({ seq }: Entry, before: Entry | undefined): LedgerProblem | undefined {
  const first = Math.max(0, before?.seq ?? 0) + 1;
  if (seq <= first) return undefined;
  const message = seq === first + 1 ? `entry ${first} was removed` : `entries ${first} to ${seq - 1} were removed`;
  return { seq: first, problem: "removed", message };
}

function contentFault(entry: Entry, before: Entry | undefined): LedgerProblem | undefined {
  const { seq, previous } = entry;
  const follows = seq === 1 ? previous === "" : before?.seq !== seq - 1 || before.hash === previous;
  if (!follows)
    return { seq, problem: "reordered", message: `${named(entry)} was not written after the one before it` };
  if (hashOf(entry) !== entry.hash) return { seq, problem: "edited", message: `${named(entry)} was edited or moved` };
  return undefined;
}

function signatureFault(entry: Entry, keys: readonly PublicKey[]): LedgerProblem {
  const { seq, signature } = entry;
  if (signature.sig === "") return { seq, problem: "unsigned", message: `${named(entry)} has no signature` };
  const why = keys.some(({ id }) => id === signature.keyid)
    ? "was rewritten by someone without the key"
    : `is signed with a key that is not trusted here, ${signature.keyid}`;
  return { seq, problem: "forged", message: `${named(entry)} ${why}` };
}

function named({ seq, kind, run }: Entry): string {
  return `entry ${seq} (${kind}${run && ` of ${run}`})`;
}
