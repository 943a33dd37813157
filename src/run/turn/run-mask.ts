import { createHmac } from "node:crypto";
import type { Contract } from "../../core/contract/index.ts";
import { redactedValueTest, redacts } from "../../observe/index.ts";
import { type Home, SnapshotDamaged } from "../../store/index.ts";
import type { RunHistory } from "../history.ts";
import { filesHolding, keepForPage, readFile } from "../run-files.ts";
import { redactionSalt } from "../seal/stored-contract.ts";
import { Mask } from "./mask.ts";

/** A stored format. The length of each value spares hashing every phrase of a page. */
interface StoredValues {
  readonly values: readonly (readonly [length: number, hash: string])[];
}

/** For words that are about to be stored. It knows what the redacted fields held at the seal. */
export async function maskFromSeal(home: Home, contract: Contract, { seal, pruned }: RunHistory): Promise<Mask> {
  const sources = contract.sources.filter(redacts);
  if (sources.length === 0 || pruned) return new Mask(contract, seal.body.params);
  return home.withScratch(async (scratch) => {
    const snapshots = [];
    for (const source of sources) {
      try {
        snapshots.push({
          source,
          file: await home.snapshots.verified(seal.body.snapshots[source.name] ?? "", scratch),
        });
      } catch (error) {
        // The claim must still be recorded, and its check tells of the damage.
        if (!(error instanceof SnapshotDamaged)) throw error;
      }
    }
    return new Mask(contract, seal.body.params, redactedValueTest(snapshots, redactionSalt(home)));
  });
}

/** For words that are stored already. It knows the `found` values, and those that earlier reads have kept. */
export async function maskFromReads(
  home: Home,
  contract: Contract,
  history: RunHistory,
  found: readonly string[] = [],
): Promise<Mask> {
  const known = found.length === 0 ? [] : [...storedForm(home, history, found).values];
  for (const digest of history.pruned ? [] : filesHolding(history, "redacted_values")) {
    known.push(...(await readFile<StoredValues>(home, digest)).values);
  }
  if (known.length === 0) return new Mask(contract, history.seal.body.params);
  const lengths = new Set(known.map(([length]) => length));
  const hashes = new Set(known.map(([, hash]) => hash));
  const hashOf = hasherFor(home, history);
  return new Mask(contract, history.seal.body.params, (text) => lengths.has(text.length) && hashes.has(hashOf(text)));
}

/** Keeps their salted hashes, since the snapshot in which they were found is not kept. */
export async function keepRedactedValues(home: Home, history: RunHistory, found: readonly string[]): Promise<void> {
  if (found.length > 0) await keepForPage(home, history, "redacted_values", storedForm(home, history, found));
}

function storedForm(home: Home, history: RunHistory, values: readonly string[]): StoredValues {
  const hashOf = hasherFor(home, history);
  return { values: values.map((value) => [value.length, hashOf(value)]) };
}

function hasherFor(home: Home, { id }: RunHistory): (text: string) => string {
  const salt = redactionSalt(home);
  return (text) => createHmac("sha256", salt).update(`${id} ${text}`).digest("base64url");
}
