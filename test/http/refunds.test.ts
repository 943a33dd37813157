import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Reply, serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";
import { sealVendor } from "./vendor.ts";

const KEY = "rk_test_reader";
const CHARGES = [
  { id: "ch_1", customer: "cus_ann", amount: 5000 },
  { id: "ch_2", customer: "cus_ann", amount: 900 },
  { id: "ch_3", customer: "cus_bob", amount: 5000 },
];
const PARAMS = { charge: "ch_1", customer: "cus_ann", operation: "op-1", amount: 5000, currency: "usd" };

/** Lists newest first, ten to a page unless asked, and makes one refund for each idempotency key. */
async function stripeLike() {
  const refunds = [];
  const byKey = new Map();
  const chargeOf = (id) => {
    const paid = refunds.filter(({ charge, status }) => charge === id && status === "succeeded");
    const charge = CHARGES.find((candidate) => candidate.id === id);
    return charge && { ...charge, amount_refunded: paid.reduce((sum, { amount }) => sum + amount, 0) };
  };
  const api = await serveApi(({ method, path, query, headers, body }) => {
    if (method === "POST") {
      const key = headers["idempotency-key"] ?? Symbol();
      if (!byKey.has(key)) byKey.set(key, refunds.unshift({ id: `re_${refunds.length}`, ...JSON.parse(body) }));
      return {};
    }
    if (headers.authorization !== `Bearer ${KEY}`) return new Reply(401, { error: { type: "invalid_request_error" } });
    if (path.startsWith("/v1/refunds/")) return refunds.find(({ id }) => path.endsWith(`/${id}`));
    if (path !== "/v1/refunds") return chargeOf(path.replace("/v1/charges/", ""));
    const matching = refunds.filter(({ charge }) => charge === query.charge);
    const rest = matching.slice(matching.findIndex(({ id }) => id === query.starting_after) + 1);
    const page = rest.slice(0, Math.min(100, query.limit ?? 10));
    const data = page.map((row) =>
      query["expand[]"] === "data.charge" ? { ...row, charge: chargeOf(row.charge) } : row,
    );
    return { object: "list", url: path, has_more: rest.length > page.length, data };
  });
  const refund = (fields = {}, headers = {}) => {
    const right = {
      charge: "ch_1",
      amount: 5000,
      currency: "usd",
      status: "succeeded",
      metadata: { operation: "op-1" },
    };
    return fetch(`${api.url}/v1/refunds`, { method: "POST", headers, body: JSON.stringify({ ...right, ...fields }) });
  };
  const seal = (params) => sealVendor("stripe", api, { STRIPE_READ_KEY: KEY }, { ...PARAMS, ...params });
  return { api, refund, refunds, seal };
}

const OTHER = { amount: 1, metadata: { operation: "op-0" } };

test.for([
  ["pending", "not_done", [{ status: "pending" }]],
  ["in need of action", "not_done", [{ status: "requires_action" }]],
  ["failed", "not_done", [{ status: "failed" }]],
  ["cancelled", "not_done", [{ status: "canceled" }]],
  ["never written", "not_done", []],
  ["written twice", "not_done", [{}, {}]],
  ["written twice, once without its tag", "not_done", [{}, { metadata: {} }]],
  ["written twice, and once still pending", "not_done", [{}, { status: "pending" }]],
  ["for the wrong amount", "not_done", [{ amount: 50 }]],
  ["for only part of the amount", "not_done", [{ amount: 4999 }]],
  ["in the wrong currency", "not_done", [{ currency: "eur" }]],
  ["paid to the wrong customer", "not_done", [{ charge: "ch_3" }]],
  ["of a charge that is not the customer's", "not_done", [{ charge: "ch_3" }], { charge: "ch_3" }],
  ["in an unheard-of status", "not_done", [{ status: "succeeded_maybe" }]],
  ["settled", "done", [{}]],
  ["partial, as intended", "done", [{ amount: 1200 }], { amount: 1200 }],
  ["beside a second partial one for another operation", "done", [{ amount: 1200 }, OTHER], { amount: 1200 }],
  ["with the currency in upper case", "done", [{ currency: "USD" }]],
  ["asked for with the currency in upper case", "done", [{}], { currency: "USD" }],
  ["beside an unrelated one for the same customer", "done", [{}, { charge: "ch_2", amount: 900, metadata: {} }]],
  ["settled after one that failed", "done", [{ status: "failed" }, {}]],
  ["on the second page", "done", [{}, ...Array(100).fill(OTHER)]],
])("a refund that is %s is %s", async ([, verdict, written, params]) => {
  const { refund, seal } = await stripeLike();
  for (const earlier of [OTHER, { amount: 1, metadata: {} }]) await refund(earlier);
  const run = await seal(params);
  expect(run.warnings).toEqual([]);
  for (const fields of written) await refund(fields);
  expect((await run.check()).verdict).toBe(verdict);
});

test("a refund is unknown during an outage, and done after it", async () => {
  const { api, refund, seal } = await stripeLike();
  const run = await seal();
  const { handle } = api;
  await refund();
  api.handle = () => new Reply(503, "<html>Service Unavailable</html>");
  expect(await run.check()).toMatchObject({ verdict: "unknown", finding: null });
  api.handle = handle;
  expect((await run.check()).verdict).toBe("done");
});

test("an idempotent retry that made one refund is done, and a second run for it is refused", async () => {
  const { refund, seal } = await stripeLike();
  const run = await seal();
  for (const _ of [1, 2]) await refund({}, { "idempotency-key": "op-1" });
  expect((await run.check()).verdict).toBe("done");
  await expect(seal()).rejects.toMatchObject({ code: "already_done" });
});

test("an older refund that gains its bank reference is no change by the agent, and one that is tagged anew is", async () => {
  const { refund, refunds, seal } = await stripeLike();
  await refund({ metadata: {}, destination_details: { card: { reference_status: "pending" } } });
  await refund({ metadata: {}, status: "pending" });
  const [pending, older] = refunds;
  const run = await seal();
  older.destination_details.card = { reference_status: "available", reference: "74240" };
  await refund();
  expect((await run.check()).verdict).toBe("done");
  refunds.shift();
  Object.assign(pending, { status: "succeeded", metadata: { operation: "op-1" } });
  expect((await run.check()).verdict).toBe("not_done");
});

test("the manual's contract follows a refund that is known only by its id", async () => {
  const { api, refund, refunds } = await stripeLike();
  await refund({ charge: null, metadata: {}, status: "pending" });
  const manual = readFileSync(new URL("../../docs/http.md", import.meta.url), "utf8");
  const [, written] = /### A refund by its id.*?```yaml\ndonewhen: 1\n(.*?)```/s.exec(manual);
  await withEnv({ STRIPE_READ_KEY: KEY }, async () => {
    const contract = written.replace("https://api.stripe.com", api.url).replace(/^retry_for.*$/m, "");
    const run = await project().seal(contract, { params: { refund: "re_0", amount: 5000 } });
    expect((await run.check()).verdict).toBe("not_done");
    Object.assign(refunds[0], { status: "succeeded", destination_details: { type: "card" } });
    expect((await run.check()).verdict).toBe("done");
  });
});

test("beside only untagged refunds, doing nothing is not done and the right refund is done", async () => {
  const { refund, seal } = await stripeLike();
  await refund({ amount: 1, metadata: {} });
  const run = await seal();
  expect((await run.check()).verdict).toBe("not_done");
  await refund();
  expect((await run.check()).verdict).toBe("done");
});
