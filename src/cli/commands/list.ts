import { DonewhenError } from "../../errors/donewhen-error.ts";
import type { LedgerReader } from "../../ledger/ledger.ts";
import { listText, type RunSummary, summarise } from "../../report/history-text.ts";
import { everyRun } from "../../runs/run-history.ts";
import { type Printing, print, tell } from "../output.ts";
import { serviceNamed } from "../service-named.ts";
import { withHome } from "../with-home.ts";

interface ListFlags extends Printing {
  readonly limit: string;
  readonly contract?: string;
  readonly verdict?: string;
}

export async function list(flags: ListFlags): Promise<void> {
  if (!/^[1-9]\d*$/.test(flags.limit))
    throw new DonewhenError("usage", `--limit takes a number from 1, not "${flags.limit}".`);
  const link = await serviceNamed();
  const { runs, more } = link
    ? await firstOf((await import("../../client/read-remote.ts")).listRemote(link, flags), flags)
    : await withHome(({ ledger }) => firstOf(summaries(ledger), flags));
  print(flags, { runs, more }, (palette) => (runs.length === 0 ? "No runs." : listText(runs, palette)));
  if (more && !flags.json) tell("There are older runs: raise --limit.");
}

async function* summaries(ledger: LedgerReader): AsyncGenerator<RunSummary> {
  for await (const history of everyRun(ledger)) yield summarise(history);
}

async function firstOf(
  all: AsyncIterable<RunSummary>,
  flags: ListFlags,
): Promise<{ runs: RunSummary[]; more: boolean }> {
  const runs: RunSummary[] = [];
  for await (const run of all) {
    const verdict = run.verdict ?? "open";
    if ((flags.contract ?? run.contract) !== run.contract || (flags.verdict ?? verdict) !== verdict) continue;
    if (runs.length === Number(flags.limit)) return { runs, more: true };
    runs.push(run);
  }
  return { runs, more: false };
}
