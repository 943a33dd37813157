import {
  type InitSource,
  policyContract,
  sourceContract,
  testsContract,
  writeStarter,
} from "../../../authoring/index.ts";
import { SOURCE_KINDS, type SourceKind } from "../../../core/contract/index.ts";
import { DonewhenError } from "../../../core/errors.ts";
import { peekText, printable, withProgressBar } from "../../../report/index.ts";
import { type JournalSqlOptions, journalSqlOf, peekContract } from "../../../run/index.ts";
import { parseParams } from "../flags/shared.ts";
import { withHome } from "../open-runs.ts";
import { EXIT_CODES, type Printing, print, warn } from "../output.ts";
import type { SealFlags } from "./runs.ts";

type InitFlags = Printing &
  Partial<Record<SourceKind | "vendor", string>> & { readonly tests?: string | true; readonly policy?: true };

export async function init(name: string, flags: InitFlags): Promise<void> {
  const { vendor, tests } = flags;
  const [from, other] = SOURCE_KINDS.flatMap((kind) =>
    flags[kind] === undefined ? [] : { kind, location: flags[kind] },
  );
  const hasTwo = vendor !== undefined && from !== undefined && from.kind !== "http";
  if (other !== undefined || hasTwo || (tests !== undefined && (vendor ?? from) !== undefined)) {
    throw new DonewhenError("usage", "init starts from one source. Add the others to the file.");
  }
  if (flags.policy) return initPolicy(name, from, flags);
  const command = tests === true ? undefined : tests;
  const body = await (tests === undefined
    ? sourceContract(from, vendor)
    : withHome((home) => testsContract(home, { command })));
  const file = writeStarter(name, body);
  const shown = printable(file);
  const isApi = vendor !== undefined || from?.kind === "http";
  const next = isApi
    ? `Set the variables that it names, and make its checks your own. To see what it reads:\n\n  donewhen peek ${shown} --param NAME=…`
    : tests === undefined
      ? `Say in it what done means, then:\n\n  donewhen run ${shown} --param id=… -- YOUR_AGENT`
      : `Say in it what the task is, then:\n\n  donewhen run ${shown} -- YOUR_AGENT`;
  print(flags, { file }, () => `Wrote ${shown}. ${next}`);
}

async function initPolicy(name: string, from: InitSource | undefined, flags: InitFlags): Promise<void> {
  if (from === undefined || from.kind === "http" || from.kind === "files") {
    throw new DonewhenError("usage", "--policy starts from tables. Add --sqlite, --postgres, --mysql or --export.");
  }
  const file = writeStarter(name, await policyContract(from));
  const shown = printable(file);
  const next = `It allows no work yet. Take the # off what the agent may change and the rules that fit, then:`;
  print(flags, { file }, () => `Wrote ${shown}. ${next}\n\n  donewhen peek ${shown}`);
}

export async function peek(contract: string, flags: SealFlags & { readonly rows: string }): Promise<void> {
  if (!/^\d{1,6}$/.test(flags.rows)) throw new DonewhenError("usage", `--rows takes a number, not "${flags.rows}".`);
  const options = { ...flags, params: parseParams(flags.param ?? []), rows: Number(flags.rows) };
  const seen = await withHome((home) =>
    withProgressBar(process.stderr, (onProgress) => peekContract(home, contract, { ...options, onProgress })),
  );
  print(flags, seen, (palette) => peekText(seen, palette));
  for (const warning of seen.warnings) warn(warning);
  if (seen.sources.some(({ error }) => error !== undefined)) process.exitCode = EXIT_CODES.unknown;
}

export async function journalSql(contract: string, flags: Printing & JournalSqlOptions): Promise<void> {
  const { sql, warnings } = await journalSqlOf(contract, flags);
  print(flags, { sql }, () => sql);
  for (const warning of warnings) warn(warning);
}
