import { execFileSync } from "node:child_process";
import { readdirSync, truncateSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { writeXlsxParts } from "../support/xlsx.ts";
import { capped } from "./capped.ts";

const MB = 2 ** 20;
const many = (count, line) => Array.from({ length: count }, (_, index) => line(index)).join("");
const nested = (depth) => "[".repeat(depth) + "]".repeat(depth);
const onExport = (file) =>
  `donewhen: 1\nsources: { db: { export: ${file} } }\ndone: [{ record: db.t, change: created }]\n`;

/** One line of 160 MB, packed with too little growth to be taken for a bomb. */
function endlessLine(start: string): Buffer {
  const member = gzipSync(many(2048, (index) => String((index * 7919) % 10_007).padEnd(512, "x")));
  return Buffer.concat([gzipSync(start), ...Array(160).fill(member)]);
}

const gzipBomb = (start, unit) => Buffer.concat([gzipSync(start), ...Array(64).fill(gzipSync(Buffer.alloc(MB, unit)))]);

describe("a contract is refused", () => {
  test.each([
    ["an alias bomb", /alias/i, () => `a0: &a0 [x, x]\n${many(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`],
    [
      "a merge bomb",
      /alias/i,
      () => `a0: &a0 {}\n${many(40, (n) => `a${n + 1}: &a${n + 1} { <<: [*a${n}, *a${n}] }\n`)}`,
    ],
    [
      "a bomb of empty lists",
      /alias/i,
      () => `a0: &a0 []\n${many(40, (n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}]\n`)}`,
    ],
    ["one long text used often", /10 MB/, () => `a: &a ${"x".repeat(MB)}\nb: [${"*a, ".repeat(900)}]`],
    ["endless aliases", /1,000 aliases/, () => many(5000, (n) => `- &a${n} x\n- *a${n}\n`)],
    ["deep brackets", /100 deep/, () => `done: ${nested(100_000)}`],
    ["deep dashes", /100 deep/, () => "- ".repeat(100_000)],
    ["endless keys", /10,000 keys/, () => many(100_000, (n) => `k${n}:\n`)],
    ["a fault below endless blank lines", /c.yaml:\d+/, () => `${"\n".repeat(200_000)}a: b: [${"1,".repeat(5000)}`],
    [
      "a pattern that multiplies",
      /c.yaml:\d+/,
      () => onExport("t.csv").replace("change: created", 'where: { a: { matches: "((a{999}){999}){999}" } }'),
    ],
  ])("for %s", async (_, cause, text) => {
    const { error } = await capped(project({ "c.yaml": text() }), ["seal", "c.yaml"]);
    expect(error).toEqual({ code: "invalid_contract", message: expect.stringMatching(cause) });
  });
});

test.each([
  ["invalid_contract", ["seal", "/dev/zero"]],
  ["invalid_receipt", ["receipt reproduce", "/dev/zero"]],
  ["invalid_map", ["audit", "--logs", "t.csv", "--records", "t.csv", "--map", "/dev/zero"]],
])("a file without an end is an %s", async (code, args) => {
  const { error } = await capped(project({ "t.csv": "id\n1\n" }), args);
  expect(error).toEqual({ code, message: expect.stringMatching(/larger than \d+ MB/) });
});

describe("an export is refused", () => {
  const refusal = async (place, file) => {
    place.write("c.yaml", onExport(file));
    const { error } = await capped(place, ["seal", "c.yaml"]);
    expect(error.code).toBe("source_unreadable");
    return error.message;
  };

  test.each([
    ["a gzip bomb", "t.csv.gz", /bomb/, () => gzipBomb("id\n1\n", " ")],
    ["a gzipped workbook that is a bomb", "t.xlsx.gz", /bomb/, () => gzipBomb("PK", "\0")],
    ["an endless row", "t.csv.gz", /64 MB/, () => endlessLine("id,a\n1,")],
    ["an endless line", "t.jsonl.gz", /128 MB/, () => endlessLine('{"id": "')],
    ["endless escapes", "t.jsonl", /cut off/, () => `{"id": "${"\\n".repeat(20 * MB)}`],
    ["endless stray quotes", "t.csv", /closing quote/, () => `id,a\n1,"a,${'"b'.repeat(10 * MB)}\n`],
    ["endless cells", "t.csv", /100,000 cells/, () => `id,a\n1,2\n${",".repeat(MB)}\n`],
    ["deep nesting", "t.jsonl", /200 deep/, () => `{"id": 1, "a": ${nested(3000)}}\n`],
    ["far deeper nesting", "t.json", /200 deep/, () => `[{"id": 1, "a": ${nested(MB)}}]`],
    ["endless small values", "t.jsonl", /five million/, () => `{"id": 1, "a": [${"{},".repeat(3e6)}1]}\n`],
    ["a new field in every row", "t.jsonl", /1,?998/, () => many(50_000, (n) => `{"id": ${n}, "f${n}": 1}\n`)],
  ])("for %s", async (_, file, cause, content) => {
    expect(await refusal(project({ [file]: content() }), file)).toMatch(cause);
  });

  test.each([
    ["a zip bomb", /bomb/, () => " ".repeat(33 * MB)],
    ["deep XML", /200 deep/, () => "<a>".repeat(MB)],
    ["endless attributes", /1,000 attributes/, () => `<row ${many(5000, (n) => `a${n}="" `)}/>`],
  ])("for a workbook with %s", async (_, cause, xml) => {
    const place = project();
    writeXlsxParts(place.path("t.xlsx"), { sheets: { t: xml() } });
    expect(await refusal(place, "t.xlsx")).toMatch(cause);
  });
});

describe("a check", () => {
  const sealed = async (contract) => {
    const place = project({ "t.csv": "id,note\n1,a\n" });
    const { id } = await place.seal({ sources: { db: { export: "t.csv" } }, ...contract }, { allowAlreadyDone: true });
    return { ...place, id, check: (...flags) => capped(place, ["check", id, ...flags]) };
  };

  test.each([
    ["a gzip bomb", /bomb/, () => gzipBomb("", " ")],
    ["an endless line", /128 MB/, () => endlessLine('{"role": "')],
    ["endless nesting", /log/, () => '{"a":\n'.repeat(100_000)],
    ["a line cut off among quotes", /cut off/, () => `{"a": NaN, "b": "${'\\"'.repeat(MB)}\n${" ".repeat(300)}`],
  ])("refuses a log with %s", async (_, cause, content) => {
    const { write, check } = await sealed({ done: "nothing" });
    write("log", content());
    expect((await check("--log", "log")).error).toEqual({ code: "invalid_log", message: expect.stringMatching(cause) });
  });

  // Each runs away only once the agent has added a row, because a seal tries the query too.
  const ENDLESS = "with recursive n(i) as (select 1 from db.t where id = 2 union all select i + 1 from n)";
  test.each([
    ["never ends", /more than 1s/, `${ENDLESS} select count(*) from n`, "1s"],
    ["gives endless text", /128 MB/, `${ENDLESS} select hex(zeroblob(1000000)) from n`, "10m"],
  ])("is unknown for a query that %s", async (_, cause, sql, timeout) => {
    const { write, check } = await sealed({ done: [{ sql, timeout }], other_changes: "allow" });
    write("t.csv", "id,note\n1,a\n2,b\n");
    expect(await check()).toMatchObject({ verdict: "unknown", checks: [{ reason: expect.stringMatching(cause) }] });
  });

  test("is unknown for a query that takes all memory", async () => {
    const sql = `${ENDLESS} select ${many(4, (n) => `group_concat(hex(zeroblob(100000${n}))), `)} 1 from n`;
    const place = await sealed({ done: [{ sql, timeout: "10m" }], other_changes: "allow" });
    place.write("t.csv", "id,note\n1,a\n2,b\n");
    // From Node 24, each of the query's two threads reserves 512 MB, so the cap would come before the query's own 1 GB.
    const reservedKb = Number.parseInt(process.versions.node, 10) >= 24 ? 2 * 512 * 1024 : 0;
    expect(await capped(place, ["check", place.id], reservedKb)).toMatchObject({
      verdict: "unknown",
      checks: [{ reason: expect.stringMatching(/memory/) }],
    });
  });

  test.each([
    ["backtracks without end elsewhere", "^(a+)+$", `${"a".repeat(MB)}!`],
    ["is wide", "(?:a?){900}a{900}b$", `b${"a".repeat(20_000)}`],
  ])("decides a pattern that %s", async (_, matches, note) => {
    const { write, check } = await sealed({ done: [{ record: "db.t", expect: { note: { matches } } }] });
    write("t.csv", `id,note\n1,${note}\n`);
    expect((await check()).verdict).toBe("not_done");
  });

  test("is unknown for a cell of JSON that nests too deep", async () => {
    const { write, check } = await sealed({
      done: [{ record: "db.t", expect: { "note.0": "x" } }],
      other_changes: "allow",
    });
    write("t.csv", `id,note\n1,${nested(3000)}\n`);
    expect((await check()).verdict).toBe("unknown");
  });

  test("keeps the end of a command's gigabyte line", async () => {
    const command = "test -f go && head -c 1000000000 /dev/zero && echo finished";
    const { write, check } = await sealed({ done: [{ command, expect: { stdout: { contains: "finished" } } }] });
    write("go", "");
    expect((await check()).verdict).toBe("done");
  });

  test.each([
    ["deep", /200 deep/, "yes '<testsuite>' | head -n 1000000 > r.xml"],
    ["a gigabyte long", /256 MB/, "printf '<testsuite name=\"' > r.xml; truncate -s 1G r.xml"],
  ])("is unknown for a JUnit report that is %s", async (_, cause, script) => {
    const { write, check } = await sealed({ done: [{ command: "sh tests.sh", junit: "r.xml" }] });
    write("tests.sh", script);
    expect(await check()).toMatchObject({ verdict: "unknown", checks: [{ reason: expect.stringMatching(cause) }] });
  });

  const DIG = 'for (let n = 0; n < 500; n++) { fs.mkdirSync("0123456789"); process.chdir("0123456789"); }';
  describe.each([
    ["a command", { done: [{ command: "test -f go" }] }],
    ["a files source", { sources: { code: { files: "." } }, done: [{ record: "code.files", where: { path: "go" } }] }],
    ["protect", { done: "nothing", protect: ["**/0*"] }],
  ])("with %s is not green", (_, contract) => {
    test("in a workspace that is deeper than a path can reach", async () => {
      const { workspace, check } = await sealed(contract);
      execFileSync(process.execPath, ["-e", DIG], { cwd: workspace });
      const result = await check().finally(() => execFileSync("rm", ["-rf", join(workspace, "0123456789")]));
      expect(result).toMatchObject({ verdict: "unknown" });
      expect(JSON.stringify(result)).toContain("200 folders deep");
    });

    test("in a workspace with a terabyte file", async () => {
      const { write, path, check } = await sealed(contract);
      write("0.bin", "");
      truncateSync(path("0.bin"), 2 ** 40);
      const result = await check();
      expect(result).toMatchObject({ verdict: "unknown" });
      expect(JSON.stringify(result)).toContain("64 GB");
    });
  });

  test("clears away the endless folders that a command made", async () => {
    const { write, home, check } = await sealed({
      done: [{ command: `"${process.execPath}" -e "$(cat dig.js)" && test -f dig.js` }],
    });
    write("dig.js", DIG);
    expect((await check()).verdict).toBe("done");
    expect(readdirSync(join(home, "tmp"))).toEqual([]);
  });
});
