import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { createProgram } from "../../src/front/cli/program.ts";
import * as library from "../../src/index.ts";
import { project, ROOT } from "../support/project.ts";
import { PAGES } from "./pages.ts";

function* commandsOf(parent, path = "donewhen") {
  for (const command of parent.commands) {
    const name = `${path} ${command.name()}`;
    if (command.commands.length > 0) yield* commandsOf(command, name);
    else yield { name, command };
  }
}

function section({ name, command }) {
  const help = command.createHelp();
  const cell = (text) => text.replaceAll("|", "\\|");
  const options = help.visibleOptions(command).filter(({ long }) => long !== "--help" && long !== "--json");
  const rows = options.map((option) => `| \`${cell(option.flags)}\` | ${cell(help.optionDescription(option))} |`);
  const description = command.description().replace(/^./, (first) => first.toUpperCase());
  return [
    `## ${name.replace("donewhen ", "")}`,
    `    ${name} ${command.usage()}`,
    `${description}.`,
    ...(rows.length > 0 ? [["| Flag | Meaning |", "|---|---|", ...rows].join("\n")] : []),
  ].join("\n\n");
}

test("the reference lists every command and flag", async () => {
  const head = "# Command reference\n\nGenerated from the program. Every command also takes `--json` and `--help`.";
  const page = [head, ...[...commandsOf(createProgram())].map(section)].join("\n\n");
  await expect(`${page}\n`).toMatchFileSnapshot("../../docs/reference.md");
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
