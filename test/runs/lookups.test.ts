import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { loadContract } from "../../src/io/load-contract.ts";
import { captureSource, gatherEvidence } from "../../src/observe/index.ts";
import { Reply, serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { postgres, sqlite, systems } from "../support/systems.ts";
import { ruleOf, shopOn, WITHIN_PAID, withOrders } from "./shop.ts";

const WAYS = {
  "watched whole": undefined,
  "not listed": { refunds: {} },
  "sliced by where": { refunds: {}, orders: { where: { id: 3 } } },
};

describe.for(systems)("on $name", (system) => {
  describe.skipIf(system.skip)("a list", () => {
    test.for(Object.entries(WAYS))("has its rows from a table that is %s", async ([, tables]) => {
      const { policy, judged } = await shopOn(system);
      const contract = policy([WITHIN_PAID], tables);
      expect((await judged(contract, "INSERT INTO refunds VALUES (2, 1, NULL, 30)")).verdict).toBe("done");
      expect((await judged(contract, "INSERT INTO refunds VALUES (3, 1, NULL, 30.01)")).verdict).toBe("not_done");
    });

    test("comes from the very state that the snapshot shows", async () => {
      const { policy, database, home, workspace } = await shopOn(system);
      const writer = await database.connect();
      if (system === sqlite) await writer.exec("PRAGMA journal_mode = WAL");
      const { contract } = await loadContract({ donewhen: 1, ...policy([WITHIN_PAID], { refunds: {} }) });
      const context = { contract, run: "run", params: {}, home, workspace, salt: () => new Uint8Array() };
      const [source] = contract.sources;
      const beforeFile = (await captureSource(context, source, join(workspace, "before"))).file;
      await writer.exec("INSERT INTO refunds VALUES (2, 1, NULL, 30)");
      const { file, reader } = await captureSource(context, source, join(workspace, "now"), beforeFile, {
        keepsOpen: true,
      });
      await writer.exec("UPDATE orders SET paid = 1");
      const states = [{ source, beforeFile, afterFile: file, reader }];
      const { lists } = await gatherEvidence(context, { states, unreadable: [], scratch: workspace }).finally(
        reader.close,
      );
      expect(lists[0].rows.map(({ paid }) => paid.text)).toEqual(["30"]);
    });

    test.for([undefined, { refunds: {} }])("joins a number with text, either way round", async (tables) => {
      const { policy, judged } = await shopOn(system);
      const byNumber = policy([withOrders({ where: { ref: "${row.order_id}" } })], tables);
      expect((await judged(byNumber, "INSERT INTO refunds VALUES (2, 2, NULL, 51)")).verdict).toBe("not_done");
      const byText = policy([withOrders({ where: { id: "${row.ref}" } })], tables);
      expect((await judged(byText, "INSERT INTO refunds VALUES (3, NULL, '2', 51)")).verdict).toBe("not_done");
    });
  });
});

describe("a table that is only looked up", () => {
  test("is named as not watched, and its changes are not the run's", async () => {
    const { policy, judged } = await shopOn(sqlite);
    const result = await judged(policy([WITHIN_PAID], { refunds: {} }), "UPDATE orders SET paid = 1");
    expect(result.verdict).toBe("done");
    expect(result.unwatched).toContainEqual({ record: "shop.orders", reason: "only looked up by rules" });
  });

  test.for([
    [{ record: "shop.order" }, 'shop has no table "order". Did you mean "orders"?'],
    [{ where: { idd: "${row.order_id}" } }, 'shop.orders has no field "idd". Did you mean "id"?'],
    [{ at: "seal" }, "shop.orders is not read at the seal. Watch it under sources.shop.tables"],
    [{ where: { paid: { was: 1 } } }, "one state"],
  ])("refuses %j at the seal", async ([list, message]) => {
    const { policy, seal } = await shopOn(sqlite);
    await expect(seal(policy([withOrders(list)], { refunds: {} }))).rejects.toThrow(message);
  });

  test("has its fields in expressions validated at the seal", async () => {
    const { policy, seal } = await shopOn(sqlite);
    const rule = { ...WITHIN_PAID, require: "orders.all(o, row.amount <= o.payd)" };
    await expect(seal(policy([rule], { refunds: {} }))).rejects.toThrow('Did you mean "paid"?');
  });

  test("leaves its rule unknown once it is gone", async () => {
    const { policy, judged } = await shopOn(sqlite);
    const sql = "INSERT INTO refunds VALUES (2, 1, NULL, 99); ALTER TABLE orders RENAME TO old_orders";
    expect(ruleOf(await judged(policy([WITHIN_PAID], { refunds: {} }), sql)).status).toBe("unknown");
  });

  test("gives each of its rows once, however many reads the changes take", async () => {
    const { policy, judged, database } = await shopOn(sqlite);
    await database.exec("CREATE TABLE fees (kind, amount); INSERT INTO fees VALUES ('all', 1), ('all', 1)");
    const fees = { record: "shop.fees", where: [{ kind: "all" }, { kind: "${row.id}" }] };
    const rule = { each: "shop.refunds", with: { fees }, require: "size(fees) == 2" };
    const many = `WITH RECURSIVE n(i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 1200)
      INSERT INTO refunds SELECT i, 1, NULL, 1 FROM n`;
    expect((await judged(policy([rule], { refunds: {} }), many)).verdict).toBe("done");
  });

  test("is unknown past the limit on a list's rows", async () => {
    const { policy, judged, database } = await shopOn(sqlite);
    await database.exec(
      `CREATE VIEW many AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n`,
    );
    const rule = { ...withOrders({ record: "shop.many" }), require: "size(orders) > 0" };
    const result = await judged(policy([rule]), "INSERT INTO refunds VALUES (2, 1, NULL, 1)");
    expect(ruleOf(result)).toMatchObject({
      status: "unknown",
      reason: expect.stringContaining("more than 100000 rows"),
    });
  });
});

describe.skipIf(postgres.skip)("on PostgreSQL", () => {
  test("a lookup in a huge table reads only its own rows, and with no change none", async () => {
    const { policy, seal, database } = await shopOn(postgres);
    await database.exec("INSERT INTO orders SELECT i, NULL, 10, NULL, NULL FROM generate_series(4, 200000) i; ANALYZE");
    // A session hands in its counts when it ends, which may be just after the check has returned.
    const rowsRead = async () => {
      const others =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()";
      await expect.poll(async () => Number((await database.rows(others))[0][0]), { timeout: 10_000 }).toBe(0);
      const sql = "SELECT seq_tup_read + idx_tup_fetch FROM pg_stat_user_tables WHERE relname = 'orders'";
      return Number((await database.rows(sql))[0][0]);
    };
    const atFirst = await rowsRead();
    const run = await seal(policy([WITHIN_PAID, { ...WITHIN_PAID, name: "the same again" }], { refunds: {} }));
    expect((await run.check()).verdict).toBe("done");
    expect(await rowsRead()).toBe(atFirst);
    await database.exec("INSERT INTO refunds VALUES (2, 150000, NULL, 10), (3, 77, NULL, 10.01)");
    expect((await run.check()).verdict).toBe("not_done");
    expect(await rowsRead()).toBe(atFirst + 2);
  });

  test.for([
    ["REVOKE SELECT ON orders FROM PUBLIC", "permission|may not|grant"],
    ["ALTER TABLE orders ENABLE ROW LEVEL SECURITY", "security"],
  ])("after %s a list is unknown, not empty", async ([sql, reason]) => {
    const { policy, seal, database } = await shopOn(postgres);
    const url = new URL(database.place);
    url.username = `reader_${url.pathname.slice(1)}`;
    url.password = "reader";
    await database.exec(
      `CREATE ROLE ${url.username} LOGIN PASSWORD 'reader'; GRANT SELECT ON orders, refunds TO PUBLIC`,
    );
    const run = await seal({
      ...policy([WITHIN_PAID]),
      sources: { shop: { postgres: url.href, tables: { refunds: {} } } },
    });
    await database.exec(`INSERT INTO refunds VALUES (2, 1, NULL, 99); ${sql}`);
    expect(ruleOf(await run.check())).toMatchObject({
      status: "unknown",
      reason: expect.stringMatching(new RegExp(reason, "i")),
    });
  });
});

describe("at: seal", () => {
  const rule = withOrders({ where: { id: "${row.order_id}" }, at: "seal" });
  const raisesPaid = (order: number) =>
    `UPDATE orders SET paid = 99; INSERT INTO refunds VALUES (2, ${order}, NULL, 99)`;

  test.for([undefined, { refunds: {}, orders: { where: { id: 1 } } }])("gives rows as they were", async (tables) => {
    const { policy, judged } = await shopOn(sqlite);
    const result = await judged(policy([rule], tables, { other_changes: "allow" }), raisesPaid(1));
    expect(ruleOf(result).status).toBe("fail");
  });

  test("is unknown for a row outside the slice", async () => {
    const { policy, judged } = await shopOn(sqlite);
    const tables = { refunds: {}, orders: { where: { id: 1 } } };
    const result = await judged(policy([rule], tables, { other_changes: "allow" }), raisesPaid(2));
    expect(ruleOf(result)).toMatchObject({ status: "unknown", reason: expect.stringContaining("outside the slice") });
  });
});

describe("a lookup that finds nothing", () => {
  test("is unknown where an id differs only in case", async () => {
    const { policy, judged } = await shopOn(sqlite);
    const result = await judged(
      policy([withOrders({ where: { ref: "${row.ref}" } })]),
      "INSERT INTO refunds VALUES (2, 1, 'a-1', 99)",
    );
    expect(ruleOf(result)).toMatchObject({ status: "unknown", reason: expect.stringContaining("only in case") });
  });

  test("never blames a row for one that only shares its null", async () => {
    const { policy, judged } = await shopOn(sqlite);
    const result = await judged(
      policy([withOrders({ where: { ref: "${row.ref}" } })]),
      "INSERT INTO refunds VALUES (2, 1, NULL, 99)",
    );
    expect(ruleOf(result).status).not.toBe("fail");
  });
});

test("a list takes unchanged rows where it asks for them", async () => {
  const { policy, judged } = await shopOn(sqlite);
  const earlier = { record: "shop.refunds", change: "unchanged", where: { order_id: "${row.order_id}" } };
  const rule = { each: "shop.refunds", with: { earlier }, require: "size(earlier) == 0" };
  expect((await judged(policy([rule]), "INSERT INTO refunds VALUES (2, 1, NULL, 1)")).verdict).toBe("done");
  expect((await judged(policy([rule]), "INSERT INTO refunds VALUES (3, 2, NULL, 1)")).verdict).toBe("not_done");
});

test("a query's slice is looked past, and a field that it computes is not taken from the table", async () => {
  const { policy, judged } = await shopOn(sqlite);
  const sliced = (query: string) => policy([WITHIN_PAID], { refunds: {}, orders: { query } });
  const plain = await judged(
    sliced("select * from orders where id = 9"),
    "INSERT INTO refunds VALUES (2, 1, NULL, 99)",
  );
  expect(plain.verdict).toBe("not_done");
  const inCents = sliced("select id, paid * 100 as paid from orders where id = 3");
  expect((await judged(inCents, "INSERT INTO refunds VALUES (3, 1, NULL, 2000)")).verdict).toBe("unknown");
});

describe("in an export", () => {
  const files = {
    "out/refunds.csv": "id;Order ID;amount\n1;2;5,00\n",
    "out/Orders.csv": "ID;Paid\n1;1.030,50\n2;50,00\n",
  };
  const policy = (source: object) => ({
    sources: { shop: { export: "out", ...source } },
    allow: [{ record: "shop.refunds", change: "created" }],
    rules: [WITHIN_PAID],
  });

  test.for(Object.entries(WAYS))("a table that is %s is read in its own spelling", async ([, tables]) => {
    for (const [amount, verdict] of [
      ["1.030,50", "done"],
      ["1.030,51", "not_done"],
    ]) {
      const { seal, write } = project(files);
      const run = await seal(policy({ refresh: "none", tables }));
      write("out/refunds.csv", `${files["out/refunds.csv"]}2;1;${amount}\n`);
      expect((await run.check()).verdict).toBe(verdict);
    }
  });

  test.for([
    [files["out/Orders.csv"], "unknown"],
    ["ID;Paid\n", "done"],
  ])("a file without rows gives a list only if it had none at the seal", async ([before, verdict]) => {
    const { seal, write } = project({ ...files, "out/Orders.csv": before });
    const run = await seal(policy({ tables: { refunds: {} } }));
    write("out/refunds.csv", `${files["out/refunds.csv"]}2;1;9999,00\n`);
    write("out/Orders.csv", "ID;Paid\r\n");
    expect((await run.check()).verdict).toBe(verdict);
  });

  test("a file that was not exported again gives no list", async () => {
    const { seal, write } = project(files);
    const run = await seal(policy({ tables: { refunds: {} } }));
    write("out/refunds.csv", `${files["out/refunds.csv"]}2;1;1,00\n`);
    expect(ruleOf(await run.check())).toMatchObject({
      status: "unknown",
      reason: expect.stringContaining("not written since"),
    });
  });
});

test("files are looked up outside their slice", async () => {
  const { seal, write } = project({ "notes/a.md": "", "owners.txt": "ada" });
  const owners = { record: "work.files", where: { path: "owners.txt" } };
  const contract = {
    sources: { work: { files: ".", tables: { files: { where: { path: { glob: "notes/*" } } } } } },
    allow: [{ record: "work.files" }],
    rules: [{ each: "work.files", with: { owners }, require: "owners.all(o, row.text.contains(o.text))" }],
  };
  for (const [text, verdict] of [
    ["by ada", "done"],
    ["by bob", "not_done"],
  ]) {
    const run = await seal(contract);
    write("notes/a.md", text);
    expect((await run.check()).verdict).toBe(verdict);
  }
});

describe("in an API", () => {
  const ORDERS = [
    { id: 1, paid: 30 },
    { id: 2, paid: 50 },
  ];

  async function apiShop(orders: object, rule: object = WITHIN_PAID, source: object = { probe: "/me" }) {
    const refunds = [{ id: 1, order_id: 2, amount: 5 }];
    const api = await serveApi(({ path, query }) => {
      if (path === "/me") return { id: 7 };
      if (path === "/refunds") return refunds;
      if (path === "/orders") return ORDERS.filter(({ id }) => query.id === undefined || String(id) === query.id);
      return path === "/orders/1/payment" ? { paid: 30 } : ORDERS.find(({ id }) => path === `/orders/${id}`);
    });
    const run = await project().seal({
      sources: { shop: { http: api.url, retries: 0, ...source, tables: { refunds: { get: "/refunds" }, orders } } },
      allow: [{ record: "shop.refunds", change: "created" }],
      rules: [rule],
    });
    const refund = (...made: [order: number, amount: number][]) => {
      refunds.push(...made.map(([order_id, amount], index) => ({ id: refunds.length + index + 1, order_id, amount })));
      return run.check();
    };
    const asked = () =>
      api.requests.map(({ url }) => url.pathname + url.search).filter((path) => path.startsWith("/orders"));
    return { api, refund, asked };
  }

  test.for(["/orders/${where.id}", "/orders?id=${where.id}", "/orders/${where.id}/payment"])(
    "%s is asked once for each value, and not before",
    async (get) => {
      const { refund, asked } = await apiShop({ get });
      expect((await refund()).verdict).toBe("done");
      const result = await refund([1, 1], [1, 31]);
      expect([result.verdict, asked()]).toEqual(["not_done", [get.replace("${where.id}", "1")]]);
      expect(result.unwatched).toContainEqual({ record: "shop.orders", reason: "only looked up by rules" });
    },
  );

  test("a server that ignores the filter gives no row twice", async () => {
    const rule = { ...WITHIN_PAID, require: "size(orders) == 1" };
    const { refund } = await apiShop({ get: "/orders?order=${where.id}" }, rule);
    expect((await refund([1, 1], [2, 1])).verdict).toBe("done");
  });

  test("a failing request, and an empty answer without a probe, are unknown", async () => {
    const failing = await apiShop({ get: "/orders/${where.id}" });
    const { handle } = failing.api;
    failing.api.handle = (request) => (request.path === "/orders/1" ? new Reply(403) : handle(request));
    expect(ruleOf(await failing.refund([1, 99])).status).toBe("unknown");
    const unproven = await apiShop({ get: "/orders?id=${where.id}" }, WITHIN_PAID, {});
    expect(ruleOf(await unproven.refund([9, 99])).reason).toContain("probe");
  });

  test("a watched request answers only for the rows that it picks", async () => {
    const { refund } = await apiShop({ get: "/orders?id=1" });
    expect((await refund([1, 30])).verdict).toBe("done");
    expect(ruleOf(await refund([2, 99]))).toMatchObject({
      status: "unknown",
      reason: expect.stringContaining("${where.id}"),
    });
  });

  test.for([
    [withOrders({ where: { paid: 1 } }), "takes ${where.id}. Give id a value"],
    [{ each: "shop.orders", require: "true" }, "is looked up by ${where.id}, and not watched"],
  ])("a table that takes a value is refused where it gets none", async ([rule, message]) => {
    await expect(apiShop({ get: "/orders/${where.id}" }, rule)).rejects.toThrow(message);
  });
});
