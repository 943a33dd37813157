import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { listTests } from "./listed.ts";
import { runTests } from "./step.ts";

const MODULE = { "go.mod": "module example.com/shop\n\ngo 1.18\n" };
const source = (name, body, imports = "") => `package ${name}\nimport ("testing"; ${imports})\n${body}\n`;
const CART = {
  ...MODULE,
  "cart/cart_test.go": source(
    "cart",
    `func TestAdd(t *testing.T) { t.Log("only if asked"); fmt.Print("no line end") }
func TestLater(t *testing.T) { t.Skip("later") }
func TestSum(t *testing.T) {
  t.Run("of none", func(t *testing.T) {})
  t.Run("of two", func(t *testing.T) { t.Error("1 is not 2") })
}`,
    '"fmt"',
  ),
  "pay/pay_test.go": source("pay", "func TestPay(t *testing.T) { t.Parallel() }"),
};
const PAYS = { ...MODULE, "pay_test.go": CART["pay/pay_test.go"] };

describe.skipIf(lacks("go", "make"))("go test", { timeout: 240_000 }, () => {
  test("names every test, and prints and exits as it would have", async () => {
    const { workspace } = project(CART);
    // This also puts the standard library in the build cache, where checks find it.
    const plain = spawnSync("go", ["test", "./..."], { cwd: workspace, encoding: "utf8" });
    const { lines, messageOf, stdout, exit } = await listTests(CART, "go test ./...");
    expect(lines).toEqual([
      "cart/cart_test.go: TestAdd: passed",
      "cart/cart_test.go: TestLater: skipped",
      "cart/cart_test.go: TestSum > of_none: passed",
      "cart/cart_test.go: TestSum > of_two: failed",
      "cart/cart_test.go: TestSum: passed",
      "pay/pay_test.go: TestPay: passed",
    ]);
    expect(messageOf("TestSum > of_two")).toBe("cart_test.go:7: 1 is not 2");
    const untimed = (text) => text.replace(/[\d.]+s\b/g, "");
    expect([exit, untimed(stdout.text)]).toEqual([plain.status, untimed(plain.stdout)]);
  });

  test.each([
    ["with -json and no output", "go test -json ./... >/dev/null", {}],
    ["behind a Makefile that hands GOFLAGS on", "make", { Makefile: "t:\n\tgo list $(GOFLAGS) && go test" }],
    ["under a GOFLAGS of the script's own", "GOFLAGS=-short go test -v", {}],
    ["twice", "go test ./... && go test ./...", {}],
  ])("names a test once %s", async (_, command, files) => {
    const { lines, stdout, exit } = await listTests({ ...PAYS, ...files }, command);
    expect([exit, lines]).toEqual([0, ["pay_test.go: TestPay: passed"]]);
    expect(stdout.text).not.toContain("(cached)");
  });

  test("tells of packages that do not compile, panic or exit", async () => {
    const cut = (name, line) =>
      source(name, `func TestA(t *testing.T) { ${line} }\nfunc TestB(t *testing.T) { _ = syscall.Exit }`, '"syscall"');
    const { lines, messageOf } = await listTests(
      {
        ...MODULE,
        "typo/a_test.go": source("typo", "func TestA(t *testing.T) { missing() }"),
        "panics/a_test.go": cut("panics", 'panic("boom")'),
        "exits/a_test.go": cut("exits", "syscall.Exit(0)"),
        "start/a_test.go": source("start", 'func TestMain(m *testing.M) { panic("no database") }'),
      },
      "go test ./...",
    );
    expect(lines).toEqual([
      "exits/a_test.go: TestA: unreached",
      "exits/a_test.go: TestB: unreached",
      "panics/a_test.go: TestA: failed",
      "panics/a_test.go: TestB: unreached",
      "start: start: broken",
      "typo: example.com/shop/typo: broken",
    ]);
    expect(messageOf("example.com/shop/typo")).toContain("undefined: missing");
    expect(messageOf("start")).toContain("panic: no database");
  });

  test("a failure that TestMain hides counts, and one that a test stages does not", async () => {
    const stages = `func TestA(t *testing.T) {
      inner := []testing.InternalTest{{Name: "Staged", F: func(t *testing.T) { t.Fail() }}}
      testing.RunTests(func(_, _ string) (bool, error) { return true, nil }, inner)
    }`;
    const hides = "func TestB(t *testing.T) { t.Fail() }\nfunc TestMain(m *testing.M) { m.Run(); os.Exit(0) }";
    const files = { ...MODULE, "a/a_test.go": source("a", stages), "b/b_test.go": source("b", hides, '"os"') };
    const { statuses, exit } = await listTests(files, "go test ./...");
    expect([exit, statuses]).toEqual([0, { TestA: "passed", TestB: "failed" }]);
  });

  test("works without a sandbox, and leaves `go run` alone", async () => {
    const { workspace } = project({ ...PAYS, "cmd/main.go": 'package main\nfunc main() { println("hi") }' });
    const { statuses, stderr } = await runTests(workspace, "go run ./cmd && go test", { isSandboxed: false });
    expect([stderr.text, statuses]).toEqual(["hi\n", { TestPay: "passed" }]);
  });
});
