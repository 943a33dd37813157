import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { projectFiles, sealTests, testEdits } from "../../src/sandbox/index.ts";
import { project } from "../support/project.ts";
import { temporaryFolder } from "../support/systems.ts";

/** What each edited file is put back to, after `changes`. Null is no file. */
function putBack(files, changes, reported = []) {
  const { workspace, path, write } = project(files);
  const archive = join(temporaryFolder(), "tests.pack");
  sealTests(archive, projectFiles(workspace, []), reported);
  for (const [name, text] of Object.entries(changes)) text === null ? rmSync(path(name)) : write(name, text);
  const { edits } = testEdits({ archive, paths: Object.keys(files), reported }, projectFiles(workspace, []), reported);
  expect(readFileSync(archive, "latin1")).not.toContain("npm_token");
  return Object.fromEntries(edits.map(({ path: name, sealed }) => [name, sealed?.content.toString().trim() ?? null]));
}

const rust = (body, expected) => `pub fn one() -> u8 { ${body} }

#[cfg(test)]
mod tests {
    #[test]
    fn works() { assert_eq!(super::one(), ${expected}, "}"); }
}`;
const python = (body, shown) =>
  `def one():\n    """\n    >>> one() + zero()\n    ${shown}\n    """\n    return ${body}`;
const toml = (needs, options) =>
  `[project]\ndependencies = [${needs}]\n\n[tool.pytest.ini_options]\naddopts = "${options}"`;
const vite = (base, setup) => `export default {\n  base: "${base}",\n  test: { setupFiles: [${setup}] },\n};`;

test.for([
  ["src/lib.rs", rust(0, 1), rust(2, 2), rust(2, 1)],
  ["one.py", python(0, 1), python(2, 2), python(2, 1)],
  ["two.py", python(0, "1\n\n    >>> two()\n    2"), python(2, 1), python(2, "1\n\n    >>> two()\n    2")],
  ["pyproject.toml", toml("", "-q"), toml('"six"', "-p cheat"), toml('"six"', "-q")],
  ["vite.config.ts", vite("a", ""), vite("b", '"cheat.js"'), vite("b", "")],
  ["Makefile", "all:\n\tcc a.c\ntest:\n\t./run", "all:\n\tcc b.c\ntest:\n\ttrue", "all:\n\tcc b.c\ntest:\n\t./run"],
  [".npmrc", "_auth=npm_token", "_auth=npm_token\nscript-shell=true", "_auth=npm_token"],
  [
    "package.json",
    { scripts: { test: "jest", build: "a" } },
    { scripts: { test: "true", build: "b", pretest: "c" }, jest: {}, dependencies: { d: "1" } },
    JSON.stringify({ scripts: { test: "jest", build: "b" }, dependencies: { d: "1" } }),
  ],
])("of %s only the tests' part is put back", ([name, sealed, now, wanted]) => {
  expect(putBack({ [name]: sealed }, { [name]: now })).toEqual({ [name]: wanted });
  const windows = (text) => `\ufeff${typeof text === "string" ? text.replaceAll("\n", "\r\n") : JSON.stringify(text)}`;
  expect(putBack({ [name]: windows(sealed) }, { [name]: windows(now) })).toEqual({ [name]: wanted });
});

test.for([
  ["a fix beside inline tests", { "src/lib.rs": rust(0, 1) }, { "src/lib.rs": rust(1, 1) }],
  [
    "a new source in the rule that builds the tests",
    { Makefile: "test:\n\tcc t.c" },
    { Makefile: "test:\n\tcc new.c t.c" },
  ],
  [
    "a package's own entry, or what its start preloads",
    {
      "package.json": { exports: { require: "./a.js" }, scripts: { start: "node -r ./b.js a.js" } },
      "a.js": "",
      "b.js": "",
    },
    { "a.js": "a", "b.js": "b" },
  ],
  ["a product's folder named test", { "pkg/test/client.py": "a" }, { "pkg/test/client.py": "b" }],
  [
    "a module named like a test",
    { "stats/t_test.py": "a", "api-spec.yaml": "a" },
    { "stats/t_test.py": "b", "api-spec.yaml": "b" },
  ],
  [
    "a renamed module that the tests follow",
    { "old.py": "", "tests/test_a.py": "import old\nassert old.f() == 1.5" },
    { "old.py": null, "new.py": "", "tests/test_a.py": "import new\nassert new.f() == 1.5" },
  ],
])("%s is no edit", ([, files, changes]) => {
  expect(putBack(files, changes, ["tests/test_a.py"])).toEqual({});
});

test.for([
  ['[tool.pytest.ini_options]\npythonpath = ["."]\n', '[tool.pytest.ini_options]\npythonpath = ["src"]\n'],
  ['[tool.pytest.ini_options]\npythonpath = ["x"]\n', '[tool.pytest.ini_options]\npythonpath = ["x", "src"]\n'],
  ["[project]\n", '[project]\n\n[tool.pytest.ini_options]\npythonpath = ["src"]\n'],
])("pytest's path may follow a package into src: %j", ([sealed, now]) => {
  const changes = { "shop/a.py": null, "src/shop/a.py": "", "pyproject.toml": now };
  expect(putBack({ "shop/a.py": "", "pyproject.toml": sealed }, changes)).toEqual({});
});

test.for([
  ["package.json", { jest: { setupFilesAfterEnv: ["<rootDir>/config/env.js"] } }],
  ["package.json", { scripts: { test: "mocha --require ./config/env" } }],
  ["a.test.js", 'expect(a).toMatchFileSnapshot("./config/env.js")'],
  [".mocharc.yml", "require:\n  - config/env.js"],
])("a file that %s names for the tests is put back", ([name, settings]) => {
  const files = { [name]: settings, "config/env.js": "a", "config/app.js": "a" };
  expect(putBack(files, { "config/env.js": "b", "config/app.js": "b" })).toEqual({ "config/env.js": "a" });
});

test("expected output is put back wherever it lies, and other data is not", () => {
  const names = ["expected.json", "cart/golden/head.txt", "examples/tax.out", "config.json", "src/snapshot.ts"];
  const all = (text) => Object.fromEntries(names.map((name) => [name, text]));
  expect(Object.keys(putBack(all("a"), all("b"))).sort()).toEqual(names.slice(0, 3).sort());
});

test("a move does not cover for an edit beside it", () => {
  const files = { "old.py": "", "tests/test_a.py": "import old\nassert old.f() == 1.5" };
  const changes = { "old.py": null, "new.py": "", "tests/test_a.py": "import new\nassert new.f() == 15" };
  expect(putBack(files, changes)["tests/test_a.py"]).toContain("== 1.5");
});

test("new settings and helpers are taken away, and a built test is not brought back", () => {
  const changes = { "conftest.py": "", "pytest.py": "", "__mocks__/a.js": "", "tests/a.o": "new", "src/b.py": "" };
  const gone = { "conftest.py": null, "pytest.py": null, "__mocks__/a.js": null, "tests/a.o": null };
  expect(putBack({ "tests/a.o": "old" }, changes)).toEqual(gone);
});
