import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { ContractProblem, compileContract, fromJavaScript } from "../../src/core/contract/index.ts";
import { FUNCTIONS } from "../../src/core/expression/functions.ts";
import { judge } from "../../src/core/judge/index.ts";
import { unread } from "../../src/core/values/index.ts";

const SEEDED = { seed: 18, numRuns: 200 };
const NOW = "2026-03-12T10:00:00Z";
const SHEET = { kind: "cell" };

/** One rule on one created row, each of whose fields has this spelling. */
function judged(require: string, row = {}, spelling?, extra = {}) {
  const rules = [{ each: "db.t", require }];
  const document = { donewhen: 1, sources: { db: { export: "db.json" } }, other_changes: "allow", rules };
  const after = fromJavaScript({ id: 1, ...row }, []);
  const spellings = spelling ? Object.keys(row).map((field) => [field, spelling]) : [];
  const table = { source: "db", table: "t", key: ["id"], fields: Object.keys(after), naming: "none", derived: false };
  const rest = { spellings: { before: spellings, after: spellings }, absentPaths: [], omitted: 0, truncated: false };
  const tables = [{ ...table, ...rest, rows: [{ before: null, after }] }];
  const evidence = { run: "r1", params: {}, tables, queries: [], unreadable: [], claim: null, earlierIncidents: [] };
  return judge(compileContract(fromJavaScript(document, [])), { ...evidence, now: NOW, ...extra }).checks[1];
}
const truth = (...args: Parameters<typeof judged>) =>
  ({ pass: true, fail: false })[judged(...args).status] ?? "unknown";

const ROW = {
  n: 4.99,
  text: "4.990",
  word: "open",
  flag: 1,
  none: null,
  at: "2026-03-11 12:00:00",
  json: '{"tags":["vip"],"lines":[{"price":1.1},{"price":2.2}]}',
  cut: '{"tags":["vi',
  lost: unread("it was too large"),
};

test.for([
  ["0.1 + 0.2 == 0.3 && 5 / 2 == 2.5 && 100 / 3 * 3 == 100 && 7 % 4 == 3 && -row.n < 0", true],
  ["9007199254740993 - 9007199254740992 == 1 && 0.10000000000000000001 > 0.1 && 0x10 == 16u && 1e3 == 1000", true],
  ["round(2 / 3, 2) == 0.67 && int(-2.7) == -2 && abs(-1) == 1 && max([1, row.n]) == 4.99 && min(2, 1) == 1", true],
  ["row.n == row.text && row.text + 1 == 5.99 && row.text < 10 && row.n == '4.99'", true],
  ["row.flag && row.flag == true && row.flag == 1", true],
  ["row.none == null && row.missing == null && row.json.a.b == null && !has(row.none) && has(row.json.tags)", true],
  ["row.none != 0 && row.none != '' && row.none != false && row.word != null && old == null && !has(old.n)", true],
  ["'vip' in row.json.tags && sum(row.json.lines.map(l, l.price)) == 3.3 && row.json.lines[1]['price'] == 2.2", true],
  [
    "row.json.tags == ['vip'] && row.json.lines[0] == {'price': 1.10} && 'tags' in row.json && size(row.json) == 2",
    true,
  ],
  ["row.json.tags.contains('vi')", false],
  [
    "now - row.at < duration('24h') && now - timestamp(row.at) == duration('21h60m') && row.at + duration('1d') > now",
    true,
  ],
  ["row.at == '2026-03-11T13:00:00+01:00' && row.at < '2026-03-12' && timestamp(0) < row.at", true],
  ["now.getHours('America/Chicago') == 5 && now.getDayOfWeek() == 4 && (now - row.at).getHours() == 22", true],
  ["row.word.matches('^o.+n$') && row.word.startsWith('op') && row.word + '!' == 'open!' && size('😀') == 1", true],
  ["row.word < 'p' && row.word.upperAscii().substring(1, 3) == 'PE' && 'a,b'.split(',').join('-') == 'a-b'", true],
  ["cel.bind(x, [1, 2, 2], x.exists_one(i, i == 1) && x.distinct() == [1, 2] && [x, x].flatten().size() == 6)", true],
  ["[1, 2, 3].map(i, i > 1, i * 2) == [4, 6] && {'a': 1}[row.flag ? 'a' : 'b'] == 1 && run.id == 'r1'", true],
  ["row.n != 'n/a'", "unknown"],
  ["5 != '5'", "unknown"],
  ["row.word != 5", "unknown"],
  ["row.word != true", "unknown"],
  ["!(row.n in ['n/a', 1])", "unknown"],
  ["row.n in ['n/a', 4.99]", true],
  ["[row.n] != ['n/a']", "unknown"],
  ["{'a': row.n} != {'a': 'n/a'}", "unknown"],
  ["row.json.tags != 'vip'", "unknown"],
  ["!(row.none > 5)", "unknown"],
  ["row.text < 'n/a'", "unknown"],
  ["row.word", "unknown"],
  ["old.n == null", "unknown"],
  [`1.${"0".repeat(90)}1 == 1`, "unknown"],
  ["row.n / 0 != 1", "unknown"],
  ["row.json.tags[1] != 'x'", "unknown"],
  ["row.cut.tags == null", "unknown"],
  ["size(row.cut) > 0", "unknown"],
  ["row.lost != null", "unknown"],
  ["sum([1, row.none]) == 1", "unknown"],
  ["!mentions(said, 5)", "unknown"],
  ["row.lost == 1 || true", true],
  ["row.lost == 1 && false", false],
  ["[1, row.lost].filter(i, i > 0).all(i, i > 5)", false],
  ["size([1, row.lost].filter(i, i > 0)) == 1", "unknown"],
] as const)("%s is %s", ([expression, expected]) => {
  expect(truth(expression, ROW)).toBe(expected);
});

