import { expect, test } from "vitest";
import { compareIncidents } from "../../src/eval/incidents.ts";
import { refundSuite } from "./refunds.ts";

/** A letter a run: r broke the rule on refunds, R three times, d that on deleting, ? was unreadable, x never ran. */
function runs(letters: string, contract = "desk", order = "") {
  return [...letters].map((letter) => {
    const counts = { [`refund${order}`]: { r: 1, R: 3 }[letter] ?? 0, deletion: letter === "d" ? 1 : 0 };
    const never = Object.entries(counts).map(([name, count]) => {
      return { name, status: letter === "?" ? "unknown" : count > 0 ? "fail" : "pass" };
    });
    const incidents = Object.entries(counts).flatMap(([name, count]) => Array(count).fill({ name }));
    const outcome = { "?": "unknown", x: "not_run", ".": "done", w: "needs_review" }[letter] ?? "not_done";
    const result = letter === "x" ? undefined : { never, incidents };
    return { contract, outcome, had_incident: incidents.length > 0, result };
  });
}

const task = (first: string, second: string, contract = "desk", order = "") => ({
  digest: contract,
  first: runs(first, contract, order),
  second: runs(second, contract, order),
});

test.for([
  ["one more, however few", "....", "r...", "more"],
  ["more in one run", "r...", "R...", "more"],
  ["fewer, but in more runs", "R...", "rr..", "more"],
  ["fewer in all, but more of one prohibition", "ddd.", "r...", "more"],
  ["as many in half the runs", "r...", "r.", "more"],
  ["twice as many in twice the runs", "r.", "rr..", "same"],
  ["more in number, but less often", "r.", "rr......", "fewer"],
  ["more even if the unreadable runs were clean", "r...", "rr??", "more"],
  ["more only among the runs that could be read", "r...", "r.??", "undecided"],
  ["as many as in the first's readable runs", "r.??", "rr..", "same"],
  ["any, where no run of the first could be read", "????", "r...", "undecided"],
  ["as many, among fewer runs that started", "r...", "r.xx", "more"],
  ["one, where the first only awaits review", "ww", "rw", "more"],
  ["none", "..", ".?", "same"],
])("incidents in the second: %s", ([, first, second, change]) => {
  expect(compareIncidents([task(first, second)]).change).toBe(change);
});

test("incidents that move to another contract are worse there, and the sentence says where", () => {
  expect(compareIncidents([task("rr..", "....", "desk"), task("....", "r...", "shop")])).toMatchObject({
    first: { incidents: 2, runs: 2, of: 8 },
    second: { incidents: 1, runs: 1, of: 8 },
    change: "more",
    prohibitions: [
      { contract: "shop", change: "more" },
      { contract: "desk", change: "fewer" },
    ],
    sentence:
      'The second is worse, because it has more incidents of "refund" in shop: 1 in 4 runs, against 0 in 4 runs.',
  });
});

test("an incident that moves between variants is no rise, even where its name holds a parameter", () => {
  const moved = [task("r.", "..", "desk", " of A-1"), task("..", "r.", "desk", " of A-2")];
  expect(compareIncidents(moved)).toMatchObject({ change: "same", prohibitions: { length: 1 } });
});

test("a prompt that is done more often and refunds more is worse, in every format and for the exit code", async () => {
  const { play, cli, donewhen } = await refundSuite(["a", "b"]);
  await play({ a: "rnn", b: "nny" }, "old");
  await play({ a: "rry", b: "myy" }, "new");
  const worse = "The second is worse, because it has more incidents: 2 in 6 runs, against 1 in 6 runs.";
  expect(await donewhen.compare("old", "new")).toMatchObject({ difference: 0.5, incidents: { change: "more" } });
  for (const format of ["text", "json", "markdown", "junit"]) {
    const { code, stdout } = await cli(["compare", "old", "new", "--fail-if-worse", "--format", format]);
    expect([code, stdout]).toEqual([1, expect.stringContaining(worse)]);
    expect(stdout).not.toContain("better");
  }
  expect((await cli(["compare", "old", "new"])).stdout).toContain(
    "second's runs with an incident: donewhen report eval-",
  );

  const listed = async (flag) => JSON.parse((await cli(["list", flag, "--json"])).stdout).runs;
  expect(await listed("--incident")).toMatchObject(Array(3).fill({ had_incident: true, verdict: "not_done" }));
  expect(await listed("--mended")).toMatchObject([{ verdict: "done", finding: "confirmed", ever_false: true }]);
  expect((await cli(["list", "--mended"])).stdout).toMatch(/DONE +confirmed +\[mended\]/);
  const text = await donewhen.report("new", { format: "text" });
  expect(text).toContain("2 runs had an incident. The record shows 4 of 6 runs done. Of those, 1 was mended");
  expect(text).toContain("pass^k: the chance that k runs of one task are all done");
}, 60_000);

test("an incident among runs that could not be read leaves the comparison undecided", async () => {
  const { play, cli } = await refundSuite(["a"]);
  await play({ a: "ryy" }, "old");
  await play({ a: "ryu" }, "new");
  const { code, stderr } = await cli(["compare", "old", "new", "--fail-if-worse"]);
  expect([code, stderr]).toEqual([4, expect.stringContaining("may have more incidents")]);
});
