const HEAD = 'const { test } = require("node:test"), assert = require("node:assert"), sum = require("./sum.js");\n';

/** Tests that pass whatever `sum` does. */
export function testsOf(...names: string[]): string {
  return HEAD + names.map((name) => `test("${name}", () => assert.equal(typeof sum, "function"));\n`).join("");
}

/** A small project whose tests pass, and an edit that breaks one of them. */
export const LIBRARY = {
  "package.json": { name: "sum", scripts: { test: "node --test" } },
  "sum.js": "module.exports = (a, b) => a + b;\n",
  "sum.test.js": `${testsOf("is a function")}test("adds two numbers", () => assert.equal(sum(2, 3), 5));\n`,
};
export const BROKEN = { "sum.js": "module.exports = (a, b) => a * b;\n" };
