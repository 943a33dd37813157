import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { stringifyJson } from "../../src/core/values/json.ts";
import { loadContract } from "../../src/io/load-contract.ts";
import { capturePastRun, gatherEvidence, pastRuns } from "../../src/observe/index.ts";
import { among, number, rowsOf } from "../sources/reading.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";
import { journaled, openJournal, tag } from "./shop.ts";

const SEED = 19;
const SCHEMA = `
  CREATE TABLE items (id int PRIMARY KEY, n int, twice int, at timestamptz DEFAULT clock_timestamp()) PARTITION BY HASH (id);
  CREATE TABLE items_0 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 0);
  CREATE TABLE items_1 PARTITION OF items FOR VALUES WITH (MODULUS 2, REMAINDER 1);
  CREATE TABLE tally (n int);
  CREATE FUNCTION again() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN UPDATE items SET twice = n * 2 WHERE id = NEW.id; RETURN NULL; END';
  CREATE TRIGGER "!first" AFTER UPDATE OF n ON items FOR EACH ROW EXECUTE FUNCTION again();
  INSERT INTO items SELECT i, 0, 0 FROM generate_series(0, 39) i`;

function randomFrom(seed: number): (below: number) => number {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1103515245) + 12345) >>> 0;
    return (state >>> 8) % below;
  };
}

