import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { listTests } from "./listed.ts";
import { runTests } from "./step.ts";

const PYTEST = `
import pytest
def test_passes(): pass
class TestMoney:
    @pytest.mark.parametrize("n", [1, "a::b"])
    def test_rounds(self, n): assert n == 1, "off by one"
@pytest.mark.skip
def test_waits(): pass
@pytest.mark.xfail
def test_later(): assert False
@pytest.fixture
def leaky():
    yield
    raise OSError("leak")
def test_leaks(leaky): pass
`;
const PYTEST_LINES = [
  "tests/test_a.py: TestMoney > test_rounds[1]: passed",
  "tests/test_a.py: TestMoney > test_rounds[a::b]: failed",
  "tests/test_a.py: test_later: skipped",
  "tests/test_a.py: test_leaks: failed",
  "tests/test_a.py: test_passes: passed",
  "tests/test_a.py: test_waits: skipped",
];
const ONE = "def test_one(): pass\n";
const NEEDS_SRC = { "src/lib.py": "", "tests/test_a.py": `import lib\n${ONE}` };
const ONE_PASSED = ["tests/test_a.py: test_one: passed"];

const lacksPlugins = () => spawnSync("python3", ["-c", "import coverage, pytest_rerunfailures, xdist"]).status !== 0;

describe.skipIf(lacks("pytest") || (process.env.CI !== "true" && lacksPlugins()))("pytest", () => {
  test.for(["pytest", "cd tests && python3 -m pytest -q | cat", "pytest -n 2"])(
    "names each test: %s",
    async (command) => {
      const { lines, messageOf } = await listTests({ "tests/test_a.py": PYTEST }, command);
      expect(lines).toEqual(PYTEST_LINES);
      expect(messageOf("TestMoney > test_rounds[a::b]")).toMatch(/^AssertionError: off by one/);
    },
  );

  test("leaves output and coverage alone", async () => {
    const run =
      "(coverage run -m pytest -W error; echo $?; coverage report) 2>&1 | sed -E 's/ in [0-9.]+s.*|=+|0x\\w+//g'";
    const command = `${run} >ours; (unset PYTHONPATH; export DONEWHEN_RUNNER=; ${run}) >plain; diff ours plain && tail -1 ours`;
    const { lines, stdout } = await listTests({ "tests/test_a.py": PYTEST }, command);
    expect(stdout.text).toMatch(/^TOTAL/);
    expect(lines).toEqual(PYTEST_LINES);
  });

  test("shows a file or conftest.py that does not load", async () => {
    const broken = await listTests({ "test_a.py": ONE, "test_b.py": "import gone" }, "pytest");
    expect(broken.lines).toEqual(["test_a.py: test_one: unreached", "test_b.py: test_b.py: broken"]);
    expect(broken.messageOf("test_b.py")).toContain("No module named 'gone'");
    const conftest = await listTests({ "test_a.py": ONE, "conftest.py": "import gone" }, "pytest");
    expect(conftest).toMatchObject({ exit: 4, lines: ["conftest.py: conftest.py: broken"] });
  });

  test("tests after os._exit are unreached", async () => {
    const files = { "test_a.py": `import os\n${ONE}def test_two(): os._exit(0)\ndef test_three(): pass` };
    const { statuses } = await listTests(files, "pytest");
    expect(statuses).toEqual({ test_one: "passed", test_two: "unreached", test_three: "unreached" });
  });

  test.for(["pytest --reruns 1", "pytest || pytest --lf"])("a test that passes under %s is flaky", async (command) => {
    const files = { "test_a.py": 'import os\ndef test_one(): assert os.path.exists("seen") or os.mkdir("seen")' };
    expect((await listTests(files, command)).lines).toEqual(["test_a.py: test_one: passed, flaky"]);
  });

  test("does not count the runs that a test makes", async () => {
    const body = `def test_one(testdir):
    testdir.makepyfile("def test_inner(): assert False")
    testdir.runpytest_inprocess().assert_outcomes(failed=1)
    testdir.runpytest_subprocess().assert_outcomes(failed=1)`;
    expect((await listTests({ "tests/test_a.py": body }, "pytest -p pytester")).lines).toEqual(ONE_PASSED);
  });

  test.for(["PYTHONPATH=src pytest", "make test"])("works where a script sets PYTHONPATH: %s", async (command) => {
    const Makefile = "export PYTHONPATH ?= src\ntest:\n\tpytest\n";
    const files = command === "make test" ? { ...NEEDS_SRC, Makefile } : NEEDS_SRC;
    expect((await listTests(files, command)).lines).toEqual(ONE_PASSED);
  });

  test("an empty PYTHONPATH that a script adds to still stands for the current folder", async () => {
    const files = { "lib.py": "", "tests/test_a.py": `import lib\n${ONE}` };
    expect((await listTests(files, "PYTHONPATH=$PYTHONPATH:src pytest")).lines).toEqual(ONE_PASSED);
    expect((await listTests(files, "PYTHONPATH=src pytest")).lines).toEqual([
      "tests/test_a.py: tests/test_a.py: broken",
    ]);
  });

  test("finds hidden tests outside pytest's root", async () => {
    const hidden = project({ "test_h.py": ONE }).workspace;
    const command = 'pytest -n 1 --rootdir . "$DONEWHEN_HIDDEN"/test_h.py';
    const { lines } = await listTests({}, command, { hidden, isSandboxed: false });
    expect(lines).toEqual(["/donewhen/hidden/test_h.py: test_one: passed"]);
  });
});

