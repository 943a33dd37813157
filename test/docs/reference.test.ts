import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import * as library from "donewhen";
import { expect, test } from "vitest";
import { createProgram } from "../../src/front/cli/program.ts";
import { project, ROOT } from "../support/project.ts";
import { PAGES } from "./pages.ts";

const HEAD = `# Command reference

Generated from the program. Every command also takes \`--help\`, and \`--json\` to print one object. Results go to stdout,
and progress, warnings and an agent's output to stderr. Colour follows the terminal, \`NO_COLOR\` and \`FORCE_COLOR\`.

The exit code is 0 for done or success, 1 for not done, 2 for bad usage or input, 3 for needs review, and 4 for unknown or
a fault in donewhen. \`DONEWHEN_DEBUG=1\` prints a fault's stack.`;

function* commandsOf(parent, path = []) {
  for (const command of parent.commands) {
    const words = [...path, command.name()];
    if (command.commands.length > 0) yield* commandsOf(command, words);
    else yield { name: words.join(" "), command };
  }
}

/** `describedIn` has the first command that described each flag, so that a shared flag is described once. */
function section({ name, command }, describedIn) {
  const help = command.createHelp();
  const options = help.visibleOptions(command).filter(({ long }) => long !== "--help" && long !== "--json");
  const own = [];
  const shared = new Map();
  for (const option of options) {
    const line = `- \`${option.flags}\`: ${help.optionDescription(option)}`;
    const first = describedIn.get(line);
    if (first === undefined) {
      describedIn.set(line, name);
      own.push(line);
    } else shared.set(first, [...(shared.get(first) ?? []), `\`${option.long}\``]);
  }
  const usage = `${name} ${command.usage()}`.replace(" [options]", "");
  const description = command.description().replace(/^./, (first) => first.toUpperCase());
  const borrowed = [...shared].map(([first, flags]) => ` Takes \`${first}\`'s ${flags.join(", ")}.`);
  return [`## \`${usage}\``, `${description}.${borrowed.join("")}`, own.join("\n")].join("\n\n").trimEnd();
}

test("the reference lists every command and flag", async () => {
  const describedIn = new Map();
  const sections = [...commandsOf(createProgram())].map((command) => section(command, describedIn));
  await expect(`${[HEAD, ...sections].join("\n\n")}\n`).toMatchFileSnapshot("../../docs/reference.md");
});

test("the library's names change only on purpose", async () => {
  const types = readFileSync(join(ROOT, "src/index.ts"), "utf8").matchAll(/^export type \{([^}]+)\}/gm);
  const names = [
    ...Object.keys(library),
    ...[...types].flatMap(([, list]) => list.match(/\w+(?=\s*(?:,|$))/g).map((name) => `type ${name}`)),
    ...Object.keys(await project().library()).map((name) => `Donewhen.${name}`),
  ];
  await expect(`${names.sort().join("\n")}\n`).toMatchFileSnapshot("library.txt");
});

test("every link in the docs leads to a file, and to a heading in it", () => {
  const anchorsIn = (file) =>
    [...readFileSync(file, "utf8").matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\p{L}\p{N} _-]/gu, "")
        .replaceAll(" ", "-"),
    );
  const broken = PAGES.flatMap((page) =>
    [...readFileSync(join(ROOT, page), "utf8").matchAll(/\]\((?!https?:)([^)#]*)(?:#([^)]*))?\)/g)].flatMap(
      ([link, path, anchor]) => {
        const file = path === "" ? join(ROOT, page) : join(ROOT, dirname(page), path);
        return existsSync(file) && (anchor === undefined || anchorsIn(file).includes(anchor)) ? [] : `${page}: ${link}`;
      },
    ),
  );
  expect(broken).toEqual([]);
});
