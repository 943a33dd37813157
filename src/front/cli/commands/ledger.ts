import { existsSync } from "node:fs";
import { join } from "node:path";
import { DonewhenError } from "../../../core/errors.ts";
import { parseSigningKey } from "../../../core/receipt/index.ts";
import { readGivenFile } from "../../../io/index.ts";
import { type Palette, plural, printable } from "../../../report/index.ts";
import { type LedgerReport, type Moved, moveHome, verifyLedger } from "../../../run/index.ts";
import { defaultHome, LEDGER_FILE, suppliedKey } from "../../../store/index.ts";
import { serviceAddress, withHome, withRuns } from "../open-runs.ts";
import { type Printing, print, tell, warn } from "../output.ts";
import { readPublicKeys, readReceipt } from "./receipts.ts";

interface KeyFlags extends Printing {
  readonly all?: boolean;
  readonly rotate?: boolean;
  readonly to?: string;
}

interface LedgerFlags extends Printing {
  readonly receipt?: readonly string[];
  readonly key?: readonly string[];
}

const MOST_SHOWN = 10;

export async function key(flags: KeyFlags): Promise<void> {
  if (flags.to !== undefined && !flags.rotate) throw new DonewhenError("usage", "--to goes with --rotate.");
  if (flags.rotate) await rotate(flags.to);
  const data = await withRuns((runs) => runs.keys());
  const printed = flags.all ? [data, ...data.earlier] : [data];
  print(flags, data, () => printed.map(({ pem }) => pem.trimEnd()).join("\n"));
  if (flags.rotate && !flags.json) tell("Rotated. Earlier receipts verify with the keys from: donewhen key --all");
}

async function rotate(to: string | undefined): Promise<void> {
  if (serviceAddress())
    throw new DonewhenError("usage", "A service's key is rotated where it runs, without DONEWHEN_URL.");
  const origin = "the file that --to names";
  const given = to === undefined ? undefined : parseSigningKey(readGivenFile(to, origin, "invalid_key"), origin);
  await withHome(async ({ keys }) => keys.rotate(given));
}

export async function ledgerVerify(files: readonly string[], flags: LedgerFlags): Promise<void> {
  const receipts = [...files, ...(flags.receipt ?? [])].map(readReceipt);
  const trusted = flags.key && readPublicKeys(flags.key);
  const report = await withHome(async ({ ledger, keys, path, snapshots }) => {
    if (keys.isNew && trusted === undefined && receipts.length > 0) {
      const advice = "Set DONEWHEN_HOME to the one that signed it, or pass the public key with --key.";
      throw new DonewhenError("invalid_receipt", `${path} has no key to check the receipt with. ${advice}`);
    }
    const found = await verifyLedger(ledger, trusted ?? keys.publicKeys(), receipts, snapshots);
    if (found.entries === 0) warn(`The ledger of ${path} is empty, so nothing was verified. Is DONEWHEN_HOME right?`);
    if (trusted !== undefined && !found.intact && found.problems.every(({ problem }) => problem === "forged")) {
      warn("If the key was rotated, --key needs each one that you trust. `donewhen key --all` prints this home's.");
    }
    return found;
  });
  print(flags, report, (palette) =>
    report.intact ? intactText(report, receipts.length, palette) : brokenText(report, palette),
  );
  process.exitCode = report.intact ? 0 : 1;
}

function intactText({ entries, adopted, keys }: LedgerReport, receipts: number, palette: Palette): string {
  const notes = [
    ...keys.map((key) => `signed with ${key}`),
    ...(adopted > 0 ? [`entries 1 to ${adopted} had no signatures, and were signed as they stood`] : []),
    receipts > 0
      ? `it is complete up to the ${receipts > 1 ? "latest " : ""}receipt given`
      : "to see that its end was not cut off, pass a recent receipt with --receipt",
  ];
  const head = `${palette.bold(palette.green("INTACT"))}  ${entries.toLocaleString("en-US")} ${entries === 1 ? "entry" : "entries"}`;
  return [head, "", ...notes.map((note) => palette.dim(`  ${note}`))].join("\n");
}

function brokenText({ problems, more }: LedgerReport, palette: Palette): string {
  const rest = problems.length + more - MOST_SHOWN;
  return [
    `${palette.bold(palette.red("ALTERED"))}  ${summaryOf(problems)}`,
    "",
    ...problems.slice(0, MOST_SHOWN).map(({ message }) => `  ${palette.red("✗")} ${printable(message)}`),
    ...(rest > 0 ? [`    and ${plural(rest, "more problem")}`] : []),
  ].join("\n");
}

function summaryOf(problems: LedgerReport["problems"]): string {
  const areAll = (kind: string): boolean => problems.every(({ problem }) => problem === kind);
  if (areAll("snapshot")) return "the ledger is intact, but snapshots are not. Restore them, or prune these runs.";
  if (areAll("truncated")) {
    return "the ledger lacks entries that a receipt shows. Restore a backup that is newer than the receipt.";
  }
  return "the ledger is not as it was written. Restore it from a backup.";
}

export async function ledgerMove(flags: Printing): Promise<void> {
  const folder = defaultHome();
  const url = process.env.DONEWHEN_DATABASE_URL?.trim();
  if (!url) throw new DonewhenError("usage", "Set DONEWHEN_DATABASE_URL to the PostgreSQL database to move into.");
  if (!existsSync(join(folder, LEDGER_FILE))) {
    throw new DonewhenError("usage", `${folder} has no ledger to move. Set DONEWHEN_HOME to the folder that has.`);
  }
  const moved = await withHome((home) => moveHome(home, url, suppliedKey(undefined) !== undefined), folder);
  print(flags, moved, () => movedLines(moved, folder).map(printable).join("\n"));
  if (moved.stores_key) {
    warn("The database now holds the private signing key. To keep one outside it: donewhen key --rotate --to FILE");
  }
}

function movedLines({ entries, snapshots, bytes }: Moved, folder: string): string[] {
  if (entries === 0) return [`The database has every entry of ${folder} already. Nothing was copied.`];
  const what = `${entries} ${entries === 1 ? "entry" : "entries"} and ${plural(snapshots, "snapshot")} (${(bytes / 1e6).toFixed(1)} MB)`;
  return [
    `Moved ${what} into PostgreSQL, and verified them there.`,
    `${folder} keeps its copy. From now on set DONEWHEN_DATABASE_URL everywhere, or the two histories part.`,
  ];
}