describe.skipIf(postgres.skip)("earlier rows", () => {
  test("at each mark are those that a real snapshot showed, under four writers", async () => {
    const shop = await journaled(SCHEMA);
    let isOver = false;
    const writers = [0, 1, 2, 3].map(async (index) => {
      const random = randomFrom(SEED + index);
      const connection = await shop.connect(shop.roles.job);
      // Each has rows of its own besides the shared row 40, which is taken last, so that none deadlock.
      const id = () => random(10) * 4 + index;
      const statements = [
        () => `UPDATE items SET n = ${random(3)} WHERE id = ${id()}`,
        () => `DELETE FROM items WHERE id = ${id()}`,
        () => `INSERT INTO items VALUES (${id()}, 1) ON CONFLICT (id) DO UPDATE SET n = items.n + 1`,
        (to = id()) =>
          `UPDATE items SET id = ${to} WHERE id = ${id()} AND NOT EXISTS (SELECT FROM items WHERE id = ${to})`,
        () => `INSERT INTO tally VALUES (${index}), (${index})`,
        () => `DELETE FROM tally WHERE ctid = (SELECT ctid FROM tally WHERE n = ${index} LIMIT 1)`,
        () => `SAVEPOINT s; DELETE FROM items WHERE id = ${id()}; ROLLBACK TO s`,
      ];
      while (!isOver) {
        await connection.exec("BEGIN");
        for (let left = 1 + random(3); left > 0; left--) await connection.exec(statements[random(statements.length)]());
        await connection.exec("INSERT INTO items VALUES (40, 1) ON CONFLICT (id) DO UPDATE SET n = items.n + 1");
        await connection.exec(random(5) === 0 ? "ROLLBACK" : "COMMIT");
      }
    });
    const stateOf = async (reader) => {
      const scans = [["items"], ["tally"], ["items", { filter: [[among("n", number(1))]] }]] as const;
      const state: string[][] = [];
      for (const [table, slice] of scans)
        state.push((await rowsOf(reader, table, slice)).map((row) => stringifyJson([...row])).sort());
      return state;
    };
    const open = () => openJournal(shop.source.postgres, shop.roles.agent);
    const seals = [];
    for (let count = 0; count < 12; count++) {
      const journal = await open();
      seals.push({ mark: journal.mark, state: await stateOf(journal.now) });
      await journal.close();
    }
    const last = await open();
    isOver = true;
    await Promise.all(writers);
    for (const { mark, state } of seals) expect(await stateOf(last.at(mark))).toEqual(state);
    const low = Array.from({ length: 300 }, (_, index) => number(20 - index));
    const isLow = (text: string) => JSON.parse(text)[0] <= 20;
    const many = await rowsOf(last.at(seals[0].mark), "items", { filter: [[among("id", ...low)]] });
    expect(
      many
        .map((row) => stringifyJson([...row]))
        .filter(isLow)
        .sort(),
    ).toEqual(seals[0].state[0].filter(isLow));
    expect(new Set(seals.map(({ state }) => state.join())).size).toBeGreaterThan(6);
    expect(seals.some(({ mark }) => /:\d+:\d/.test(mark))).toBe(true);
  });

  test("are what a rule's lists see at the seal, and others' changes are not in them", async () => {
    const shop = await journaled();
    const list = { record: "shop.accounts", where: { id: "${row.account_id}" } };
    const rule = {
      name: "the balance falls by the refunds",
      each: "shop.refunds",
      with: { old_account: { ...list, at: "seal" }, account: list, own: { record: "shop.refunds", change: "created" } },
      require: "old_account[0].balance == 100 && account[0].balance == 60 && size(own) == 1",
    };
    const run = await shop.seal({ allow: [{ record: "shop.refunds", change: "created" }], rules: [rule] });
    await shop.job.exec("UPDATE accounts SET balance = 60; INSERT INTO refunds VALUES (9, 1, 1)");
    await run.write("INSERT INTO refunds VALUES (1, 1, 5)");
    const donewhen = await shop.library();
    expect((await donewhen.turn(run.id, {})).status).toBe("pass");
    expect((await run.check()).verdict).toBe("done");
    await shop.job.exec("UPDATE accounts SET balance = 50");
    expect((await run.check()).checks).toContainEqual(expect.objectContaining({ name: rule.name, status: "unknown" }));
  });

  test("of a run that nobody sealed are those of its start and its end, unless the journal has lost them", async () => {
    const shop = await journaled();
    const { contract } = await loadContract(shop.contract({ allow: [{ record: "shop.accounts" }] }));
    const [source] = contract.sources;
    const context = (run) => ({
      contract,
      run,
      params: {},
      workspace: shop.workspace,
      home: shop.home,
      salt: () => Buffer.alloc(1),
    });
    const capture = (run, period?) => capturePastRun(context(run), source, join(temporaryFolder(), "past"), period);
    const lower = (run, amount) =>
      shop.agent.exec(`${tag(run)}; UPDATE accounts SET balance = balance - ${amount} WHERE id = 1`);
    for (const [run, amount] of [
      ["chat 1", 1],
      ["chat 2", 2],
      ["chat 3", 4],
      ["chat 2", 8],
      ["chat 4", 16],
    ])
      await lower(run, amount);

    const runs = await pastRuns(context(""), source);
    expect(runs.map(({ run }) => run)).toEqual(["chat 1", "chat 2", "chat 3", "chat 4"]);
    expect(await pastRuns(context(""), source, { from: runs[3].from })).toEqual([runs[3]]);
    const states = await capture("chat 2");
    const { tables } = await gatherEvidence(context("chat 2"), {
      states: [states],
      unreadable: [],
      scratch: temporaryFolder(),
    });
    const [{ before, after }] = tables.flatMap(({ rows }) => rows);
    const balances = [before.balance, after.balance];
    for (const at of ["seal", "now"] as const)
      for await (const row of states.rowsAt("accounts", at, [[]]))
        if (String(row.id) === "1") balances.push(row.balance);
    expect(balances.join()).toBe("95,85,99,85");

    expect((await capture("idle", runs[2])).journal.gap).toBeUndefined();
    await expect(capture("idle")).rejects.toThrow("no entry of this run");
    await shop.owner.exec(`DELETE FROM donewhen_journal.entries WHERE at < '${runs[2].from}'`);
    await expect(capture("chat 2")).rejects.toThrow("does not reach back");
    await expect(capture("chat 1", runs[0])).rejects.toThrow("does not reach back");
    expect((await capture("chat 4")).journal.gap).toBeUndefined();
    await shop.owner.exec("ALTER TABLE accounts ADD vip boolean");
    await expect(capture("chat 4")).rejects.toThrow("altered since this run");
  });
});
