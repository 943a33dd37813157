import { expect, test } from "vitest";
import { liveOutput } from "../../src/report/terminal.ts";
import { lines } from "../logs/logs.ts";
import { project } from "../support/project.ts";

const HOSTILE = "x\u001b[2J\u001b]0;title\u0007\u009b31m\ry\b\u007f\u202ez";
const ACTS = /(?![\n\t]|\r\n)[\p{Cc}\u202a-\u202e\u2066-\u2069]/u;

test("no command prints a control character from an agent, a record, a log or a file's name", async () => {
  const after = {
    t: [
      { id: 1, status: HOSTILE, [HOSTILE]: 1 },
      { id: HOSTILE, status: "new" },
    ],
    [HOSTILE]: [{ id: 1 }],
  };
  const call = {
    id: "c",
    type: "function",
    function: { name: `update_t`, arguments: JSON.stringify({ id: 1, status: `no${HOSTILE}` }) },
  };
  const messages = [
    { role: "assistant", tool_calls: [call] },
    { role: "tool", tool_call_id: "c", content: "saved" },
    { role: "assistant", content: `I have updated it. ${HOSTILE}` },
  ];
  const { cli, write } = project({
    "c.json": {
      donewhen: 1,
      sources: { db: { export: "db.json" } },
      done: [{ record: "db.t", where: { id: 1 }, expect: { status: "hold" } }, { command: "cat said; false" }],
    },
    "db.json": { t: [{ id: 1, status: "open" }] },
    "after.json": after,
    said: HOSTILE,
    "logs/a.jsonl": lines({ run_id: HOSTILE, messages }),
    [`logs/${HOSTILE}.jsonl`]: HOSTILE,
  });
  const printed = async (...args) => {
    const { stdout, stderr } = await cli(args);
    expect(stdout + stderr, args.join(" ")).not.toMatch(ACTS);
    return stdout + stderr;
  };
  const agent = ["--", "sh", "-c", "cp after.json db.json; cat said; cat said >&2"];
  expect(await printed("eval", "c.json", "--repeat", "1", ...agent)).toContain("\\u009b");
  await printed("draft", "c.json", ...agent);
  await printed("prove", "c.json", ...agent);
  write("db.json", { t: [{ id: 1, status: "open" }] });
  const [run] = /run-\w{12}/.exec(await printed("run", "c.json", ...agent));
  const audit = ["audit", "--logs", "logs", "--records", "db.json"];
  const outputs = await Promise.all([
    ...[[], ["--json"]].flatMap((json) => [
      printed("show", run, ...json),
      printed(...audit, ...json),
      printed("peek", "c.json", ...json),
    ]),
    ...["text", "junit", "markdown", "csv", "html", "checkpoint"].map((format) =>
      printed("report", run, "--format", format),
    ),
    ...["markdown", "csv"].map((format) => printed(...audit, "--format", format)),
    printed(...audit, "--print-map"),
    printed("check", run, "--log", "logs"),
    printed("check", HOSTILE, "--json"),
    printed("list"),
  ]);
  expect(outputs.filter((output) => output.includes("\\u001b")).length).toBeGreaterThan(10);
  expect(JSON.parse((await cli(["check", run, "--json", "--message", HOSTILE])).stdout).message).toBe(HOSTILE);
}, 300_000);

test("an agent's live output is the same plain lines wherever it is cut", () => {
  const bytes = Buffer.from("\u001b[1;32mgrün\u001b[0m\t1%\r2%\r\n\u001b[2A\u001b]52;c;eA==\u0007\n");
  for (let cut = 0; cut <= bytes.length; cut++) {
    let shown = "";
    const pass = liveOutput((text) => (shown += text));
    for (const piece of [bytes.subarray(0, cut), bytes.subarray(cut)]) pass(piece);
    expect(shown).toBe("grün\t1%\n2%\n\\u001b]52;c;eA==\\u0007\n");
  }
});
