import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";
import { audit, verifyReceipt } from "donewhen";
import { expect, test } from "vitest";
import { parse, stringify } from "yaml";
import { seeded } from "../../scripts/try-faults/seeded.js";
import { claimFromLog } from "../../src/claims/logs/claim-from-log.ts";
import { readEvent } from "../../src/front/hooks/event.ts";
import { hostNamed } from "../../src/front/hooks/hosts.ts";
import { decodeText } from "../../src/io/decode-text.ts";
import { loadContract } from "../../src/io/load-contract.ts";
import { junitCounts } from "../../src/sandbox/runners/junit.ts";
import { open, scanAll } from "../export/read-export.ts";
import { ONE_RUN } from "../logs/one-run.ts";
import { deskRun, statementIn } from "../receipts/signed-run.ts";
import { lateDelivery, params } from "../support/desk.ts";
import { project, ROOT } from "../support/project.ts";
import { writeXlsx, writeXlsxParts } from "../support/xlsx.ts";
import * as mutations from "./mutate.ts";

const ROUNDS = Number(process.env.FUZZ_ROUNDS ?? 100);
const SEED = Number(process.env.FUZZ_SEED ?? 1);
// What the engine says when a reader trips, should it be passed on inside a coded error.
const TRIPPED =
  /Cannot read properties|is not a function|is not iterable|Cannot convert|call stack|Invalid (?:time|array)/;

const unchanged = (_, input) => input;
const UNCHANGED = { mutateBytes: unchanged, mutateJson: unchanged, mutateValue: unchanged };

/**
 * Fails with the first input for each distinct fault. It also fails for a kind of input of which none was accepted,
 * since a reader that refuses everything has no faults. `read` refuses by throwing a coded error or by giving false.
 * The kinds take turns, and the first input of each is left sound, as a checksum lets hardly any mangled one through.
 */
async function fuzz(rounds, make, read, kinds = ["any"]) {
  const random = seeded(SEED);
  const faults = new Map();
  const accepted = new Set();
  for (let round = 0; round < rounds; round++) {
    const input = make(random, round, round < kinds.length ? UNCHANGED : mutations);
    try {
      if ((await read(input, round)) !== false) accepted.add(inTurn(kinds, round));
    } catch (error) {
      if (error?.name === "DonewhenError" && error.code !== "internal" && !TRIPPED.test(error.message)) continue;
      const where = (error.cause ?? error).stack.split("\n").slice(0, 4).join("\n");
      if (!faults.has(where)) faults.set(where, `round ${round}: ${where}`);
    }
  }
  expect([...faults.values()]).toEqual([]);
  expect(
    kinds.filter((kind) => !accepted.has(kind)),
    "kinds of input that were never accepted",
  ).toEqual([]);
}

const inTurn = (items, round) => items[round % items.length];
const TICKETS = [
  { id: 7, status: "hold", amount: 12.5, updated_at: "2026-03-02 10:00:03", tags: ["a"], custom: { vip: true } },
  { id: 8, status: "open", amount: 1000, updated_at: "2026-03-01 09:00:00", tags: [], custom: null },
];
const CSV =
  'Report\n\nid;status;amount;updated_at\n7;"ho""ld";1.234,50 €;02/03/2026 10:00\n8;open;(3);\n\nTotal;;1.231,50;\n';

test("a mangled contract is read or refused with a code", async () => {
  const pages = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
  const blocks = pages.flatMap((name) => [
    ...readFileSync(join(ROOT, "docs", name), "utf8").matchAll(/^```yaml\n(.*?)^```/gms),
  ]);
  const whole = lateDelivery({ sqlite: "desk.db" });
  const contracts = blocks
    .map(([, text]) => parse(text, { uniqueKeys: false }))
    .filter((block) => !Array.isArray(block))
    .flatMap((block) => [
      { donewhen: 1, done: "nothing", ...block },
      { ...whole, ...block },
    ]);
  const { write, path } = project();
  await fuzz(
    ROUNDS * 3,
    (random, round, { mutateBytes, mutateValue }) => {
      const contract = inTurn(contracts, round);
      return random() < 0.3 ? mutateBytes(random, stringify(contract)) : JSON.stringify(mutateValue(random, contract));
    },
    (text) => {
      write("c.yaml", text);
      return loadContract(path("c.yaml"));
    },
  );
});

test("mangled checks on mangled records end in a verdict or a coded refusal", async () => {
  const before = {
    tickets: [{ ...TICKETS[0], order_id: "A-2", status: "open", priority: 1, assignee_id: 2 }],
    comments: [],
    refunds: [],
  };
  const after = {
    ...before,
    tickets: [{ ...before.tickets[0], status: "hold" }],
    comments: [{ id: 1, ticket_id: 7, body: "CASE-1" }],
  };
  const { sources, done, never, allow, ...rest } = lateDelivery({ export: "desk.json" });
  Object.assign(done[0].expect, {
    amount: { near: 12, within: 1 },
    updated_at: { gt: "2026-01-01" },
    tags: { unordered: ["a"] },
  });
  const { write, seal } = project();
  await fuzz(
    ROUNDS / 2,
    (random, _, { mutateValue }) =>
      random() < 0.5
        ? [mutateValue(random, { done, never, allow }), after]
        : [{ done, never, allow }, mutateValue(random, after)],
    async ([checks, records]) => {
      write("desk.json", before);
      const run = await seal({ ...rest, sources, ...JSON.parse(JSON.stringify(checks)) }, { params });
      write("desk.json", records);
      return (await run.check({ message: "Ticket 7 is now on hold." })).verdict !== "unknown";
    },
  );
});

