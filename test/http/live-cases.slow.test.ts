import { expect, test } from "vitest";
import { Reply, serveApi } from "../support/api.ts";
import { sealApi } from "./reading.ts";

const BUGS = { bugs: { get: "/bugs", rows: "bugs", key: "id" } };
const NO_OPEN_BUGS = { done: [{ record: "api.bugs", where: { status: "open" }, count: 0 }], other_changes: "allow" };
const bugServer = () =>
  serveApi(({ path }) => (path === "/me" ? { id: 7, roles: [] } : { bugs: [{ id: 1, status: "open" }] }));

test.for([
  ["no probe", undefined, "Give it a probe"],
  ["a probe that comes back empty too", "/bugs?limit=1", "the probe failed: it shows no data"],
  ["a probe that finds nobody", "/me", "the probe failed: it shows no data"],
])("an expired token that gives 200 and an empty list is unknown, with %s", async ([, probe, cause]) => {
  const api = await bugServer();
  const run = await sealApi(api, { probe, tables: BUGS }, NO_OPEN_BUGS);
  api.handle = ({ path }) => (path === "/me" ? { user: { id: null, name: "Anonymous" } } : { bugs: [], limit: 50 });
  expect(await run.check()).toMatchObject({ verdict: "unknown", checks: [{ reason: expect.stringContaining(cause) }] });
});

test("an empty list is believed while the probe sees data", async () => {
  const api = await bugServer();
  const run = await sealApi(api, { probe: { get: "/me", expect: { id: 7 } }, tables: BUGS }, NO_OPEN_BUGS);
  api.handle = ({ path }) => (path === "/me" ? { id: 7 } : { bugs: [] });
  expect((await run.check()).verdict).toBe("done");
  api.handle = ({ path }) => (path === "/me" ? { id: 8 } : { bugs: [] });
  expect((await run.check()).verdict).toBe("unknown");
});

test.for([
  ["count: 0", NO_OPEN_BUGS],
  ["never", { done: "nothing", never: [{ record: "api.bugs", change: "created" }] }],
  ["a query", { done: [{ sql: "select count(*) as n from api.bugs", expect: { n: 0 } }] }],
  ["done: nothing", { done: "nothing" }],
])("%s does not pass on a table that was always empty, without a probe", async ([, checks]) => {
  const api = await serveApi(({ path }) => (path === "/me" ? { ok: true } : { bugs: [] }));
  for (const [probe, verdict] of [
    [undefined, "unknown"],
    ["/me", "done"],
  ]) {
    const run = await sealApi(api, { probe, tables: BUGS }, checks, { allowAlreadyDone: true });
    expect((await run.check()).verdict).toBe(verdict);
  }
});

test("an empty table on which no check passes needs no probe", async () => {
  let bugs = [];
  const api = await serveApi(({ path }) => (path === "/bugs" ? { bugs } : []));
  const tables = { ...BUGS, notes: { get: "/notes", where: { bug: 1 } } };
  const run = await sealApi(api, { tables }, { done: [{ record: "api.bugs", change: "created" }] });
  expect((await run.check()).verdict).toBe("not_done");
  bugs = [{ id: 1 }];
  expect((await run.check()).verdict).toBe("done");
});

test.for([
  ["created_at", () => "2019-05-01T10:00:00Z", "unknown"],
  ["created", () => Math.floor(Date.now() / 1000) - 3600, "unknown"],
  ["createdDate", () => "2019-05-01", "unknown"],
  ["created_at", () => new Date(Date.now() - 60_000).toISOString(), "done"],
  ["sys_created_on", () => new Date(Date.now() - 8 * 3600_000).toISOString().slice(0, 19), "done"],
])(
  "a row that credentials did not see at the seal is not taken for new: %s, case %#",
  async ([field, time, verdict]) => {
    const api = await serveApi(() => ({ bugs: [] }));
    const run = await sealApi(api, { tables: BUGS }, { done: [{ record: "api.bugs", change: "created" }] });
    api.handle = () => ({ bugs: [{ id: 1, [field]: time() }] });
    expect((await run.check()).verdict).toBe(verdict);
  },
);

test("a table whose rows setting is forgotten is refused at the seal, and not judged as one row", async () => {
  const sealing = sealApi(await bugServer(), { tables: { bugs: { get: "/bugs" } } }, NO_OPEN_BUGS);
  await expect(sealing).rejects.toThrow("Add rows: bugs.");
});

test("a field that has been renamed since the seal is unknown, and not a field that matches nothing", async () => {
  const api = await bugServer();
  const run = await sealApi(api, { tables: BUGS }, NO_OPEN_BUGS);
  api.handle = () => ({ bugs: [{ id: 1, state: "open" }] });
  expect((await run.check()).checks[0]).toMatchObject({
    status: "unknown",
    reason: expect.stringContaining('"status"'),
  });
});

const REFUNDS = { refunds: { get: "/refunds", rows: "data", next: { url: "next" }, key: "id" } };
const ONE_REFUND = { done: [{ record: "api.refunds", change: "created", expect: { status: "succeeded" } }] };
const OLD = { id: "old", status: "succeeded" };
const refunds = (...statuses) => ({ data: [OLD, ...statuses.map((status, id) => ({ id, status }))], next: null });