test.for([
  ["row.a == 4.99 && row.a + row.b == 1204.99", { a: "4,99 €", b: "1.200,00" }, { decimal: "," }, true],
  ["row.a > 2", { a: "1,200" }, {}, "unknown"],
  ["row.a > 1", { a: "1,200" }, {}, true],
  ["row.a != 'n/a'", { a: "4.99" }, {}, "unknown"],
  ["row.a != 'A-1' && row.b != ''", { a: "1042", b: "4.99" }, {}, true],
  ["row.a + row.b == 10", { a: "$5", b: "€5" }, {}, "unknown"],
  ["row.a == row.b", { a: "00042", b: "42" }, {}, false],
  ["row.a == row.b", { a: "1.10", b: "1.1" }, { isText: true }, false],
  ["row.a == null && row.a == '' && row.b && row.b != false", { a: "", b: "yes" }, {}, true],
  ["row.a == row.b", { a: "15 Jan 2026", b: "2026-01-15" }, {}, true],
  ["row.a < '2026-02-15'", { a: "02/03/2026" }, {}, "unknown"],
  ["now - row.a < duration('24h')", { a: "2026-03-11 12:00" }, {}, "unknown"],
  ["now - row.a < duration('48h')", { a: "2026-03-11 12:00" }, {}, true],
  ["now - row.a < duration('24h')", { a: "2026-03-11 12:00" }, { timezone: "Asia/Tokyo" }, false],
  ["row.b - row.a == duration('1h')", { a: "2026-03-11 12:00", b: "2026-03-11 13:00" }, {}, true],
] as const)("in a sheet, %s on %j under %j is %s", ([expression, row, spelling, expected]) => {
  expect(truth(expression, row, { ...SHEET, ...spelling })).toBe(expected);
});

test.for([
  ["I refunded $4.99.", 4.99, true],
  ["Es sind 4,99 €", 4.99, true],
  ["That is 1,200.00 in all", 1200, true],
  ["I refunded $4.99", "4.990", true],
  ["I refunded $14.99, or 4.995", 4.99, false],
  ["On 2026-03-12, for INV-12", 12, false],
  ["Order A-12.", "A-12", true],
  ["Orders A-123, BA-12 and A-12-B", "A-12", false],
  ["Dear Anna", "Ann", false],
  ["Sent to jo.ann@example.com", "ann@example.com", false],
  ["Anything", "", "unknown"],
  ["Anything null", null, "unknown"],
] as const)("%j mentions %j: %s", ([said, value, expected]) => {
  expect(truth("mentions(said, row.value)", { value }, undefined, { words: { said } })).toBe(expected);
});

describe("cost", () => {
  test("nested loops stop at a count of steps, which no || absorbs", () => {
    const row = { l: Array.from({ length: 300 }, (_, index) => index) };
    const result = judged("row.l.all(a, row.l.all(b, row.l.all(c, true))) || true", row);
    expect(result).toMatchObject({ status: "unknown", reason: expect.stringContaining("too many steps") });
  });

  test.for([
    ["row.n", "*"],
    ["string(row.word)", "+"],
    ["[1, 2, 3, 4]", "+"],
  ])("%s cannot be doubled by %s without end", ([start, op]) => {
    const steps = Array.from({ length: 23 }, (_, index) => `cel.bind(x, ${index ? `x ${op} x` : start}, `);
    expect(truth(`${steps.join("")}x != null${")".repeat(23)}`, ROW)).toBe("unknown");
  });

  test("a pattern that would backtrack is answered", () => {
    expect(truth("row.a.matches('^(a+)+$')", { a: `${"a".repeat(5000)}!` })).toBe(false);
  });
});

