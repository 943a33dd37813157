import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import manifest from "../../package.json" with { type: "json" };
import { createProgram } from "../../src/front/cli/program.ts";
import { ROOT } from "../support/project.ts";
import { blocksIn, readPage, spansIn, WRITTEN_PAGES } from "./pages.ts";

/** What `faultsIn` finds in each match of the pattern, in the code of every page: its prose's too. */
function faults(pattern, faultsIn) {
  return WRITTEN_PAGES.flatMap((page) => {
    const markdown = readPage(page);
    const matches = [...spansIn(markdown), ...blocksIn(markdown)].flatMap((code) => [...code.matchAll(pattern)]);
    return matches.flatMap(([, mention]) => faultsIn(mention)).map((fault) => `${page}: ${fault}`);
  });
}

function unknownWords(parent, [word, ...rest]) {
  const command = parent.commands.find((known) => known.name() === word);
  if (command === undefined) return [`no command "${word}"`];
  if (command.commands.length > 0 && rest.length > 0) return unknownWords(command, rest);
  const known = command
    .createHelp()
    .visibleOptions(command)
    .flatMap(({ long, short }) => [long, short]);
  const flags = rest.flatMap((given) => /^\[?(--?[a-z][a-z-]*)/.exec(given)?.[1] ?? []);
  return flags.flatMap((flag) => (known.includes(flag) ? [] : `${word} has no ${flag}`));
}

test("every command and flag that the docs mention exists", () => {
  const program = createProgram();
  const upToTheAgent = /(?:^|\$\(|\$ |npx )donewhen ([a-z].*?)(?= -- | #|[|)]|$)/gm;
  expect(faults(upToTheAgent, (line) => unknownWords(program, line.split(/\s+/)))).toEqual([]);
});

test("every npm script and every path of the repository that the docs mention exists", () => {
  expect(faults(/npm run ([\w:-]+)/g, (name) => (name in manifest.scripts ? [] : name))).toEqual([]);
  const paths = /(?:^| )((?:bench|conformance|docs|scripts|src|test)\/[\w./-]+)/g;
  const isExample = (path) => ["src/experiment.js", "src/cart.rs"].includes(path);
  // Vitest takes the start of a test file's name.
  const exists = (path) => ["", ".test.ts", ".slow.test.ts"].some((ending) => existsSync(join(ROOT, path + ending)));
  expect(faults(paths, (path) => (exists(path) || isExample(path) ? [] : path))).toEqual([]);
});