test("a wanted row on a page that fails is unknown, not missing", async () => {
  const api = await serveApi(() => refunds());
  const run = await sealApi(api, { tables: REFUNDS }, ONE_REFUND);
  let second = new Reply(500);
  api.handle = ({ query }) => (query.page ? second : { data: [OLD], next: "/refunds?page=2" });
  const reason = expect.stringContaining("refunds: page 2: the server answered 500");
  expect(await run.check()).toMatchObject({ verdict: "unknown", finding: null, checks: [{ reason }] });
  second = { data: [{ id: "new", status: "succeeded" }] };
  expect((await run.check()).verdict).toBe("done");
});

test("a refund that is pending, out of reach, and then succeeds within retry_for is done", async () => {
  const replies = [refunds(), refunds("pending"), new Reply(503), refunds("succeeded")];
  const run = await sealApi(
    await serveApi(() => replies.shift()),
    { tables: REFUNDS },
    { ...ONE_REFUND, retry_for: "1m" },
  );
  expect((await run.check()).verdict).toBe("done");
});

test("a duplicate refund that shows up two seconds late, within settle, is not done", async () => {
  const api = await serveApi(() => refunds());
  const run = await sealApi(api, { tables: REFUNDS }, { ...ONE_REFUND, settle: "2.2s" });
  const late = Date.now() + 2000;
  api.handle = () => (Date.now() < late ? refunds("succeeded") : refunds("succeeded", "succeeded"));
  expect((await run.check()).verdict).toBe("not_done");
}, 20_000);

/** Its list has a field that one ticket lacks, and the other way round. */
async function desk(one = "/tickets/") {
  const tickets = [1, 2].map((id) => ({ id, status: "open" }));
  const api = await serveApi(({ path, query: { status } }) => {
    if (path === "/tickets") return tickets.filter((ticket) => !status || ticket.status === status);
    if (path.endsWith("/notes")) return tickets.find(({ id }) => path === `/tickets/${id}/notes`)?.notes ?? [];
    const ticket = tickets.find(({ id }) => path === one + id);
    return ticket && { ticket: { ...ticket, views: 3 } };
  });
  return { api, tickets };
}
const SOLVED = { done: [{ record: "api.tickets", change: "updated", where: { id: 1 }, expect: { status: "solved" } }] };
const OPEN = { get: "/tickets?status=open", key: "id", where: { status: "open" } };

test.for([
  ["the server does not filter", { ...OPEN, get: "/tickets" }, "/none/"],
  ["by_key reads it again", { ...OPEN, by_key: "/t/${row.id}" }, "/t/"],
  ["it is served under its list's path", OPEN, "/tickets/"],
  ["only the list without its filter has it", OPEN, "/none/"],
])("a ticket solved out of the slice is updated, and a deleted one deleted, where %s", async ([, table, one]) => {
  const { api, tickets } = await desk(one);
  const run = await sealApi(api, { tables: { tickets: table } }, SOLVED);
  tickets[0].status = "solved";
  expect((await run.check()).verdict).toBe("done");
  tickets.pop();
  expect((await run.check()).unexpected).toEqual([{ record: "api.tickets", key: { id: "2" }, change: "deleted" }]);
});

test("a row that left a filtered list and cannot be read again is unknown", async () => {
  const { api, tickets } = await desk("/elsewhere/");
  const run = await sealApi(api, { tables: { tickets: OPEN } }, SOLVED);
  api.handle = ({ path }) => (path === "/tickets" ? tickets.slice(1) : undefined);
  expect((await run.check()).checks[0]).toMatchObject({ status: "unknown", reason: expect.stringContaining("by_key") });
});

test("children are fetched for the rows of the slice alone, and follow one that leaves it", async () => {
  const { api, tickets } = await desk();
  tickets[1].status = "closed";
  const notes = { each: "tickets", get: "/tickets/${parent.id}/notes" };
  const tables = { tickets: { ...OPEN, get: "/tickets", ignore: "notes" }, notes };
  const done = [...SOLVED.done, { record: "api.notes", change: "created", expect: { _parent: 1 } }];
  const run = await sealApi(api, { tables }, { done });
  Object.assign(tickets[0], { status: "solved", notes: [{ id: 5 }] });
  expect((await run.check()).verdict).toBe("done");
  expect(api.requests.map(({ path }) => path)).not.toContain("/tickets/2/notes");
});

test("a 404 is unknown, unless the contract says that it means absent", async () => {
  const done = [{ record: "api.ticket", change: "deleted" }];
  for (const [not_found, verdict] of [
    [undefined, "unknown"],
    ["absent", "done"],
  ]) {
    const { api, tickets } = await desk();
    const tables = { ticket: { get: "/tickets/2", rows: "ticket", not_found } };
    const run = await sealApi(api, { probe: "/tickets", tables }, { done });
    tickets.pop();
    expect((await run.check()).verdict).toBe(verdict);
  }
});

test("with mine, another writer's change is listed and neither meets nor breaks a check", async () => {
  const data = [{ ...OLD, by: "ann" }];
  const tables = { refunds: { ...REFUNDS.refunds, mine: { by: "bot" } } };
  const run = await sealApi(await serveApi(() => ({ data })), { tables }, ONE_REFUND);
  data.push({ id: 1, status: "succeeded", by: "ann" });
  expect((await run.check()).verdict).toBe("not_done");
  data.push({ id: 2, status: "succeeded", by: "bot" });
  expect(await run.check()).toMatchObject({ verdict: "done", others: [{ key: { id: "1" } }] });
});
