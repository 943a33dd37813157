import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { systems } from "../support/systems.ts";

const FILES = { "db/t.csv": "id,status,order_id\n1,open,A\n", "db/e.csv": "id,state,order_id\n1,open,A\n" };

/** The rule starts on line 5, and its keys in column 5. */
async function refusal(...lines: string[]) {
  const contract = `params: { limit: number }\nsources: { db: { export: db } }\nrules:\n  - ${lines.join("\n    ")}\n`;
  const error = await project(FILES)
    .seal(contract, { params: { limit: 1 } })
    .catch((thrown) => thrown);
  return String(error.message).replace(/^.*c\.done\.yaml:/, "");
}

const LIST = 'with: { es: { record: db.e, change: created, where: { order_id: "${row.order_id}" } } }';

test.for([
  ['row.status = "open"', '7:25: "=" cannot stand here. To compare, write == or !=.'],
  ["! has(row.id)", "7:5: YAML drops a ! at the start of a value."],
  ["!has(row.id)", "Put the expression in 'single quotes'"],
  ["row.id > 0 ? true : false", "Put the expression in 'single quotes'"],
  ['"a" in [row.id]', "Put the expression in 'single quotes'"],
  ["true and false", '7:19: "and" cannot stand here. Write && for and.'],
  ["size(es", "7:20: the expression ends too soon."],
  ['row.stauts == "open"', '7:18: db.t has no field "stauts". Did you mean "status"?'],
  ['es.all(e, e.stat == "open")', '7:26: db.e has no field "stat". Did you mean "state"?'],
  ["es.filter(e, true).map(e, e)[0].stat == 1", '7:46: db.e has no field "stat".'],
  ["rwo.id == 1", '7:14: there is no name "rwo". Did you mean "row"?'],
  ["new.id == 1", 'Did you mean "row"?'],
  ["now() > row.id", "7:14: now is no function. Write now, without the brackets."],
  ["row.id < limit", '7:23: there is no name "limit". Write params.limit.'],
  ["row.id < params.limt", '7:30: params has no "limt". Did you mean "limit"?'],
  ['row.id != "${limit}"', "7:24: an expression takes no ${…}."],
  ["mention(said, 1)", '7:14: there is no function "mention". Did you mean "mentions"?'],
  ["mentions(said)", "7:14: mentions takes 2 values"],
  ["row.id + 1", "7:14: this is a sum, where true or false is needed."],
  ["es.filter(e, true)", "7:14: this is a list, where true or false is needed."],
  ['es.state == "open"', '7:17: this is a list, which has no field "state".'],
  ["sum(es) > 0", "7:14: sum takes numbers, and these are rows."],
  ["es.all(row, true)", '7:14: the name "row" is taken.'],
  ['row.status.matches("(?=a)")', '7:33: "(?=a)" is not valid'],
  ['now - duration("1 week") < now', '7:29: "1 week" is not a duration'],
  [`${"(".repeat(60)}true${")".repeat(60)}`, "this is too large"],
  ['>\n      row.id > 0 &&\n      row.stauts == "x"', '9:11: db.t has no field "stauts".'],
  ['"row.status == \\"a\\" && rwo"', '7:38: there is no name "rwo".'],
])("%s is refused", async ([require, message]) => {
  expect(await refusal("each: db.t", LIST, `require: ${require}`)).toContain(message);
});

test.for([
  [["require: row.id > 0"], "5:14: row is a row of each."],
  [["with: { es: { record: db.e } }", 'require: es.all(e, e.stat == "x")'], '6:26: db.e has no field "stat".'],
  ...["row.order_id", "{ in: [old.id] }", '"{{ row.id }}"', "{ not: params.limit }"].map((value) => [
    ["each: db.t", LIST.replace('"${row.order_id}"', value), "require: 1 > 0"],
    'is plain text here. Write "${',
  ]),
  [
    ['with: { a: { record: db.t }, b: { record: db.e, where: { id: "${a.id}" } } }', "require: 1 > 0"],
    'Write { in: "${a.*.id}" }.',
  ],
  [['with: { a: { record: db.t }, b: { record: db.e, where: { id: "${p.id}" } } }', "require: 1 > 0"], "${LIST.*.id}"],
  [
    ['with: { a: { record: db.t }, b: { record: db.e, where: { id: { in: "${a.*.idd}" } } } }', "require: 1 > 0"],
    'db.t has no field "idd"',
  ],
  [
    ['with: { b: { record: db.e, where: { id: { in: "${a.*.id}" } } }, a: { record: db.t } }', "require: 1 > 0"],
    "Move a up.",
  ],
  [["each: t", "require: 1 > 0"], "5:5: each takes SOURCE.TABLE"],
  [["each: db.tt", "require: 1 > 0"], '5:5: db has no table "tt"'],
  [["each: db.t", "change: created", "require: old.id > 0"], "7:18: a created row has no old."],
  [["with: { now: { record: db.e } }", "require: 1 > 0"], '5:13: the name "now" is taken.'],
  [["each: db.t", LIST.replace("row.order_id", "row.ordr_id"), "require: 1 > 0"], 'Did you mean "order_id"?'],
  [["each: db.t", LIST.replace("row.order_id", "row.status.*.id"), "require: 1 > 0"], "with a *, this is a list."],
])("%j is refused", async ([lines, message]) => {
  expect(await refusal(...lines)).toContain(message);
});

test.for(systems)("on $name, text that a column spells otherwise is warned of", async (system, { skip }) => {
  skip(system.skip);
  const database = await system.create();
  const kind = { sqlite: "TEXT CHECK (kind IN ('refund'))", postgres: "kinds", mysql: "ENUM('refund')" }[system.name];
  if (system.name === "postgres") await database.exec("CREATE TYPE kinds AS ENUM ('refund')");
  await database.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, kind ${kind}, tier VARCHAR(9),
    status VARCHAR(9) CHECK (status IN ('open', 'cancelled'))); INSERT INTO t VALUES (1, NULL, 'gold', 'open')`);
  const rules = [
    { each: "db.t", when: 'row.status == "canceled"', require: 'row.kind in ["refnud"] && row.tier != "silver"' },
    { with: { gold: { record: "db.t", where: { tier: "Gold", status: "cancelled" } } }, require: "size(gold) == 0" },
  ];
  const { warnings } = await project().seal({ sources: { db: database.source }, rules });
  expect(warnings.map((warning) => /Did you mean "(.*)"/.exec(warning)?.[1])).toEqual(["cancelled", "refund", "gold"]);
});

test("a JSON field that no row has is warned of once", async () => {
  const { seal } = project({ "db.json": { t: [{ id: 1, lines: [{ n: 1 }] }] } });
  const rules = [{ each: "db.t", when: "row.linez != []", require: "row.linez.all(line, line.n > 0)" }];
  const { warnings } = await seal({ sources: { db: { export: "db.json" } }, rules });
  expect(warnings).toEqual([expect.stringContaining('Did you mean "lines"?')]);
});
