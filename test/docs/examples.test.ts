import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";
import { codeOf, EXAMPLES } from "./examples/all.ts";
import { NOT_RUN, RUN_ELSEWHERE } from "./examples/not-run.ts";
import { blocksIn, readPage, WRITTEN_PAGES } from "./pages.ts";

test.for(NOT_RUN.filter(({ parse }) => parse))("$page: a block that cannot run is well formed", (entry) =>
  entry.parse(...codeOf(entry)),
);

test.for(RUN_ELSEWHERE)("$page: $file still has the test that runs a block", ({ file, name }) => {
  expect(readFileSync(join(ROOT, file), "utf8")).toContain(name);
});

test("every block of code in the docs is run, or is listed with the reason why not", () => {
  const entries = [...EXAMPLES, ...RUN_ELSEWHERE, ...NOT_RUN];
  const unchecked = WRITTEN_PAGES.flatMap((page) => {
    const checked = entries.filter((entry) => entry.page === page).flatMap(codeOf);
    return blocksIn(readPage(page)).flatMap((code) => (checked.includes(code) ? [] : `${page}: ${code}`));
  });
  expect(unchecked, "Add each to a list in test/docs/examples/").toEqual([]);
});

test("blocks are found fenced, indented and inside lists, and a list's wrapped line is none", () => {
  const markdown =
    "A\n\n```sh\none\n\n    two\n```\n\n    three\n\n      four\n\n- B\n  - C\n    D\n\n  ~~~\n  five\n  ~~~\n";
  expect(blocksIn(markdown)).toEqual(["one\n\n    two\n", "three\n\n  four\n", "  five\n"]);
});
