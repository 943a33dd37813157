import { hash } from "node:crypto";
import { relative } from "node:path";
import type { Source } from "../../core/contract/index.ts";
import { type RunContext, rewriteSnapshot, type SourceStates } from "../../observe/index.ts";
import { isServer, locationOf } from "../../sources/index.ts";
import type { Home, LedgerWriter, NewSnapshot } from "../../store/index.ts";
import { placesOf } from "../observe/neighbours.ts";

interface SealedState {
  readonly states: readonly SourceStates[];
  /** The packs of the workspace, by name. */
  readonly packs: Readonly<Record<string, string>>;
  /** The contract's file, if it has one. */
  readonly file: string | undefined;
}

/**
 * Stores a seal's snapshots and packs. The function that it gives ends that under the ledger's lock, so that `prune`
 * never sees a snapshot without the seal that needs it, and gives their digests by name.
 */
export async function prepareSnapshots(
  home: Home,
  context: RunContext,
  { states, packs, file }: SealedState,
  scratch: string,
): Promise<(ledger: LedgerWriter) => Promise<Record<string, string>>> {
  const snapshots = new Map<string, NewSnapshot>();
  for (const { source, beforeFile } of states) {
    const rewrite = (earlierFile: string): boolean => rewriteSnapshot(earlierFile, beforeFile);
    snapshots.set(source.name, { file: beforeFile, series: () => seriesOf(source, context), rewrite });
  }
  for (const [name, pack] of Object.entries(packs)) {
    snapshots.set(name, { file: pack, series: () => hash("sha256", `${name} ${file ?? context.workspace}`) });
  }
  const preparing = [...snapshots].map(async ([name, one]) => ({
    name,
    keep: await home.snapshots.prepare(one, scratch),
  }));
  // All must have ended before a failure takes the scratch folder away.
  await Promise.allSettled(preparing);
  const prepared = await Promise.all(preparing);
  return async (ledger) => {
    const digests: [string, string][] = [];
    for (const { name, keep } of prepared) digests.push([name, await keep(ledger)]);
    return Object.fromEntries(digests);
  };
}

/**
 * A file's path counts from the workspace, because an eval gives each run a copy of that. What is redacted counts too,
 * so that a snapshot never rests on one that holds those values.
 */
function seriesOf(source: Source, context: RunContext): string {
  const { target } = locationOf(source, context, context.workspace);
  const path = relative(context.workspace, target);
  const place = isServer(source) || path.startsWith("..") ? placesOf(context)[source.name] : path;
  const tables = source.tables?.map(({ name, redact }) => [name, redact]);
  return hash("sha256", JSON.stringify([source.kind, place, tables]));
}
