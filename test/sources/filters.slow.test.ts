import { describe, expect, test } from "vitest";
import { equals } from "../../src/core/values/equals.ts";
import { stringifyJson, textOf } from "../../src/core/values/json.ts";
import { holdAgainst } from "../../src/core/values/matcher.ts";
import type { Spelling } from "../../src/core/values/spelling.ts";
import type { Value } from "../../src/core/values/value.ts";
import type { FilterTerm } from "../../src/sources/source.ts";
import { systems } from "../support/systems.ts";
import { among, number, open, rowsOf, selected, THOUSAND } from "./reading.ts";

const TYPES = {
  sqlite: { single: "real", local: "datetime", instant: "text", bytes: "blob", zone: "Z", hex: "x'00ff'" },
  postgres: { single: "real", local: "timestamp", instant: "timestamptz", bytes: "bytea", zone: "Z", hex: "'\\x00ff'" },
  mysql: {
    single: "float",
    local: "datetime(6)",
    instant: "timestamp(6) NULL",
    bytes: "varbinary(9)",
    zone: "",
    hex: "x'00ff'",
  },
};
const NUMBERS = "0 1 42 -1 -1.5 1.5 0.1 0.25 9007199254740992 9007199254740993 1e30 1e400 1e-400".split(" ");
const TIMES = [
  ...["2024-03-01", "2024-03-01T12:00:00", "2024-03-01 12:00:00.000001", "2024-03-01T12:00:00.0000005Z"],
  ...["2024-03-01T12:00:00Z", "2024-03-02T01:00:00+13:00", "2024-02-29T22:00:00Z", "2024-03-02T02:00:00"],
  ...["2024-02-29T10:00:00Z", "2024-03-01T23:00:00Z", "0000-01-01", "9999-12-31T23:59:59-12:00", "2024-02-30"],
];
const OTHERS = [
  null,
  true,
  false,
  "",
  "abc",
  "true",
  "00042",
  "\u00e9",
  "e\u0301",
  "😀",
  "a\0b",
  "\\x00ff",
  "NaN",
  [],
  {},
];
const LITERALS: Value[] = [...NUMBERS.map(number), "42", "0.10", "9007199254740993", ...TIMES, ...OTHERS];
const SPELLINGS: Spelling[] = ["UTC", "Pacific/Kiritimati", "Pacific/Pago_Pago"].map((timezone) => ({
  kind: "typed",
  timezone,
}));

function accepts(term: FilterTerm, value: Value): boolean {
  return SPELLINGS.some((spelling) => {
    const observed = { value, spelling, unordered: [] };
    if (term.operator === "in") return term.values.some((literal) => equals(literal, observed) === true);
    const side = term.operator === ">=" ? 1 : -1;
    return holdAgainst(term.value, observed, (gap) => gap.compare(number(0)) * side >= 0) === true;
  });
}

