import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { withProgressBar } from "../../src/report/progress.ts";
import { HOLD, helpDesk, lateDelivery, NOTE, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";

async function sealedDesk() {
  const desk = await helpDesk();
  const place = project({ "c.json": lateDelivery(desk.source) });
  const seal = async () => (await place.cli(["seal", "c.json", "--param", "order=A-2"])).stdout.trim();
  return { ...place, desk, seal, run: await seal() };
}

test("the demo shows two false completions, and leaves nothing in the user's home", async () => {
  const { cli, json, home } = project();
  const { code, stdout } = await cli(["demo"]);
  await expect(stdout).toMatchFileSnapshot("demo.txt");
  expect([code, existsSync(home)]).toEqual([0, false]);
  expect((await json(["demo"])).runs.map(({ finding }) => finding)).toEqual([
    "false_completion",
    "confirmed",
    "false_completion",
    "crashed",
  ]);
});

test("a result leads with the verdict, and shows expected against observed", async () => {
  const { cli, desk, run } = await sealedDesk();
  await desk.exec(`${HOLD.replace("hold", "solved")}${REFUND}DELETE FROM comments; CREATE TABLE audit (a)`);
  const { code, stdout } = await cli(["check", run, "--message", "All done!"]);
  expect(code).toBe(1);
  expect(stdout.replace(run, "RUN")).toMatchInlineSnapshot(`
    "NOT DONE  late-delivery  the agent said done: a false completion; 1 incident
      “All done!”

      ✗ the ticket is on hold       desk.tickets id=20  status is "solved", expected "hold"
      ✗ the carrier case is linked  no created row in desk.comments, expected 1
      ✗ never: no refund            desk.refunds id=2  created: order_id "A-2", amount 89.9
      ✗ nothing else changed        desk.comments id=9  deleted

      not watched: desk.audit: not listed

      RUN
    "
  `);
});

test("text from agents and records cannot act on the terminal, and colour is there when asked for", async () => {
  const { cli, desk, run } = await sealedDesk();
  await desk.exec("UPDATE tickets SET status = char(27) || '[2J' || char(155, 10, 8238)");
  const args = ["check", run, "--message", "\u001b]0;title\u0007"];
  expect((await cli(args)).stdout.replaceAll("\n", "")).not.toMatch(/[\p{Cc}\u202e]/u);
  expect((await cli(args, { FORCE_COLOR: "1", NO_COLOR: "" })).stdout).toContain("\u001b[31mNOT DONE");
});

test("every verdict is kept, and list and show give the latest", async () => {
  const { json, cli, desk, run, seal } = await sealedDesk();
  const open = await seal();
  expect((await json(["check", run])).code).toBe(1);
  await desk.exec(HOLD + NOTE);
  expect((await json(["check", run])).code).toBe(0);
  expect((await json(["list"])).runs).toMatchObject([
    { run: open, verdict: null },
    { run, verdict: "done", finding: "confirmed", params: { order: "A-2" } },
  ]);
  expect((await json(["list", "--verdict", "done"])).runs).toMatchObject([{ run }]);
  expect(await json(["list", "--limit", "1"])).toMatchObject({ runs: [{ run: open }], more: true });
  expect(await json(["show", run])).toMatchObject({
    verdict: "done",
    history: [{ verdict: "not_done" }, { verdict: "done" }],
  });
  expect((await cli(["show", open])).stdout).toContain("OPEN  late-delivery");
});

test("prune keeps what an open run needs, and every verdict", async () => {
  const { json, run, seal, home } = await sealedDesk();
  const snapshots = () => readdirSync(join(home, "snapshots")).length;
  const open = await seal();
  await json(["check", run]);
  expect(await json(["prune"])).toMatchObject({ runs: 0, snapshots: 0 });
  expect(await json(["prune", "--older-than", "0s"])).toMatchObject({ runs: 1, snapshots: 0 });
  expect((await json(["check", open])).verdict).toBe("not_done");
  expect([(await json(["prune", "--older-than", "0s", "--dry-run"])).snapshots, snapshots()]).toEqual([1, 1]);
  expect([(await json(["prune", "--older-than", "0s"])).snapshots, snapshots()]).toEqual([1, 0]);
  expect(await json(["check", run])).toMatchObject({ code: 2, error: { code: "snapshot_pruned" } });
  expect(await json(["show", run])).toMatchObject({ verdict: "not_done", pruned: true });
});

describe("init", () => {
  test("writes a contract from a database that seals as it stands, and never overwrites", async () => {
    const desk = await helpDesk();
    const { cli, json, path } = project();
    await desk.exec('CREATE TABLE "odd: name" (a); CREATE TABLE "null" ("1" PRIMARY KEY)');
    expect((await cli(["init", "mine", "--sqlite", desk.place])).code).toBe(0);
    expect(readFileSync(path("mine.done.yaml"), "utf8")).toContain("tickets: { key: id, ignore: [updated_at] }");
    expect(await json(["seal", "mine.done.yaml", "--param", "id=20"])).toMatchObject({
      code: 0,
      task: expect.stringContaining("20"),
    });
    expect(await json(["init", "mine"])).toMatchObject({
      code: 2,
      error: { message: expect.stringContaining("exists") },
    });
  });

  test("without a source writes a valid contract", async () => {
    const { json } = project();
    const { file } = await json(["init"]);
    expect((await json(["seal", file, "--param", "id=1"])).error.message).toContain("app.db does not exist");
  });
});

test.for([
  [["seal", "c.json"], "missing_param", "--param order=…"],
  [["seal", "c.json", "--param", "order"], "usage", "NAME=VALUE"],
  [["seal", "none.yaml"], "contract_not_found", "none.yaml"],
  [["check", "run-none"], "unknown_run", "donewhen list"],
  [["check", "x", "--claim", "finished"], "usage", "gave_up"],
  [["chekc"], "usage", "Did you mean check?"],
  [["prune", "--older-than", "soon"], "usage", "30d"],
  [["run", "c.json", "--param", "order=A-2"], "usage", "agent"],
])("%j exits 2 with a coded error and no stack", async ([args, code, message]) => {
  const { cli, json } = project({ "c.json": lateDelivery((await helpDesk()).source) });
  expect(await json(args)).toEqual({ code: 2, error: { code, message: expect.stringContaining(message) } });
  expect(await cli(args)).toEqual({ code: 2, stdout: "", stderr: expect.stringMatching(/^error: [^\n]+\n$/) });
});

test("a long read draws a bar on a terminal and clears it, and a pipe gets nothing", async () => {
  const drawn = async (isTTY) => {
    let text = "";
    await withProgressBar({ isTTY, write: (more) => (text += more) }, async (onProgress) => {
      onProgress({ record: "desk.early", rows: 1 });
      await new Promise((resolve) => setTimeout(resolve, 450));
      onProgress({ record: "desk.tickets", rows: 500_000, share: 0.5 });
    });
    return text.split("\r\u001b[2K");
  };
  expect(await drawn(true)).toEqual(["", "████████████░░░░░░░░░░░░  50%  reading desk.tickets: 500,000 rows", ""]);
  expect(await drawn(false)).toEqual([""]);
});

test("a worker refuses a blank database URL, which would leave it on SQLite", async () => {
  const { code, stderr } = await project().cli(["worker"], { DONEWHEN_DATABASE_URL: " " });
  expect([code, stderr]).toEqual([2, expect.stringContaining("needs PostgreSQL")]);
});
