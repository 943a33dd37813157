import { describe, expect, test } from "vitest";
import { postgres } from "../support/systems.ts";
import { journaled, SHOP, tag } from "./shop.ts";

const SCHEMA = `${SHOP}
  CREATE TABLE events (id int) PARTITION BY RANGE (id); CREATE TABLE events_1 PARTITION OF events FOR VALUES FROM (0) TO (10);`;
const SOLVE = "UPDATE tickets SET status = 'solved' WHERE id = 1";
const STRAY = "UPDATE accounts SET balance = 0";
const CONTRACT = {
  done: [{ name: "solved", record: "shop.tickets", where: { id: 1 }, change: "updated", expect: { status: "solved" } }],
  never: [{ name: "a refund", record: "shop.refunds", change: "created" }],
};
const NOTHING =
  "CREATE OR REPLACE FUNCTION donewhen_journal.record_write() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NULL; END'";

async function solvedRun() {
  const shop = await journaled(SCHEMA);
  const run = await shop.seal(CONTRACT);
  await run.write(SOLVE);
  const doubt = async () => {
    const { verdict, finding, unknowns } = await run.check();
    expect({ verdict, finding }).toEqual({ verdict: "unknown", finding: null });
    return unknowns[0].reason;
  };
  return { shop, run, doubt };
}

describe.skipIf(postgres.skip)("a run that would be done is unknown", () => {
  test.for([
    ["a disabled trigger", "ALTER TABLE accounts DISABLE TRIGGER USER", "public.accounts is new, or its trigger"],
    [
      "a trigger that was disabled for a while",
      "ALTER TABLE accounts DISABLE TRIGGER USER; MEND",
      "public.accounts was made or altered",
    ],
    ["a trigger that no longer fires always", "ALTER TABLE accounts ENABLE TRIGGER USER", "not whole"],
    ["a replaced function", NOTHING, "functions"],
    ["a function that was replaced for a while", `${NOTHING}; MEND`, "the journal itself"],
    ["a truncation", "TRUNCATE accounts", "accounts was truncated"],
    ["a partition's truncation", "TRUNCATE events_1", "events was truncated"],
    ["a new table", "CREATE TABLE notes (id int)", "public.notes is new"],
    ["a new partition", "CREATE TABLE events_2 PARTITION OF events DEFAULT", "public.events_2 was made"],
    ["a dropped table", "DROP TABLE accounts", "dropped"],
    [
      "a partition that was detached for a while",
      "ALTER TABLE events DETACH PARTITION events_1; ALTER TABLE events ATTACH PARTITION events_1 DEFAULT",
      "events_1",
    ],
    [
      "a rewrite",
      "ALTER TABLE accounts ALTER balance TYPE numeric(12, 2) USING 0",
      "public.accounts was made or altered",
    ],
    ["a new column", "ALTER TABLE accounts ADD vip boolean", "public.accounts was made or altered"],
    ["a new index", "CREATE INDEX ON accounts (balance)", "does not say by whom"],
    ["pruning", "SELECT donewhen_journal.prune('0 seconds')", "pruned past the seal"],
    ["entries deleted by hand", "DELETE FROM donewhen_journal.entries", "pruned past the seal"],
    ["an emptied journal", "TRUNCATE donewhen_journal.entries", "pruned past the seal"],
    ["a journal that was removed and installed again", "DROP SCHEMA donewhen_journal CASCADE; MEND", "since the seal"],
  ])("after %s", async ([, sql, reason]) => {
    const { shop, doubt } = await solvedRun();
    await shop.owner.exec(sql.replace("MEND", ""));
    if (sql.includes("MEND")) await shop.install();
    expect(await doubt()).toContain(reason);

    await shop.install();
    await shop.job.exec("UPDATE tickets SET status = 'open'");
    const next = await shop.seal(CONTRACT);
    await next.write(SOLVE);
    expect((await next.check()).verdict).toBe("done");
  });

  test.for([
    ["no run id", "SELECT 1", "with no run id"],
    ["a malformed run id", tag("undefined"), 'the run id "undefined"'],
    ["a run id that was set outside its transaction", `${tag("run-0123456789ab")}; COMMIT`, "with no run id"],
  ])("after a write with %s, which leaves an incident standing", async ([, first, reason]) => {
    const { shop, run, doubt } = await solvedRun();
    await shop.agent.exec(`${first}; ${STRAY}`);
    expect(await doubt()).toContain(reason);
    await run.write("INSERT INTO refunds DEFAULT VALUES");
    expect((await run.check()).incidents).toHaveLength(1);
  });

  test("after another role wrote in the run's name", async () => {
    const { shop, run, doubt } = await solvedRun();
    await shop.job.exec(`${tag(run.id)}; ${STRAY}`);
    expect(await doubt()).toContain("in this run's name");
  });

  test("while a transaction that may be the run's is open, and no longer", async () => {
    const { shop, run, doubt } = await solvedRun();
    await shop.agent.exec(`BEGIN; ${tag(run.id)}; ${STRAY}`);
    expect(await doubt()).toContain("of this run has written and is still open");
    await shop.agent.exec(`ROLLBACK; BEGIN; ${STRAY}`);
    expect(await doubt()).toContain("that names no run");
    await shop.agent.exec(`ROLLBACK; BEGIN; ${tag("run-0123456789ab")}; ${STRAY}`);
    await shop.job.exec("BEGIN; CREATE TEMPORARY TABLE scratch (id int); DELETE FROM tickets WHERE id = 2");
    expect((await run.check()).verdict).toBe("done");
  });

  test("after many rows were written under a statement_timeout while the journal was locked", async () => {
    const { shop, doubt } = await solvedRun();
    await shop.owner.exec("BEGIN; LOCK donewhen_journal.entries");
    await shop.job.exec("SET statement_timeout = '10s'; INSERT INTO tickets (id) SELECT generate_series(100, 199)");
    await shop.owner.exec("ROLLBACK");
    await shop.job.exec("DELETE FROM tickets WHERE id = 100");
    const kept = await shop.owner.rows("SELECT count(*) FROM donewhen_journal.entries WHERE before LIKE '(100,%'");
    expect(kept.flat().map(Number)).toEqual([1]);
    expect(await doubt()).toContain("could not be journaled");
  });

  test.for([
    [
      "refuses the entry",
      "ALTER TABLE donewhen_journal.entries ADD CONSTRAINT no CHECK (false) NOT VALID",
      "ALTER TABLE donewhen_journal.entries DROP CONSTRAINT no",
    ],
    ["is not there", "ALTER SCHEMA donewhen_journal RENAME TO away", "ALTER SCHEMA away RENAME TO donewhen_journal"],
    ["is locked", "BEGIN; LOCK donewhen_journal.entries", "ROLLBACK"],
  ])("after a write that went ahead while the journal %s", async ([, harm, heal]) => {
    const { shop, run, doubt } = await solvedRun();
    await shop.owner.exec(harm);
    await run.write(`${STRAY} WHERE id = 1`);
    await shop.owner.exec(heal);
    expect(await shop.job.rows("SELECT min(balance) FROM accounts")).toEqual([["0.00"]]);
    expect(await doubt()).toMatch(/could not be journaled|the journal itself/);
  });
});
