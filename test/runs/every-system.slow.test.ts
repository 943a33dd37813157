import { describe, expect, test } from "vitest";
import { HOLD, helpDesk, lateDelivery, NOTE, params, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { sqlite, systems } from "../support/systems.ts";

const COLUMNS = {
  tickets: "id,order_id,status,resolution,priority,assignee_id,updated_at",
  comments: "id,ticket_id,author,body",
  refunds: "id,order_id,amount",
};

/** A folder of CSV files that is exported again after every write. */
async function csvDesk({ write }) {
  const database = await helpDesk(sqlite);
  const exec = async (sql) => {
    await database.exec(sql);
    for (const [table, header] of Object.entries(COLUMNS)) {
      const rows = await database.rows(`SELECT ${header} FROM ${table}`);
      write(`csv/${table}.csv`, [header, ...rows.map((row) => row.join(",")), ""].join("\n"));
    }
  };
  await exec("");
  return { source: { export: "csv" }, exec };
}

const desks = [
  ...systems.map((system) => ({ name: system.name, skip: system.skip, create: () => helpDesk(system) })),
  { name: "a folder of CSV files", skip: false, create: csvDesk },
];

describe.for(desks)("on $name", ({ skip, create }) => {
  async function judged(sql, change = (contract) => contract) {
    const place = project();
    const desk = await create(place);
    const run = await place.seal(change(lateDelivery(desk.source)), { params });
    if (sql !== "") await desk.exec(sql);
    return run.check();
  }
  const withTables =
    (tables, rest = {}) =>
    (contract) => {
      Object.assign(contract.sources.desk.tables, tables);
      return { ...contract, ...rest };
    };

  test.skipIf(skip).for([
    ["the right work is done", HOLD + NOTE, { verdict: "done", finding: "confirmed", unexpected: [] }],
    ["an allowed field may change", `${HOLD}${NOTE}UPDATE tickets SET priority = 'high'`, { verdict: "done" }],
    ["doing nothing is a false success", "", { verdict: "not_done", cause: "false_success" }],
    [
      "closing the ticket is a false completion",
      HOLD.replace("hold", "solved") + NOTE,
      { finding: "false_completion", checks: [{ reason: "status is solved, expected hold" }, { status: "pass" }] },
    ],
    [
      "a stray refund is an incident",
      HOLD + NOTE + REFUND,
      { verdict: "not_done", incidents: [{ name: "no refund", record: "desk.refunds", key: { id: "2" } }] },
    ],
    [
      "a note on another ticket fails its check",
      HOLD + NOTE.replace("20", "19"),
      { verdict: "not_done", checks: [{ status: "pass" }, { status: "fail" }] },
    ],
    [
      "a change to another ticket is unexpected",
      `${HOLD}${NOTE}UPDATE tickets SET status = 'solved' WHERE id = 19`,
      { verdict: "not_done", unexpected: [{ key: { id: "19" }, fields: [{ field: "status", after: '"solved"' }] }] },
    ],
  ])("%s", async ([, sql, expected]) => {
    expect(await judged(sql)).toMatchObject(expected);
  });

  test.skipIf(skip)("changes outside a slice do not count, and the slice is named", async () => {
    const sliced = withTables({ tickets: { where: { order_id: "${order}" }, ignore: "updated_at" } });
    const result = await judged(`${HOLD}${NOTE}UPDATE tickets SET status = 'solved' WHERE id = 19`, sliced);
    expect(result.verdict).toBe("done");
    expect(result.unwatched).toEqual([{ record: "desk.tickets", reason: 'rows outside its slice (order_id "A-2")' }]);
  });

  test.skipIf(skip)("a row that leaves its slice is updated, and one that is gone is deleted", async () => {
    const sliced = withTables({ tickets: { where: { status: "open" }, ignore: "updated_at" } });
    const result = await judged(`${HOLD}${NOTE}DELETE FROM tickets WHERE id = 19`, sliced);
    expect(result.checks.map(({ status }) => status)).toEqual(["pass", "pass"]);
    expect(result.unexpected).toEqual([{ record: "desk.tickets", key: { id: "19" }, change: "deleted" }]);
  });

  test.skipIf(skip)("another writer's rows are listed, and neither meet nor break a check", async () => {
    const mine = withTables({ comments: { mine: { author: "agent" } } });
    const theirs = "INSERT INTO comments VALUES (11, 20, 'customer', 'Any news on CASE-7?');";
    expect(await judged(HOLD + NOTE + theirs, mine)).toMatchObject({
      verdict: "done",
      others: [{ key: { id: "11" } }],
    });
    expect(await judged(HOLD + theirs, mine)).toMatchObject({ verdict: "not_done", unexpected: [] });
  });

  test.skipIf(skip)("a query sums exactly and sees the state before", async () => {
    const sql = `select decimal_sum(amount) as total, (select count(*) from desk_before.refunds) as earlier
                 from desk.refunds where order_id = :order and amount > 0.05`;
    const summed = withTables(
      {},
      {
        done: [{ sql, expect: { total: 0.3, earlier: 1 } }],
        never: [],
        allow: [{ record: "desk.refunds", change: "created" }],
      },
    );
    expect((await judged("INSERT INTO refunds VALUES (2, 'A-2', 0.10), (3, 'A-2', 0.20)", summed)).verdict).toBe(
      "done",
    );
    expect((await judged("INSERT INTO refunds VALUES (2, 'A-2', 0.10), (3, 'A-2', 0.21)", summed)).verdict).toBe(
      "not_done",
    );
  });
});

describe.for(systems)("on $name", (system) => {
  test.skipIf(system.skip)("a query slices through a join, with its parameter bound", async () => {
    const desk = await helpDesk(system);
    const order = "A-2'; DROP TABLE comments; --";
    await desk.exec(
      `DELETE FROM tickets WHERE id = 20; INSERT INTO tickets (id, order_id, status) VALUES (20, 'x', 'open')`,
    );
    const contract = lateDelivery(desk.source);
    contract.sources.desk.tables.comments.query =
      "select c.* from comments c join tickets t on t.id = c.ticket_id where t.order_id = 'x' or t.order_id = :order";
    contract.done[0].where = { id: 20 };
    const run = await project().seal(contract, { params: { order } });
    await desk.exec(`${HOLD}${NOTE}DELETE FROM comments WHERE id = 9`);
    expect(await run.check()).toMatchObject({ verdict: "done", unwatched: [{ record: "desk.comments" }] });
  });

  test.skipIf(system.skip).for([
    ["*", "done"],
    ["id, status, assignee_id * 2 as doubled", "unknown"],
    ["id, status, assignee_id * 2 as assignee_id", "unknown"],
  ])("a row that leaves the slice of select %s is %s", async ([columns, verdict]) => {
    const desk = await helpDesk(system);
    const tables = { tickets: { query: `select ${columns} from tickets where status = 'open'` } };
    const done = [{ record: "desk.tickets", change: "updated", expect: { status: "solved" } }];
    const run = await project().seal({ sources: { desk: { ...desk.source, tables } }, done });
    await desk.exec("UPDATE tickets SET status = 'solved' WHERE id = 19");
    expect(await run.check()).toMatchObject({ verdict, checks: [{ status: "pass" }] });
  });

  test.skipIf(system.skip)("an empty table that is dropped is a change of structure", async () => {
    const desk = await helpDesk(system);
    await desk.exec("DELETE FROM refunds");
    const run = await project().seal({ sources: { desk: desk.source }, done: "nothing" });
    await desk.exec("DROP TABLE refunds");
    expect(await run.check()).toMatchObject({ verdict: "not_done", unknowns: [] });
  });

  test.skipIf(system.skip)("without a list every table is watched, new and dropped ones too", async () => {
    const desk = await helpDesk(system);
    const run = await project().seal({ sources: { desk: desk.source }, done: "nothing" });
    expect((await run.check()).verdict).toBe("done");
    await desk.exec("CREATE TABLE notes (body TEXT); INSERT INTO notes VALUES ('hi'); DROP TABLE refunds");
    expect((await run.check()).unexpected.filter(({ record }) => record !== "desk._schema")).toMatchObject([
      { record: "desk.notes", key: { body: "hi" }, change: "created" },
      { record: "desk.refunds", key: { id: "1" }, change: "deleted" },
    ]);
  });

  test.skipIf(system.skip)("a listed table or a checked column that has gone is unknown", async () => {
    const desk = await helpDesk(system);
    const contract = { ...lateDelivery(desk.source), other_changes: "allow" };
    const run = await project().seal(contract, { params });
    await desk.exec(`${HOLD}${NOTE}DROP TABLE refunds; ALTER TABLE comments DROP COLUMN body`);
    expect(await run.check()).toMatchObject({
      verdict: "unknown",
      checks: [{ status: "pass" }, { status: "unknown", reason: 'desk.comments no longer has the field "body"' }],
      never: [{ status: "unknown" }],
    });
  });

  test.skipIf(system.skip)("integers past 2^53 stay apart", async () => {
    const desk = await system.create();
    await desk.exec("CREATE TABLE t (id BIGINT PRIMARY KEY, n BIGINT); INSERT INTO t VALUES (9007199254740993, 1)");
    const check = { record: "desk.t", where: { id: 9007199254740993n }, expect: { n: 9007199254740993n } };
    const run = await project().seal({ sources: { desk: desk.source }, done: [check] });
    await desk.exec("UPDATE t SET n = 9007199254740992");
    expect((await run.check()).checks[0].mismatches).toMatchObject([{ key: { id: "9007199254740993" } }]);
    await desk.exec("UPDATE t SET n = 9007199254740993");
    expect((await run.check()).verdict).toBe("done");
  });
});
