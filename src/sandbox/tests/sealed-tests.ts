import { mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { sha256 } from "../../core/receipt/index.ts";
import type { FilePatch } from "../commands/copy.ts";
import { archiveByContent, contentOf, readArchive } from "../workspace/archive.ts";
import { type FoundEntry, fileDigest, type TreeEntry, TreeWriter, withOpenedFile } from "../workspace/tree.ts";
import { moveFollower, withoutImports } from "./moves.ts";
import { isExpectedOutput, isRunnerFile, namesakeTest, testFilesNamedIn, testFileTest } from "./test-files.ts";
import { hasTestPart, mostAlike, npmSettings, withSealedPart } from "./test-parts.ts";

/** The project's files at the seal. */
export interface SealedTests {
  /** The pack that `sealTests` wrote. */
  readonly archive: string;
  readonly paths: readonly string[];
  /** The files in which a runner found tests. */
  readonly reported: readonly string[];
}

/** One file of the tests that is not as it was sealed. */
export interface TestEdit {
  readonly path: string;
  /** The seal had no such file. */
  readonly isNew: boolean;
  /** It differs in nothing but what it imports. */
  readonly isImportOnly?: boolean;
  /** What to put in its place. Null for no file. */
  readonly sealed: StoredFile | null;
}

interface StoredFile extends TreeEntry {
  readonly content: Buffer;
}

type Follower = ReturnType<typeof moveFollower>;

const LARGEST_TEXT = 2 ** 20;
const MOST_COMPARED = 200;
// An old build that is put back would look newer than its sources, and stand in for the delivered code.
const COMPILED = /\.(?:o|a|so|obj|exe|dll|dylib|class|pyc|gcda|gcno)$/;
const EXECUTABLE = ["7f454c46", "cffaedfe"];

/** Keeps the tests, the runner's configuration, and the files that have a part of either. */
export function sealTests(archive: string, files: readonly FoundEntry[], reported: readonly string[]): void {
  const isTestFile = sealedTestTest(pathsOf(files), reported);
  const named = new Set(files.flatMap((file) => testFilesNamedIn(file.path, () => textOf(file))));
  const isNamed = (path: string): boolean => named.has(path) || named.has(path.replace(/\.\w+$/, ""));
  const kept = files.filter(
    (file) => isTestFile(file.path) || isNamed(file.path) || hasTestPart(file.path, () => textOf(file)),
  );
  archiveByContent(archive, kept, (file) =>
    basename(file.path) === ".npmrc" ? [Buffer.from(npmSettings(textOf(file)), "latin1")] : contentOf(file),
  );
}

/**
 * What must be undone in `files` to have the sealed tests beside the delivered code, and where tests have moved to.
 * `reported` lists the files in which the runner finds tests now. Without it, nothing shows that a moved file still
 * runs, so that counts as removed.
 */
export function testEdits(
  sealed: SealedTests,
  files: readonly FoundEntry[],
  reported?: readonly string[],
): { edits: TestEdit[]; moves: Map<string, string> } {
  const known = new Set(sealed.paths);
  const wasTestFile = sealedTestTest(sealed.paths, sealed.reported);
  const isNewTestFile = testFileTest(pathsOf(files), reported ?? []);
  const isNamesake = namesakeTest([...sealed.reported, ...(reported ?? [])]);
  const isTestFile = (file: FoundEntry): boolean => {
    if (isNamesake(file.path)) return false;
    if (known.has(file.path)) return wasTestFile(file.path);
    return isNewTestFile(file.path) || (!!reported?.includes(file.path) && !hasTestPart(file.path, () => textOf(file)));
  };
  const now = new Map(files.map((file) => [file.path, file]));
  const added = files.filter(({ path }) => !known.has(path));
  const follow = moveFollower(
    sealed.paths.filter((path) => !now.has(path)),
    pathsOf(added),
  );
  const paired = new Set<string>();
  const moves = new Map<string, string>();
  const edits: TestEdit[] = [];
  for (const entry of readArchive(sealed.archive)) {
    const old = { ...entry, content: Buffer.concat([...entry.chunks()]) };
    // What was kept without a part of the tests in it is a file that the tests or their settings name.
    const wasWhole = wasTestFile(old.path) || !hasTestPart(old.path, () => old.content.toString("latin1"));
    const isWhole = wasWhole && !(now.has(old.path) && isNamesake(old.path));
    const isPlace = (file: FoundEntry): boolean =>
      !paired.has(file.path) && isTestFile(file) === isWhole && (reported !== undefined || !isWhole);
    const present = now.get(old.path) ?? movedTo(old, added.filter(isPlace));
    paired.add(present?.path ?? old.path);
    if (present !== undefined && present.path !== old.path) moves.set(old.path, present.path);
    const edit = editOf(old, present, isWhole, follow);
    if (edit !== undefined) edits.push(edit);
  }
  const others = files.filter(({ path }) => !paired.has(path));
  return { edits: [...edits, ...others.flatMap((file) => newPartIn(file, isTestFile(file), follow) ?? [])], moves };
}

/** Whether the project had any test, as opposed to settings for tests. */
export function hadTests({ paths, reported }: SealedTests): boolean {
  const isTestFile = testFileTest(paths, reported);
  return reported.length > 0 || paths.some((path) => isTestFile(path) && !isRunnerFile(path));
}

export function patchOf(edits: readonly TestEdit[], scratch: string): FilePatch {
  const folder = mkdtempSync(join(scratch, "unedited-"));
  const writer = new TreeWriter(folder);
  for (const { sealed } of edits) {
    if (sealed === null) continue;
    writer.put(sealed, (location) =>
      sealed.kind === "link" ? symlinkSync(sealed.content, location) : writeFileSync(location, sealed.content),
    );
  }
  return { remove: edits.map(({ path }) => path), folder };
}

function sealedTestTest(paths: readonly string[], reported: readonly string[]): (path: string) => boolean {
  const isTestFile = testFileTest(paths, reported);
  return (path) => isTestFile(path) || isExpectedOutput(path);
}

function editOf(
  old: StoredFile,
  present: FoundEntry | undefined,
  isWhole: boolean,
  follow: Follower,
): TestEdit | undefined {
  const isCompiled = COMPILED.test(old.path) || EXECUTABLE.includes(old.content.toString("hex", 0, 4));
  // A module that went, with the tests in it, is not brought back: they show as missing.
  if (present === undefined) return isWhole && !isCompiled ? { path: old.path, isNew: false, sealed: old } : undefined;
  const place = { path: present.path, name: present.name };
  const edit = { path: present.path, isNew: false };
  if (present.size > LARGEST_TEXT || old.content.length > LARGEST_TEXT || old.kind !== "file" || isCompiled) {
    if (hasContent(present, old.content)) return undefined;
    return { ...edit, sealed: isCompiled ? null : { ...old, ...place } };
  }
  const now = textOf(present);
  const before = old.content.toString("latin1");
  if (now === before) return undefined;
  const followed = follow(before, now);
  const text = isWhole ? followed : withSealedPart(old.path, followed, now);
  if (text === now) return undefined;
  const isImportOnly = withoutImports(text) === withoutImports(now);
  return { ...edit, isImportOnly, sealed: { ...old, ...place, content: Buffer.from(text, "latin1") } };
}

/** A new file of tests, or tests in a file that had none. Either could change how the sealed ones come out. */
function newPartIn(file: FoundEntry, isWhole: boolean, follow: Follower): TestEdit | undefined {
  if (!isWhole && !hasTestPart(file.path, () => textOf(file))) return undefined;
  const now = textOf(file);
  const followed = follow("", now);
  const onlyFollows = followed !== "" && followed.trim() === now.trim();
  if (isWhole) return onlyFollows ? undefined : { path: file.path, isNew: true, sealed: null };
  const text = withSealedPart(file.path, followed, now);
  return text === now
    ? undefined
    : { path: file.path, isNew: true, sealed: { ...file, content: Buffer.from(text, "latin1") } };
}

/** The new file that a sealed one became: the most like it of those with its name, or else of the others. */
function movedTo(old: StoredFile, added: readonly FoundEntry[]): FoundEntry | undefined {
  const text = old.content.toString("latin1", 0, LARGEST_TEXT);
  const namesakes = added.filter(({ path }) => basename(path) === basename(old.path));
  if (namesakes.length === 1) return namesakes[0];
  return mostAlike(text, namesakes, textOf) ?? mostAlike(text, added.slice(0, MOST_COMPARED), textOf);
}

/** One character to a byte, so that a file in any encoding is written back as it was. */
function textOf(file: FoundEntry): string {
  let text = "";
  if (file.kind === "file" && file.size <= LARGEST_TEXT) {
    withOpenedFile(file, ({ location }) => {
      text = readFileSync(location, "latin1");
    });
  }
  return text;
}

function hasContent(file: FoundEntry, content: Buffer): boolean {
  if (file.kind === "link") return Buffer.concat([...contentOf(file)]).equals(content);
  return file.size === content.length && fileDigest(file.location) === sha256(content);
}

function pathsOf(files: readonly FoundEntry[]): string[] {
  return files.map(({ path }) => path);
}
