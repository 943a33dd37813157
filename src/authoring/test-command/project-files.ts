import { existsSync, readdirSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import { readAtMost } from "../../io/index.ts";

export interface TestCommand {
  readonly command: string;
  /** Builds what the tests load, where the command itself does not. */
  readonly setup?: string;
}

/**
 * A file's text, or undefined if there is none. A folder, and "" for the top one, reads as the names in it, one a line
 * and with "/" after a folder's. That is what `git show COMMIT:PATH` prints.
 */
export type ReadFile = (path: string) => string | undefined;

const LARGEST = 4 * 2 ** 20;
const MOST_FOLDERS = 100;
const NOT_THE_PROJECTS = /^(?:\..*|node_modules|vendor|third_party|venv|env|target|dist|build|docs?|examples?)\/$/;
const OF_TESTS = /^(?:tests?|spec|__tests__)\/$/;

/** A project's files, in its folder or as `read` gives them. */
export class ProjectFiles {
  readonly folder: string;
  private readonly read: ReadFile;
  private readonly texts = new Map<string, string>();

  constructor(folder: string, read: ReadFile = (path) => readFromDisk(join(folder, path))) {
    this.folder = folder;
    this.read = read;
  }

  /** Empty where there is no such file. */
  text(path: string): string {
    const text = this.texts.get(path) ?? this.read(path) ?? "";
    this.texts.set(path, text);
    return text;
  }

  list(folder: string): string[] {
    const names = this.text(folder.replace(/^\.$|\/$/, "")).replace(/^tree .*\n\n/, "");
    return names.split("\n").filter((name) => name !== "");
  }

  /** A folder's path ends in "/". */
  has(path: string): boolean {
    return this.list(posix.dirname(path)).includes(path.replace(/^.*\/(?=.)/, ""));
  }

  /** For what git does not hold, such as a virtual environment. */
  isInstalled(path: string): boolean {
    return existsSync(join(this.folder, path));
  }

  /** The first files whose paths fit. It looks into folders of tests first, and gives up in a large tree. */
  find(pattern: RegExp, most: number): string[] {
    const found: string[] = [];
    const folders = [""];
    for (let count = 0; count < MOST_FOLDERS && found.length < most; count++) {
      const folder = folders.shift();
      if (folder === undefined) break;
      for (const name of this.list(folder)) {
        if (OF_TESTS.test(name)) folders.unshift(folder + name);
        else if (name.endsWith("/") && !NOT_THE_PROJECTS.test(name)) folders.push(folder + name);
        else if (pattern.test(folder + name)) found.push(folder + name);
      }
    }
    return found.slice(0, most);
  }
}

function readFromDisk(path: string): string | undefined {
  try {
    const stats = statSync(path);
    if (!stats.isDirectory()) return stats.isFile() ? readAtMost(path, LARGEST).toString() : undefined;
    const entries = readdirSync(path, { withFileTypes: true });
    return entries.map((entry) => entry.name + (entry.isDirectory() ? "/" : "")).join("\n");
  } catch {
    return undefined;
  }
}
