import { readFileSync, realpathSync } from "node:fs";
import { join, posix, relative, sep } from "node:path";
import { DonewhenError, systemCodeOf } from "../core/errors.ts";
import { shellWord } from "../core/values/index.ts";
import { type Base, type BaseChoice, locationInBase, walkBase, withBase } from "../run/index.ts";
import type { ReadFile, TestCommand } from "./test-command/project-files.ts";
import { findTestCommand } from "./test-command.ts";

export interface ImpliedOptions {
  /** In place of the one that the project's files suggest. */
  readonly command?: string;
  /** The state whose files are asked for the command, so that a change cannot choose its own. */
  readonly base?: BaseChoice;
  /** Where the user stands, which may be one package of a larger workspace. */
  readonly folder?: string;
  readonly network?: boolean;
}

export interface ImpliedContract {
  readonly donewhen: 1;
  readonly name: string;
  readonly task: string;
  readonly feedback: "full";
  readonly setup?: string;
  readonly done: readonly [
    {
      readonly name: string;
      readonly command: string;
      readonly network?: true;
      readonly tests: { readonly old_failures: "allow"; readonly changes: "review" };
    },
  ];
}

/** The contract of someone who has written none: no test that passed may fail, and a person sees those that changed. */
export async function impliedContract(workspace: string, options: ImpliedOptions = {}): Promise<ImpliedContract> {
  const { command, setup } = await testCommand(realpathSync(workspace), options);
  const tests = { old_failures: "allow", changes: "review" } as const;
  return {
    donewhen: 1,
    name: "tests",
    task: "Leave the tests passing.",
    feedback: "full",
    ...(setup !== undefined && { setup }),
    done: [{ name: "the tests pass", command, ...(options.network && { network: true }), tests }],
  };
}

async function testCommand(
  workspace: string,
  { command, base, folder = workspace }: ImpliedOptions,
): Promise<TestCommand> {
  const own = relative(workspace, realpathSync(folder)).split(sep).join("/");
  if (command?.trim() === "") throw new DonewhenError("usage", "--test takes the command that runs the tests.");
  if (command !== undefined) return runFrom(own, { command });
  const inBase = base && (await withBase(workspace, base, (opened) => nearestCommand(workspace, own, opened)));
  // The change may bring the project's first tests.
  const found = inBase ?? nearestCommand(workspace, own);
  if (found !== undefined) return found;
  throw new DonewhenError("usage", `No test command was found in ${folder}. Name it, as in --test "make check".`);
}

function nearestCommand(workspace: string, folder: string, base?: Base): TestCommand | undefined {
  const found = findTestCommand(join(workspace, folder), base && readerOf(workspace, folder, base));
  if (found !== undefined) return runFrom(folder, found);
  return folder === "" ? undefined : nearestCommand(workspace, posix.dirname(folder).replace(/^\.$/, ""), base);
}

function runFrom(folder: string, tests: TestCommand): TestCommand {
  const there = (command: string): string => (folder === "" ? command : `cd ${shellWord(`./${folder}`)} && ${command}`);
  return { command: there(tests.command), setup: tests.setup && there(tests.setup) };
}

function readerOf(workspace: string, folder: string, base: Base): ReadFile {
  const walk = walkBase(workspace, base);
  const namesIn = (path: string): string => {
    const entries = [...walk(join(workspace, path), { skips: (inner) => inner.includes("/") })];
    return entries.map(({ path: name, kind }) => (kind === "folder" ? `${name}/` : name)).join("\n");
  };
  return (given) => {
    const path = posix.join(folder, given);
    try {
      return readFileSync(locationInBase(workspace, base, path), "utf8");
    } catch (error) {
      return systemCodeOf(error) === "EISDIR" ? namesIn(path) : undefined;
    }
  };
}