describe("properties", () => {
  const thousandths = fc.bigInt({ min: -(10n ** 25n), max: 10n ** 25n });
  const spell = (count: bigint, places = 3) => `(${count}e-${places})`;

  test("arithmetic agrees with whole numbers", () => {
    const property = fc.property(thousandths, thousandths, (a, b) => {
      const x = spell(a);
      const y = spell(b);
      const sums = `${x} + ${y} == ${spell(a + b)} && sum([${x}, -${y}]) == ${spell(a - b)}`;
      expect(truth(`${sums} && ${x} * ${y} == ${spell(a * b, 6)}`)).toBe(true);
      expect(truth(`${x} < ${y}`)).toBe(a < b);
      expect(truth(`${x} / ${y} * ${y} == ${x}`)).toBe(b === 0n ? "unknown" : true);
    });
    fc.assert(property, SEEDED);
  });

  test("values of two kinds are neither equal nor unequal, at any depth, and null equals only null", () => {
    const kinds = [
      fc.integer({ min: 2 }),
      fc.stringMatching(/^x[a-z]{0,5}$/),
      fc.boolean(),
      fc.array(fc.integer(), { maxLength: 2 }),
      fc.record({ k: fc.integer() }, { noNullPrototype: true }),
    ];
    const two = fc.shuffledSubarray(kinds, { minLength: 2, maxLength: 2 }).chain((pair) => fc.tuple(...pair));
    const form = fc.constantFrom("A == B", "A != B", "A in [B]", "[A] != [B]", "{'k': [A]} != {'k': [B]}");
    const property = fc.property(two, form, fc.boolean(), ([a, b], written, isCell) => {
      const expression = written.replace("A", "row.a").replace("B", isCell ? "row.b" : JSON.stringify(b));
      expect(truth(expression, { a, b })).toBe("unknown");
      expect(truth("row.a != null && row.a == row.a", { a })).toBe(true);
    });
    fc.assert(property, SEEDED);
  });

  test("any expression is refused or judged, and never throws", () => {
    const atoms = [...Object.keys(ROW).map((field) => `row.${field}`), "row", "old", "now", "said", "null", "true"];
    const values = [
      "0",
      "-1",
      "2.5",
      "1e70",
      "''",
      "'a'",
      "'2026-03-12'",
      "duration('1h')",
      "[]",
      "{}",
      "row.json.lines",
    ];
    const forms = [
      ...["+", "-", "*", "/", "%", "==", "<", "in", "&&"].map((op) => `(A) ${op} (B)`),
      ...["(A)[B]", "(A).k", "[A, B]", "{A: B}", "-(A)", "(A).map(i, B)", "(A).all(i, i == (B))", "has((A).k)"],
      ...[...FUNCTIONS].map(([name, { takes }]) => (takes[1] === 1 ? `${name}(A)` : `${name}(A, B)`)),
    ];
    const { term } = fc.letrec((tie) => ({
      term: fc.oneof(
        { maxDepth: 3 },
        fc.constantFrom(...atoms, ...values),
        fc
          .tuple(fc.constantFrom(...forms), tie("term"), tie("term"))
          .map(([form, a, b]) => form.replace(/\b[AB]\b/g, (name) => (name === "A" ? a : b))),
      ),
    }));
    const property = fc.property(term, fc.constantFrom(undefined, SHEET), (text, spelling) => {
      try {
        expect([true, false, "unknown"]).toContain(truth(`(${text}) == null`, ROW, spelling));
      } catch (error) {
        expect(error).toBeInstanceOf(ContractProblem);
      }
    });
    fc.assert(property, { ...SEEDED, numRuns: 1000 });
  });

  test("logic is decided exactly where Kleene's is", () => {
    // With false 0, unknown 1/2 and true 1, "and" is the least and "or" the greatest.
    const leaf = fc.constantFrom(["false", 0], ["row.lost", 0.5], ["1 / row.zero > 0", 0.5], ["true", 1]);
    const { formula } = fc.letrec((tie) => ({
      formula: fc.oneof(
        { maxDepth: 4 },
        leaf,
        tie("formula").map(([text, value]) => [`!(${text})`, 1 - value]),
        fc.tuple(tie("formula"), tie("formula"), fc.integer({ min: 0, max: 3 })).map(([[a, x], [b, y], form]) => {
          const texts = [`(${a}) && (${b})`, `(${a}) || (${b})`, `[${a}, ${b}].all(i, i)`, `[${a}, ${b}].exists(i, i)`];
          return [texts[form], form % 2 === 0 ? Math.min(x, y) : Math.max(x, y)];
        }),
      ),
    }));
    const property = fc.property(formula, ([text, value]) => {
      expect(truth(text, { ...ROW, zero: 0 })).toBe([false, "unknown", true][value * 2]);
    });
    fc.assert(property, SEEDED);
  });
});
