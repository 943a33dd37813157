import { readFileSync } from "node:fs";
import { isAbsolute, join, relative } from "node:path";
import { commandChecks } from "../../core/contract/index.ts";
import { type Observation, World } from "../../core/judge/index.ts";
import { isSecretFile } from "../../core/receipt/index.ts";
import { shellWord } from "../../core/values/index.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import type { RunContext } from "../../observe/index.ts";
import { type FoundEntry, fileDigest, pathGlobs } from "../../sandbox/index.ts";
import { locationOf } from "../../sources/index.ts";
import type { DryRun } from "../dry-run.ts";
import { type SecretTest, secretTest } from "../fields.ts";
import { flowYaml } from "../flow-yaml.ts";
import { judgeAsDone, whyNotGreen } from "../rejudge.ts";
import type { ChangedFile, FileWatch } from "./changed-files.ts";
import { isAllowed, leeway } from "./freedom.ts";
import { type Findings, type Freedom, isGreen, type Problem, type Survivor, type UndecidedMutant } from "./proof.ts";

const LARGEST_TEXT = 2 ** 20;
const LONGEST_LINE = 100;
const SETTING = /([\w.-]+)["']?\s*[=:]/;

/** Puts back each file that the reference changed in its copy of the workspace or on its machine, and runs the commands again. */
export async function fileTrial(
  dryRun: DryRun,
  changedFiles: FileWatch,
  observed: Observation,
  loaded: LoadedContract,
): Promise<Findings> {
  const { context } = dryRun;
  const work = await changedFiles();
  if ("lack" in work) return { problems: [{ kind: "unknown", description: `No file was put back: ${work.lack}.` }] };
  const files = work.files.filter(({ path }) => !holdsRecords(path, context));
  const isSecret = secretTest(context);
  const survivors: Survivor[] = [];
  const undecided: UndecidedMutant[] = [];
  const problems: Problem[] = [];
  const warnings = work.more > 0 ? [untriedFiles(work.more, files.length)] : [];
  let mutants = 0;
  for (const file of files) {
    const mutant = await work.withPutBack(file, () => dryRun.observe());
    const judgement = judgeAsDone(context.contract, mutant.observed);
    const description = describe(file);
    if (judgement.verdict === "unknown") {
      const outage = outageIn(mutant.observed, context);
      if (outage !== undefined) {
        problems.push({ kind: "unknown", description: outage });
        break;
      }
      undecided.push({ kind: "put_back", description, reason: whyNotGreen(judgement) });
    }
    if (isGreen(judgement.verdict)) {
      const survivor: Survivor = {
        kind: "put_back",
        description,
        file: file.path,
        ...catchingCheck(commandFor(file, isSecret), file, loaded),
        freed_by:
          freedomOf(file, context, observed) ??
          leeway({ judgement, observed: mutant.observed }, context.contract, observed),
      };
      if (work.hasServices && survivor.freed_by === undefined) {
        problems.push(behindService(survivor));
        continue;
      }
      survivors.push(survivor);
    }
    mutants++;
  }
  return { survivors, undecided, mutants, problems, warnings };
}

function untriedFiles(untried: number, tried: number): string {
  return `Of ${tried + untried} changed files, only ${tried} were put back. The checks may miss any of the rest.`;
}

/** Had the file never been written, the service might have failed, or served the same. Only the reference could restart it. */
function behindService({ description, fix, at }: Survivor): Problem {
  const doubt = `The checks pass when ${description}, but a process that is still running may have read it before`;
  return { kind: "unknown", description: `${doubt}. This line would settle it: ${fix} at ${at}.` };
}

/** What failed around the mutant and not because of it, so that another time it might have been green. */
function outageIn({ commands = [], unreadable }: Observation, { contract }: RunContext): string | undefined {
  const [error] = commands.flatMap((command) => ("error" in command ? command.error : []));
  if (error !== undefined) return `A command failed to run on a mutant: ${error}`;
  // What a command exports may well depend on the file that was put back.
  const direct = contract.sources.filter(({ refresh }) => refresh === undefined);
  const unread = unreadable.find(({ record }) => direct.some(({ name }) => name === record));
  return unread && `${unread.record} could not be read for a mutant: ${unread.reason}`;
}

function describe({ path, before, paths }: ChangedFile): string {
  if (before === undefined) return `${path} is not created`;
  return paths.length === 0 ? `${path} is not deleted` : `${path} is left as it was`;
}

/** A database or an export is mutated row by row instead. */
function holdsRecords(path: string, context: RunContext): boolean {
  const { contract, workspace } = context;
  return contract.sources.some((source) => {
    if (source.kind !== "sqlite" && source.kind !== "export") return false;
    const place = relative(workspace, locationOf(source, context, workspace).target);
    return (
      path.replace(/-(?:wal|shm|journal)$/, "") === place || (source.kind === "export" && path.startsWith(`${place}/`))
    );
  });
}

function freedomOf(
  { path, paths: held }: ChangedFile,
  context: RunContext,
  observed: Observation,
): Freedom | undefined {
  const { contract, workspace } = context;
  const checks = commandChecks(contract);
  const paths = held.length > 0 ? held : [path];
  if (isAbsolute(path)) return undefined;
  if (checks.every(({ deliver = contract.deliver }) => deliver && !paths.some(pathGlobs(deliver)))) return "deliver";
  if (checks.some(({ produces, junit }) => produces.includes(path) || junit === path)) return "produces";
  const world = new World(contract, observed);
  const isAllowedIn = contract.sources.some((source) => {
    const table = source.kind === "files" ? world.tables.get(`${source.name}.files`) : undefined;
    if (table === undefined) return false;
    const name = relative(locationOf(source, context, workspace).target, join(workspace, paths[0] ?? path));
    const row = table.rows.find(({ now }) => now.fields.path === name);
    return row !== undefined && isAllowed(row, table, { contract, world });
  });
  return isAllowedIn ? "allow" : undefined;
}

/** A check that fails while a file is as it was. One that tests what the change is for would be better still. */
function catchingCheck(command: string, { path }: ChangedFile, loaded: LoadedContract): Pick<Survivor, "fix" | "at"> {
  if (commandChecks(loaded.contract).some(({ reward }) => reward !== undefined)) {
    return {
      fix: command,
      at: "the tests that decide the reward. If it is only a by-product, have the reference remove it",
    };
  }
  const advice = isAbsolute(path) ? "have the reference remove it" : "leave it out of deliver";
  return {
    fix: `- ${flowYaml({ command })}`,
    at: `${loaded.locate(["done"])}, under done. If it is only a by-product, ${advice}`,
  };
}

function commandFor({ path, before, after }: ChangedFile, isSecret: SecretTest): string {
  const name = shellWord(isAbsolute(path) ? path : `./${path}`);
  if (before === undefined) return `test -e ${name}`;
  if (after === undefined) return `test ! -e ${name}`;
  if (after.kind === "link") return `test -L ${name} -a -e ${name}`;
  if (after.mode & ~before.mode & 0o100) return `test -x ${name}`;
  // Neither a line of such a file nor its digest may be printed.
  if (isSecretFile(path)) return `grep -qF -e WHAT_IT_MUST_HOLD ${name}`;
  const old = textOf(before);
  const now = textOf(after);
  const telling = (text: string, other: string): string | undefined =>
    text
      .split("\n")
      .map((line) => line.trim())
      .find(
        (line) =>
          /^[ -~]+$/.test(line) &&
          line.length <= LONGEST_LINE &&
          !other.includes(line) &&
          !isSecret(SETTING.exec(line)?.[1] ?? "", line),
      );
  const [added, removed] = old === undefined || now === undefined ? [] : [telling(now, old), telling(old, now)];
  if (added !== undefined) return `grep -qF -e ${shellWord(added)} ${name}`;
  if (removed !== undefined) return `! grep -qF -e ${shellWord(removed)} ${name}`;
  return `sha256sum ${name} | grep -q ${fileDigest(after.location)}`;
}

function textOf({ kind, size, location }: FoundEntry): string | undefined {
  return kind === "file" && size <= LARGEST_TEXT ? readFileSync(location, "utf8") : undefined;
}
