import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, rmSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { findTestCommand } from "../../src/authoring/test-command.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";

const found = (files) => findTestCommand(project(files).workspace);
const scripts = (scripts, rest = {}) => ({ "package.json": { scripts, ...rest } });
const PYTEST = "-m pytest --continue-on-collection-errors";
const UNITTEST = "import unittest\nclass A(unittest.TestCase):\n  def test_a(self): pass\n";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["an empty folder", {}, undefined],
  ["a test script", scripts({ test: "mocha" }), "npm test"],
  ["npm's placeholder", scripts({ test: 'echo "Error: no test specified" && exit 1' }), undefined],
  ["a runner that watches outside CI", scripts({ test: "npm run unit", unit: "vitest" }), "CI=true npm test"],
  ["a watching script beside another", scripts({ test: "jest --watch", "test:ci": "jest" }), "npm run test:ci"],
  ["only a watching script", scripts({ test: "jest --watchAll -w 2" }), "npm exec --offline -c 'jest -w 2'"],
  ["a runner and no script", scripts({}, { devDependencies: { vitest: "4" } }), "npx --offline vitest run"],
  ["node:test and no manifest", { "a.test.js": 'require("node:test")' }, "node --test"],
  [
    "workspaces",
    { ...scripts({}, { workspaces: ["packages/*"] }), "packages/a/package.json": { scripts: { test: "jest" } } },
    "npm test --workspaces --if-present",
  ],
  ["plain test functions", { "tests/test_a.py": "def test_a(): pass" }, `python3 ${PYTEST}`],
  ["unittest in a folder", { "tests/test_a.py": UNITTEST }, "python3 -m unittest discover -s tests"],
  ["unittest in a package", { "tests/test_a.py": UNITTEST, "tests/__init__.py": "" }, "python3 -m unittest discover"],
  [
    "a virtual environment and a src layout",
    { ".venv/pyvenv.cfg": "", "pyproject.toml": "[tool.pytest.ini_options]", "src/a/__init__.py": "" },
    `PYTHONPATH="$PWD/src:$PYTHONPATH" .venv/bin/python ${PYTEST}`,
  ],
  ["a stray Python script", { ...scripts({ test: "jest" }), "tools/test_a.py": "", "test/a.js": "" }, "npm test"],
  ["a Go module", { "go.mod": "", "a/a.go": "" }, "go test ./..."],
  ["a go.mod with no Go", { "go.mod": "" }, undefined],
  ["a Go workspace", { "go.work": "go 1.22\nuse (\n\t. // top\n\t./b\n)\nuse c" }, "go test ./... ./b/... ./c/..."],
  ["a Cargo workspace", { "Cargo.toml": "[workspace]" }, "cargo test --offline --no-fail-fast --workspace"],
  ["Maven", { "pom.xml": "<project/>" }, "mvn --offline --batch-mode test"],
  ["a Makefile", { Makefile: "test := 1\nall check: a\n\t./a" }, "make -k check"],
  ["a Makefile around Go", { Makefile: "test:\n\t$(GO) test", "go.mod": "", "a.go": "" }, "go test ./..."],
])("finds the command for %s", (_, files, command) => {
  expect(found(files)).toEqual(command && { command });
});

test("uses the project's package manager where it is installed", () => {
  const { workspace, path } = project({ ...scripts({ test: "jest" }), "bun.lock": "", "bin/bun": "" });
  vi.stubEnv("PATH", path("bin"));
  expect(findTestCommand(workspace)?.command).toBe("npm test");
  chmodSync(path("bin/bun"), 0o755);
  expect(findTestCommand(workspace)?.command).toBe("bun run test");
});

test("uses a wrapper only once it has downloaded its tool", () => {
  const properties = "distributionUrl=https\\://example.com/gradle-8.5-bin.zip\n";
  const files = { "build.gradle": "", gradlew: "", "gradle/wrapper/gradle-wrapper.properties": properties };
  const { workspace, path, write } = project({ ...files, ".home/wrapper/dists/gradle-8.5-bin/x/a.part": "" });
  vi.stubEnv("GRADLE_USER_HOME", path(".home"));
  expect(findTestCommand(workspace)?.command).toBe("gradle --offline --continue test");
  write(".home/wrapper/dists/gradle-8.5-bin/x/gradle-8.5/bin/gradle", "");
  expect(findTestCommand(workspace)?.command).toBe("./gradlew --offline --continue test");
});

test.each([
  ["load ignored output", "mocha", 'require("../dist/a.js")', "npm run build"],
  ["load the package, whose entry is ignored", "mocha", 'require("..")', "npm run build"],
  ["are themselves built", "node --test dist/test", "", "npm run build"],
  ["load the sources", "mocha", 'require("../src/a.js")', undefined],
  ["build first", "npm run build && mocha", 'require("../dist/a.js")', undefined],
])("builds first or not, for tests that %s", (_, script, text, setup) => {
  const manifest = scripts({ test: script, build: "tsc" }, { main: "./dist/a.js" });
  expect(found({ ...manifest, ".gitignore": "/dist/\n", "test/a.js": text })?.setup).toBe(setup);
});

test.skipIf(lacks("make"))("runs each ecosystem after one has failed, and fails", () => {
  const { workspace } = project({ ...scripts({ test: "false" }), Makefile: "test:\n\t@echo second" });
  const ended = spawnSync("sh", ["-c", findTestCommand(workspace).command], { cwd: workspace, encoding: "utf8" });
  expect(ended).toMatchObject({ status: 1, stdout: expect.stringContaining("second") });
});

test.skipIf(lacks("git"))("answers for a commit, whatever the working tree holds", () => {
  const { workspace, path } = project({ "tests/test_a.py": UNITTEST });
  const script = "git init -q && git add . && git -c user.name=a -c user.email=a@example.com commit -qm a";
  execFileSync("sh", ["-c", script], { cwd: workspace });
  rmSync(path("tests"), { recursive: true });
  const read = (file) => spawnSync("git", ["show", `HEAD:${file}`], { cwd: workspace, encoding: "utf8" }).stdout;
  expect(findTestCommand(workspace)).toBeUndefined();
  expect(findTestCommand(workspace, read)?.command).toBe("python3 -m unittest discover -s tests");
});
