import { readFileSync, rmSync } from "node:fs";
import { join, relative } from "node:path";
import { commandChecks } from "../../core/contract/index.ts";
import { type Observation, World } from "../../core/judge/index.ts";
import { isSecretFile } from "../../core/receipt/index.ts";
import { groupsOf } from "../../core/values/index.ts";
import type { LoadedContract } from "../../io/load-contract.ts";
import type { RunContext } from "../../observe/index.ts";
import {
  type FoundEntry,
  fileDigest,
  hasSameContent,
  isToolCache,
  locate,
  pathGlobs,
  prefixesOf,
  TreeWriter,
  walkTree,
} from "../../sandbox/index.ts";
import { locationOf } from "../../sources/index.ts";
import type { DryRun } from "../dry-run.ts";
import { type SecretTest, secretTest } from "../fields.ts";
import { flowYaml } from "../flow-yaml.ts";
import { judgeAsDone, whyNotGreen } from "../rejudge.ts";
import { isAllowed, leeway } from "./freedom.ts";
import { type Findings, type Freedom, isGreen, type Survivor, type UndecidedMutant } from "./proof.ts";

const MOST_FILES = 200;

type FileListing = ReadonlyMap<string, FoundEntry>;

/** A file that the reference changed, or a large new folder. */
interface ChangedFile {
  readonly path: string;
  /** In the workspace that was copied. Absent for what is new. */
  readonly before?: FoundEntry;
  /** In the copy. Empty for a deleted file, and for a folder all that it holds. */
  readonly after: readonly FoundEntry[];
}

// Installed packages and build trees are one piece of work, not thousands.
const LARGE_FOLDER = 20;

const LARGEST_TEXT = 2 ** 20;
const LONGEST_LINE = 100;
const SETTING = /([\w.-]+)["']?\s*[=:]/;

/** Puts back each file that the reference changed in its copy of the workspace, and runs the commands again. */
export async function fileTrial(
  dryRun: DryRun,
  untouched: FileListing,
  observed: Observation,
  loaded: LoadedContract,
): Promise<Findings> {
  const { context, original } = dryRun;
  const changed = changedFiles(
    untouched,
    listFiles(context.workspace),
    listFiles(original, (path) => untouched.has(path)),
  );
  const files = changed.filter(({ path }) => !holdsRecords(path, context));
  const isSecret = secretTest(context);
  const survivors: Survivor[] = [];
  const undecided: UndecidedMutant[] = [];
  const warnings = files.length > MOST_FILES ? [`Of ${files.length} changed files, ${MOST_FILES} were put back.`] : [];
  for (const [judged, file] of files.slice(0, MOST_FILES).entries()) {
    const mutant = await withPutBack(file, dryRun, () => dryRun.observe());
    const judgement = judgeAsDone(context.contract, mutant.observed);
    const description = describe(file);
    if (judgement.verdict === "unknown") {
      const outage = outageIn(mutant.observed, context);
      if (outage !== undefined) {
        return { survivors, undecided, mutants: judged, problems: [{ kind: "unknown", description: outage }] };
      }
      undecided.push({ kind: "put_back", description, reason: whyNotGreen(judgement) });
    }
    if (!isGreen(judgement.verdict)) continue;
    survivors.push({
      kind: "put_back",
      description,
      file: file.path,
      fix: catchingCommand(file, isSecret),
      at: `${loaded.locate(["done"])}, under done. If it is only a by-product, leave it out of deliver`,
      freed_by:
        freedomOf(file, context, observed) ??
        leeway({ judgement, observed: mutant.observed }, context.contract, observed),
    });
  }
  return { survivors, undecided, mutants: Math.min(files.length, MOST_FILES), warnings };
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

function describe({ path, before, after }: ChangedFile): string {
  if (before === undefined) return `${path} is not created`;
  return after.length === 0 ? `${path} is not deleted` : `${path} is left as it was`;
}

async function withPutBack<T>({ before, after }: ChangedFile, dryRun: DryRun, work: () => Promise<T>): Promise<T> {
  const { workspace } = dryRun.context;
  return dryRun.withScratch(async (aside) => {
    const keeper = new TreeWriter(aside);
    const writer = new TreeWriter(workspace);
    for (const entry of after) {
      keeper.copy(entry);
      rmSync(entry.location);
    }
    // As if just written, or a build tool would keep what it made from the reference's version.
    if (before !== undefined) writer.copy({ ...before, mtimeMs: Date.now() });
    try {
      return await work();
    } finally {
      if (before !== undefined) rmSync(locate(workspace, before.name));
      for (const entry of after) writer.copy({ ...entry, location: locate(aside, entry.name) });
    }
  });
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

function freedomOf({ path, after }: ChangedFile, context: RunContext, observed: Observation): Freedom | undefined {
  const { contract, workspace } = context;
  const checks = commandChecks(contract);
  const paths = after.length > 0 ? after.map((entry) => entry.path) : [path];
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

export function listFiles(workspace: string, takes: (path: string) => boolean = () => true): FileListing {
  const entries = walkTree(workspace, { skips: (path) => path === ".git" || isToolCache(path) || !takes(path) });
  return new Map([...entries].map((entry) => [entry.path, entry]));
}

/** `untouched` lists the copy before the reference worked, and `originals` the files that it was copied from. */
function changedFiles(untouched: FileListing, now: FileListing, originals: FileListing): ChangedFile[] {
  const isFile = (entry: FoundEntry | undefined): entry is FoundEntry => entry !== undefined && entry.kind !== "folder";
  const changed = [...new Set([...untouched.keys(), ...now.keys()])].sort().flatMap((path): ChangedFile[] => {
    const old = untouched.get(path);
    const entry = now.get(path);
    const before = isFile(old) ? originals.get(path) : undefined;
    if (!isFile(entry)) return before === undefined || entry !== undefined ? [] : [{ path, before, after: [] }];
    const isSame = old !== undefined && old.mode === entry.mode && old.size === entry.size;
    if (isSame && before !== undefined && (old.mtimeMs === entry.mtimeMs || hasSameContent(before, entry))) return [];
    return [{ path, before, after: [entry] }];
  });
  const newFolderOf = ({ path }: ChangedFile): string =>
    prefixesOf(path).find((folder) => !untouched.has(folder)) ?? path;
  return groupsOf(changed, newFolderOf).flatMap((files) =>
    files.length > LARGE_FOLDER ? { path: newFolderOf(files[0]), after: files.flatMap(({ after }) => after) } : files,
  );
}

/** A check that fails while a file is as it was. One that tests what the change is for would be better still. */
function catchingCommand(file: ChangedFile, isSecret: SecretTest): string {
  return `- ${flowYaml({ command: commandFor(file, isSecret) })}`;
}

function commandFor({ path, before, after: [after] }: ChangedFile, isSecret: SecretTest): string {
  const name = quoted(`./${path}`);
  if (after === undefined) return `test ! -e ${name}`;
  if (before === undefined) return `test -e ${name}`;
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
  if (added !== undefined) return `grep -qF -e ${quoted(added)} ${name}`;
  if (removed !== undefined) return `! grep -qF -e ${quoted(removed)} ${name}`;
  return `sha256sum ${name} | grep -q ${fileDigest(after.location)}`;
}

function textOf({ kind, size, location }: FoundEntry): string | undefined {
  return kind === "file" && size <= LARGEST_TEXT ? readFileSync(location, "utf8") : undefined;
}

function quoted(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}
