import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { DonewhenError } from "../core/errors.ts";
import { sha256 } from "../core/receipt/index.ts";
import { type Home, type LedgerWriter, SnapshotDamaged } from "../store/index.ts";
import { type RunFile, type RunHistory, record } from "./history.ts";

/**
 * Stores what may be personal as a JSON file among the snapshots, where `prune` can delete it. `refer` appends the entry
 * that names the file, under the ledger's lock.
 */
export function keepFile<T>(
  home: Home,
  run: RunHistory,
  content: object,
  refer: (ledger: LedgerWriter, digest: string) => Promise<T>,
): Promise<T> {
  return home.withScratch(async (scratch) => {
    const file = join(scratch, "run-file.json");
    writeFileSync(file, fileText(run, content), { mode: 0o600 });
    const digest = await home.snapshots.whole.prepare(file);
    const keep = async (ledger: LedgerWriter): Promise<T> => {
      await home.snapshots.whole.keep(file, digest, ledger);
      return refer(ledger, digest);
    };
    return home.ledger.transaction(keep, run.id, run.entries);
  });
}

/** Keeps something for the run's page, unless the run has it already, and gives its digest. */
export async function keepForPage(
  home: Home,
  run: RunHistory,
  holds: RunFile["holds"],
  content: object,
): Promise<string> {
  const file = sha256(fileText(run, content));
  if (!filesHolding(run, holds).includes(file)) {
    await keepFile(home, run, content, (ledger) => record(ledger, run.id, "file", { holds, file }));
  }
  return file;
}

/** Their digests, oldest first. */
export function filesHolding({ entries }: RunHistory, holds: RunFile["holds"]): string[] {
  const files = entries.flatMap(({ kind, body }): RunFile[] => (kind === "file" ? [JSON.parse(body)] : []));
  return files.flatMap((one) => (one.holds === holds ? one.file : []));
}

export async function readFile<Content>(home: Home, digest: string): Promise<Content> {
  const file = await home.snapshots.whole.verified(digest).catch((error: unknown) => {
    if (!(error instanceof SnapshotDamaged)) throw error;
  });
  if (file) return JSON.parse(readFileSync(file, "utf8"));
  const message = `A file of the conversation, ${digest}, is missing or altered. Restore it from a backup.`;
  throw new DonewhenError("ledger_damaged", message);
}

/** With its run in it, no other run can come to need the file. */
function fileText({ id }: RunHistory, content: object): string {
  return JSON.stringify({ run: id, ...content });
}
