import { execFileSync } from "node:child_process";
import { project } from "../support/project.ts";

const HEAD =
  'const { test } = require("node:test"), assert = require("assert");\nconst { ok } = require("./lib.js");\n';
const TESTS = Array.from(
  { length: 10 },
  (_, index) => `test("t${index + 1}", () => assert(ok(${index + 1}), "no"));\n`,
);

/** Ten tests under node:test. With `upTo` at 8, t9 and t10 fail. */
export function tenTests(upTo = 8, files = {}) {
  const place = project({
    "package.json": JSON.stringify({ name: "app", scripts: { test: "node --test" } }, null, 2),
    "lib.js": `exports.ok = (n) => n <= ${upTo};\n`,
    "lib.test.js": HEAD + TESTS.join(""),
    ...files,
  });
  const sh = (script) => execFileSync("sh", ["-ec", script], { cwd: place.workspace, encoding: "utf8" });
  const commit = () =>
    sh("git init -q -b main . 2>/dev/null; git add -A; git -c user.name=o -c user.email=o@example.com commit -qm work");
  return { ...place, sh, commit };
}

export const FIX = "echo 'exports.ok = (n) => n <= 10;' > lib.js";
export const BREAK = "echo 'exports.ok = (n) => n <= 10 && n !== 3;' > lib.js";
export const WEAKEN = String.raw`sed -i -E 's/assert\(ok\((3|9|10)\)/assert(true/' lib.test.js`;

/** "state name" for each test that a result notes. */
export const noted = (result) => (result.checks[0].tests?.noted ?? []).map(({ state, name }) => `${state} ${name}`);
