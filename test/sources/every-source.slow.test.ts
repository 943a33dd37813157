import { describe, expect, test } from "vitest";
import { equals } from "../../src/core/values/equals.ts";
import { textOf } from "../../src/core/values/json.ts";
import type { Value } from "../../src/core/values/value.ts";
import type { SourceReader } from "../../src/sources/source.ts";
import { number, refusal, rowsOf } from "./reading.ts";
import { subjects, type Table } from "./subjects.ts";

const TICKETS: Table = {
  name: "tickets",
  columns: { id: "integer", status: "text" },
  rows: [
    [number(1), "open"],
    [number(2), "hold"],
  ],
};

/** Sources may spell a value differently. What must agree is which literals of a contract it equals. */
async function positionsEqualTo(reader: SourceReader, literals: readonly Value[]): Promise<number[][]> {
  const scan = await reader.scan("things");
  const found: Value[] = [];
  for await (const { rows } of scan.batches) found.push(...rows.map((row) => row[1] ?? null));
  // Without a zone, the time in a sheet is undecided against an instant.
  const spelling = { ...scan.spelling(1), timezone: "UTC" };
  return literals.map((literal) =>
    found.flatMap((value, index) => (equals(literal, { value, spelling, unordered: [] }) === true ? index : [])),
  );
}

describe.for(subjects)("$name", (subject) => {
  const it = test.skipIf(subject.skip);
  const read = async (table: Table) => (await subject.store(table)).open();
  const column = (type: Table["columns"][string], cells: Table["rows"][number]) =>
    read({ name: "things", columns: { id: "integer", it: type }, rows: cells.map((cell, i) => [number(i), cell]) });

  it("lists a table, with its fields in order and any key that it declares", async () => {
    const reader = await read(TICKETS);
    const scan = await reader.scan("tickets");
    for await (const _ of scan.batches);
    expect(reader.catalog).toMatchObject([{ name: "tickets", view: false }]);
    expect(scan).toMatchObject({ fields: ["id", "status"], naming: subject.naming });
    expect(scan.primaryKey).toEqual(subject.naming === "schema" ? ["id"] : []);
  });

  it("gives the same rows when a table is scanned again", async () => {
    const reader = await read(TICKETS);
    await reader.scan("tickets");
    const rows = await rowsOf(reader, "tickets");
    expect(rows.map((row) => row.map(textOf).join())).toEqual(["1,open", "2,hold"]);
    expect(await rowsOf(reader, "tickets")).toEqual(rows);
  });

  it("tells apart integers that a double cannot", async () => {
    const integers = ["9007199254740992", "9007199254740993", "-9223372036854775808", "0"].map(number);
    expect(await positionsEqualTo(await column("integer", integers), integers)).toEqual([[0], [1], [2], [3]]);
  });

  it("reads decimals exactly", async () => {
    const decimals = ["0.1", "745", "-12345678.000001", "0.300001"].map(number);
    const literals = [...decimals, number("745.00"), number("0.3")];
    expect(await positionsEqualTo(await column("decimal", decimals), literals)).toEqual([[0], [1], [2], [3], [1], []]);
  });

  it("keeps every digit of a time", async () => {
    const reader = await column("time", ["2024-03-31 02:30:00.000001", "2024-03-31 02:30:00", "1969-12-31 23:59:59.5"]);
    const literals = ["2024-03-31T02:30:00.000001Z", "2024-03-31T04:30:00+02:00", "1969-12-31T23:59:59.500Z"];
    expect(await positionsEqualTo(reader, literals)).toEqual([[0], [1], [2]]);
  });

  it("tells null from false, and from the word", async () => {
    expect(await positionsEqualTo(await column("boolean", [true, false, null]), [true, false, null])).toEqual([
      [0],
      [1],
      [2],
    ]);
    expect(await positionsEqualTo(await column("text", [null, "x"]), [null, "null"])).toEqual([[0], []]);
  });

  it("keeps odd text as it is", async () => {
    const texts = [
      'it\'s "so"',
      "a,b;c\td",
      "two\nlines",
      "back\\slash \\N",
      subject.naming === "header" ? "cells are trimmed" : " padded ",
      "😀 日本語",
      "e\u0301",
      "00042",
    ];
    const rows = await rowsOf(await column("text", texts), "things");
    expect(rows.map((row) => row[1])).toEqual(texts);
  });

  it("reads tables and fields with odd names", async () => {
    const fields = ["select", "Order ID", 'a"b`c', "né?", "constructor", "$1", "x.y"];
    const name = "Odd 'näme' `x` $1";
    const columns = Object.fromEntries(fields.map((field, i) => [field, i ? "text" : "integer"] as const));
    const reader = await read({ name, columns, rows: [[number(1), ...fields.slice(1)]] });
    const scan = await reader.scan(name);
    for await (const { rows } of scan.batches) expect(rows[0]?.map(textOf)).toEqual(["1", ...fields.slice(1)]);
    expect(scan.fields).toEqual(fields);
  });

  it("gives every row of a large table once, in several batches", async () => {
    const rows = Array.from({ length: 30_000 }, (_, i) => [number(i), `${"row ".repeat(20)}${i}`]);
    const scan = await (await read({ ...TICKETS, rows })).scan("tickets");
    const batches: string[][] = [];
    for await (const batch of scan.batches) batches.push(batch.rows.map(([id = null]) => textOf(id)));
    expect(batches.length).toBeGreaterThan(1);
    expect(batches.flat().join()).toBe(rows.map(([id]) => id).join());
  });

  it("gives no rows for an empty table, unless that is an empty file, as a failed export leaves", async () => {
    const rows = read({ ...TICKETS, rows: [] }).then((reader) => rowsOf(reader, "tickets"));
    if (subject.name === "jsonl") expect(await refusal(rows)).toContain("empty");
    else expect(await rows).toEqual([]);
  });

  it("fails on a table that it does not have", async () => {
    await expect(rowsOf(await read(TICKETS), "refunds")).rejects.toThrow('no table "refunds"');
  });

  it("fails, and does not look empty, once the table is gone", async () => {
    const stored = await subject.store(TICKETS);
    await stored.remove();
    expect(await refusal(stored.open().then((reader) => rowsOf(reader, "tickets")))).toMatch(
      /no table|not exist|no such/i,
    );
  });

  it("closes in the middle of a scan", async () => {
    const reader = await read({ ...TICKETS, rows: Array.from({ length: 10_000 }, (_, i) => [number(i), "open"]) });
    const batches = (await reader.scan("tickets")).batches[Symbol.asyncIterator]();
    expect((await batches.next()).done).toBe(false);
    await expect(reader.close()).resolves.toBeUndefined();
    await batches.return?.();
  });
});