test("a mangled export is read or refused with a code", async () => {
  const { write, path } = project();
  writeXlsx(path("sound.xlsx"), {
    t: [
      ["id", "at"],
      [1, new Date(0)],
    ],
  });
  const sheet = '<row r="1"><c r="A1" t="s"><v>0</v></c></row><row r="2"><c r="A2" s="1"><v>45000.5</v></c></row>';
  const writers = [
    ["t.csv", (random, { mutateBytes }) => mutateBytes(random, CSV)],
    ["t.csv", (random, { mutateBytes }) => mutateBytes(random, Buffer.from(`\ufeff${CSV}`, "utf16le"))],
    ["t.csv.gz", (random, { mutateBytes }) => mutateBytes(random, gzipSync(CSV))],
    [
      "t.json",
      (random, { mutateJson }) =>
        mutateJson(random, JSON.stringify({ tickets: TICKETS, users: { 1: { name: "A" } } }, null, 1)),
    ],
    ["t.jsonl", (random, { mutateJson }) => mutateJson(random, TICKETS.map((row) => JSON.stringify(row)).join("\n"))],
    ["t.xlsx", (random, { mutateBytes }) => mutateBytes(random, readFileSync(path("sound.xlsx")))],
    [
      "t.xlsx",
      (random, { mutateBytes }) => {
        writeXlsxParts(path("t.xlsx"), {
          sheets: { t: String(mutateBytes(random, sheet)) },
          strings: "<si><t>id</t></si>",
        });
        return readFileSync(path("t.xlsx"));
      },
    ],
  ];
  await fuzz(
    ROUNDS * 2,
    (random, round, mutate) => inTurn(writers, round)[1](random, mutate),
    async (content, round) => {
      write(inTurn(writers, round)[0], content);
      const reader = await open(path(inTurn(writers, round)[0]));
      let rows = 0;
      for (const { name } of reader.catalog) rows += (await scanAll(reader, name)).rows.length;
      return rows > 0;
    },
    writers.map(([name], index) => `${name}, writer ${index}`),
  );
});

test("a mangled log gives a claim and an audit, or a coded refusal", async () => {
  const { write, path } = project({ "tickets.json": TICKETS });
  await fuzz(
    ROUNDS * 2,
    (random, round, { mutateJson }) => mutateJson(random, inTurn(ONE_RUN, round)[2]),
    async (content) => {
      write("log.jsonl", content);
      await claimFromLog(path("log.jsonl"));
      await audit({ logs: path("log.jsonl"), records: path("tickets.json") });
    },
    ONE_RUN.map(([name], index) => `${name}, log ${index}`),
  );
});

test("a mangled audit map is used or refused with a code", async () => {
  const { write, path } = project({ "tickets.csv": CSV, "log.jsonl": ONE_RUN[0][2] });
  const table = {
    key: "id",
    modified: "updated_at",
    timezone: "UTC",
    dates: "day-first",
    encoding: "utf-8",
    delimiter: ";",
    header_row: 3,
  };
  const map = {
    tables: { tickets: { ...table, values: { status: { hold: "On hold" } } } },
    tools: {
      update_ticket: {
        action: "update",
        table: "tickets",
        id: "id",
        fields: { status: "status" },
        units: { amount: "minor" },
        sets: { amount: 1 },
      },
    },
    params: { ticket: "arguments.id" },
  };
  await fuzz(
    ROUNDS,
    (random, _, { mutateJson }) => mutateJson(random, JSON.stringify(map)),
    (content) => {
      write("map.yaml", content);
      return audit({ logs: path("log.jsonl"), records: path("tickets.csv"), map: path("map.yaml") });
    },
  );
});

test("a mangled receipt is refused with a code or says what it said, even if it is signed again", async () => {
  const { receipt, key, resigned } = await deskRun("DELETE FROM comments");
  await fuzz(
    ROUNDS * 2,
    (random, _round, { mutateJson, mutateValue }) =>
      random() < 0.3
        ? String(mutateJson(random, JSON.stringify(receipt)))
        : resigned((_, statement) => Object.assign(statement, mutateValue(random, statementIn(receipt)))),
    (envelope) => expect(verifyReceipt(envelope, { key }).verdict).toBe("not_done"),
  );
});

test("a mangled JUnit report gives counts or a fault, unless it is no text", async () => {
  const report =
    '<?xml version="1.0"?><testsuite tests="2"><testcase name="a &amp; b"/><testcase><failure><![CDATA[x]]></failure></testcase></testsuite>';
  const { write, path } = project();
  await fuzz(
    ROUNDS,
    (random, _, { mutateBytes }) => mutateBytes(random, report),
    async (content) => {
      write("r.xml", content);
      try {
        decodeText(Buffer.from(content));
      } catch {
        await expect(junitCounts(path("r.xml"))).rejects.toThrow("its JUnit report is not read: line");
        return false;
      }
      const counts = await junitCounts(path("r.xml"));
      expect("fault" in counts || Object.values(counts).every(Number.isInteger)).toBe(true);
      return !("fault" in counts);
    },
  );
});

test("mangled input to a stop hook is still a stop", async () => {
  const words = { last_assistant_message: "Done.", prompt_response: "Done.", status: "completed", loop_count: 1 };
  const event = {
    ...words,
    session_id: "s",
    conversation_id: "c",
    transcript_path: "t.jsonl",
    stop_hook_active: false,
  };
  const hosts = ["claude-code", "codex", "cursor", "gemini", "openhands"];
  await fuzz(
    ROUNDS,
    (random, _, { mutateJson }) => Buffer.from(mutateJson(random, JSON.stringify(event))),
    async (content, round) => {
      const host = hostNamed(inTurn(hosts, round));
      const stop = await readEvent(host, Readable.from([content], { objectMode: false }));
      expect(stop).toBeTypeOf("object");
      return stop.conversation !== undefined;
    },
    hosts,
  );
});
