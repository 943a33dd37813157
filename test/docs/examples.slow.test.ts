import { test } from "vitest";
import { lacks } from "../support/programs.ts";
import { codeOf, EXAMPLES } from "./examples/all.ts";

for (const example of EXAMPLES) {
  const { page, name, needs = [], skip = false, run } = example;
  test.skipIf(skip || lacks(...needs))(`${page}: ${name}`, () => run(...codeOf(example)), 120_000);
}