describe.for(systems)("$name", (system) => {
  const it = test.skipIf(system.skip);
  const { single, local, instant, bytes, zone, hex } = TYPES[system.name];
  const things = async () => {
    const database = await system.create();
    await database.exec(`${system.name === "mysql" ? "SET time_zone = '+00:00';" : ""}
      CREATE TABLE t (id integer PRIMARY KEY, big bigint, price decimal(12, 2), single ${single}, wide double precision,
        word varchar(40), flag boolean, day date, local_at ${local}, at ${instant}, bytes ${bytes});
      INSERT INTO t VALUES
        (1, 42, 42.00, 0.1, 0.1, '42', true, '2024-03-01', '2024-03-01 12:00:00', '2024-03-01 12:00:00${zone}', ${hex}),
        (2, 9007199254740993, 0.10, 42, 1e30, '\u00e9', false, '2024-06-01', '2024-06-01 12:00:00.000001',
          '2024-06-01 12:00:00.000001${zone}', NULL),
        (3, 9007199254740992, -1.5, -1.5, 1, 'TRUE', NULL, NULL, NULL, NULL, NULL),
        (4, -1, 1, NULL, NULL, 'e\u0301', NULL, NULL, NULL, NULL, NULL),
        (5, NULL, NULL, NULL, NULL, '2024-03-02 01:00+13', NULL, NULL, NULL, NULL, NULL),
        (6, 0, NULL, NULL, NULL, '', NULL, NULL, NULL, NULL, NULL)`);
    return open(database.source);
  };

  it("never loses a row that a matcher accepts, and raises no error, for any literal against any type", async () => {
    const reader = await things();
    const rows = await rowsOf(reader, "t");
    const lost: string[] = [];
    for (const [index, field] of (await reader.scan("t")).fields.entries()) {
      for (const value of LITERALS) {
        const terms: FilterTerm[] = [
          among(field, value),
          { field, operator: ">=", value },
          { field, operator: "<=", value },
        ];
        for (const term of terms) {
          const wanted = rows.filter((row) => accepts(term, row[index] ?? null)).map(([id = null]) => textOf(id));
          const found = await selected(reader, "t", [term]);
          if (wanted.some((id) => !found.includes(id))) lost.push(`${field} ${term.operator} ${stringifyJson(value)}`);
        }
      }
    }
    expect(lost).toEqual([]);
  });

  it("finds each row again by any of its values, and no other", async () => {
    const reader = await things();
    const { fields } = await reader.scan("t");
    const [row = []] = await rowsOf(reader, "t");
    for (const [index, field] of fields.entries()) {
      expect(await selected(reader, "t", [among(field, row[index] ?? null)]), field).toEqual(["1"]);
    }
  });

  it("narrows by numbers, text, null and ranges", async () => {
    const reader = await things();
    expect(await selected(reader, "t", [among("big", number("9007199254740993"))])).toEqual(["2"]);
    expect(await selected(reader, "t", [among("big", "42", null)])).toEqual(["1", "5"]);
    expect(await selected(reader, "t", [among("word", "\u00e9")])).toEqual(["2", "4"]);
    expect(await selected(reader, "t", [among("word", true)])).toEqual(["3"]);
    expect(await selected(reader, "t", [{ field: "price", operator: ">=", value: number(1) }])).toEqual(["1", "4"]);
  });

  it("takes any of the lists, and all terms of a list", async () => {
    const reader = await things();
    const both = [among("id", number(1), number(2)), among("flag", false)];
    expect(await selected(reader, "t", both, [among("id", number(6))])).toEqual(["2", "6"]);
  });

  it("selects nothing for a value that the column cannot hold", async () => {
    const reader = await things();
    for (const field of ["id", "price", "wide", "flag", "day", "at", "bytes"]) {
      expect(await selected(reader, "t", [among(field, "abc")]), field).toEqual([]);
    }
    expect(await selected(reader, "t", [among("id", number(1.5), number("1e30"))])).toEqual([]);
    expect(await selected(reader, "t", [among("id")])).toEqual([]);
  });

  it("leaves out a term on a field that it does not know, and keeps the others", async () => {
    const reader = await things();
    expect(await selected(reader, "t", [among("a.b", "x"), among("id", number(2))])).toEqual(["2"]);
    expect(await selected(reader, "t", [among("a.b", "x")], [among("id", number(2))])).toHaveLength(6);
  });

  it("reads 500 rows again by a composite key", async () => {
    const database = await system.create();
    await database.exec(`${THOUSAND} CREATE TABLE k (a integer, b varchar(9), c ${bytes}, PRIMARY KEY (a, b, c));
      INSERT INTO k SELECT i, i, ${hex} FROM n`);
    const reader = await open(database.source);
    const keys = (await rowsOf(reader, "k")).filter((_, index) => index % 2 === 0);
    const filter = keys.map((key) => ["a", "b", "c"].map((field, index) => among(field, key[index] ?? null)));
    expect(await selected(reader, "k", ...filter)).toEqual(keys.map(([a]) => String(a)).sort());
  });
});