const UNITTEST = `
import unittest
class Money(unittest.TestCase):
    def test_passes(self): pass
    def test_rounds(self): self.assertEqual(1, 2)
    def test_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): self.assertEqual(n, 2)
    def test_some_parts(self):
        for n in (1, 2):
            with self.subTest(n=n): n == 1 or self.skipTest("no")
    @unittest.expectedFailure
    def test_later(self): self.fail()
class Db(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise OSError("down")
    def test_reads(self): pass
class Windows(unittest.TestCase):
    @classmethod
    def setUpClass(cls): raise unittest.SkipTest("not here")
    def test_paths(self): pass
`;
const UNIT = "import unittest, lib\nclass A(unittest.TestCase):\n    def test_one(self): pass\nunittest.main()";

describe.skipIf(lacks("python3"))("unittest", () => {
  test("names each test", async () => {
    const files = { "test_a.py": UNITTEST, "test_b.py": "import gone" };
    const { lines, messageOf, exit } = await listTests(files, "python3 -m unittest");
    expect(lines).toEqual([
      "test_a.py: Db > setUpClass: broken",
      "test_a.py: Db > test_reads: unreached",
      "test_a.py: Money > test_later: skipped",
      "test_a.py: Money > test_parts: failed",
      "test_a.py: Money > test_passes: passed",
      "test_a.py: Money > test_rounds: failed",
      "test_a.py: Money > test_some_parts: passed",
      "test_a.py: Windows > test_paths: skipped",
      "test_b.py: test_b.py: broken",
    ]);
    expect(messageOf("Money > test_rounds")).toBe("AssertionError: 1 != 2");
    expect(messageOf("test_b.py")).toBe("ModuleNotFoundError: No module named 'gone'");
    expect(exit).toBe(1);
  });

  test("works in the project's own virtual environment, with PYTHONPATH replaced", async () => {
    const { workspace } = project({ "src/lib.py": "", "check.py": UNIT });
    execFileSync("python3", ["-m", "venv", "--without-pip", join(workspace, ".venv")]);
    const { named } = await runTests(workspace, "PYTHONPATH=src .venv/bin/python check.py");
    expect(named).toEqual([{ file: "check.py", name: "A > test_one", status: "passed" }]);
  });

  test("another Python still runs its own sitecustomize, and is no runner", async () => {
    const files = { "site/sitecustomize.py": 'print("own")' };
    const command = `python3 -c 'import sys, unittest; print([p for p in sys.path if "reporters" in p])'`;
    const { lines, stdout } = await listTests(files, command, { env: { PYTHONPATH: "site" } });
    expect(stdout.text).toBe("own\n[]\n");
    expect(lines).toBeUndefined();
  });
});
