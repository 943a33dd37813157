import { existsSync } from "node:fs";
import { relative, resolve, sep } from "node:path";
import { impliedContract } from "../../../authoring/index.ts";
import { commandChecks, readYaml } from "../../../core/contract/index.ts";
import { DonewhenError } from "../../../core/errors.ts";
import { contractFromYaml, type LoadedContract, loadContract, readContractText } from "../../../io/load-contract.ts";
import { loadReport } from "../../../report/index.ts";
import { localRuns, locationInBase, repositoryRoot, sealLoaded, withBase } from "../../../run/index.ts";
import { isWithin, realPath } from "../../../sandbox/index.ts";
import { withHome } from "../open-runs.ts";
import { EXIT_CODES, printResult, tell, warn } from "../output.ts";
import { deliverReport, type FormatFlags, formatOf } from "../report-output.ts";

interface VerifyFlags extends FormatFlags {
  readonly base: string;
  readonly test?: string;
  readonly network?: boolean;
  readonly contract?: string;
}

/** Seals the base as if the work had not begun, and judges the working tree. Nobody claims anything. */
export async function verify(flags: VerifyFlags): Promise<void> {
  const format = formatOf(flags);
  const root = repositoryRoot(process.cwd());
  if (root === undefined) {
    const other = "Elsewhere, write a contract with donewhen init --tests, and seal it before the work.";
    throw new DonewhenError("usage", `verify compares with a commit, and git knows no repository here. ${other}`);
  }
  const base = { ref: flags.base };
  const { test: command, network } = flags;
  if (flags.contract !== undefined && (command !== undefined || network))
    throw new DonewhenError("usage", "With --contract, the contract says what to run. Leave out --test and --network.");
  const loaded =
    flags.contract === undefined
      ? await loadContract(await impliedContract(root, { command, network, base, folder: process.cwd() }))
      : await contractInBase(root, flags.base, flags.contract);
  const workspace = flags.contract === undefined ? root : undefined;

  await withHome(async (home) => {
    const commands = commandChecks(loaded.contract).map((check) => check.command);
    if (format === "text" && commands.length > 0) tell(`Before and after the change: ${commands.join(", ")}`);
    const run = await sealLoaded(home, loaded, { workspace, base });
    for (const warning of run.warnings) warn(workspace ? warning.replace(/^contract\S*: /, "") : warning);
    const result = await localRuns(home).result(run.id);
    const isPlain = flags.output === undefined && (format === "text" || format === "json");
    if (isPlain) return printResult({ json: format === "json" }, result);
    deliverReport(await loadReport(home, run.id, {}, format), flags);
    process.exitCode = EXIT_CODES[result.verdict];
  });
}

/** A change must not bend its own judge, so a contract in the repository is read as the base has it. */
function contractInBase(root: string, ref: string, file: string): Promise<LoadedContract> {
  const written = resolve(file);
  // Before links are followed, since the change may have put one in the contract's place.
  const path = isWithin(written, root) ? written : realPath(written);
  if (!isWithin(path, root)) return loadContract(file);
  return withBase(root, { ref }, async (base) => {
    const location = locationInBase(root, base, relative(root, path).split(sep).join("/"));
    if (!existsSync(location)) {
      const fix = "Commit it before the change, or keep it outside the repository.";
      throw new DonewhenError(
        "contract_not_found",
        `The contract is read from ${base.name}, which has no ${file}. ${fix}`,
      );
    }
    return contractFromYaml(readYaml(await readContractText(location), file), file);
  });
}
