import { appendFileSync, chmodSync, existsSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as library from "donewhen";
import { describe, expect, test, vi } from "vitest";
import { HOLD, helpDesk, lateDelivery, NOTE, params, REFUND } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { postgres, sqlite } from "../support/systems.ts";

test("the library exports a short list of names", () => {
  expect(Object.keys(library).sort()).toEqual([
    "DonewhenError",
    "assertDone",
    "audit",
    "currentRun",
    "open",
    "tagged",
    "verifyReceipt",
    "withRun",
  ]);
});

describe("guard", () => {
  async function guarded(agent, extra = {}) {
    const desk = await helpDesk();
    const donewhen = await project().library();
    return donewhen.guard({ ...lateDelivery(desk.source), ...extra }, { params }, (run) => agent(desk, run));
  }

  test("gives the agent its task, and keeps its words", async () => {
    const result = await guarded(async (desk, run) => desk.exec(HOLD + NOTE).then(() => `Did: ${run.task}`));
    expect(result).toMatchObject({ finding: "confirmed", message: "Did: Help the customer whose order A-2 is late." });
  });

  test("takes a throw for a crash, and still judges", async () => {
    const result = await guarded(async (desk) => desk.exec(HOLD + NOTE).then(() => Promise.reject(new Error("boom"))));
    expect(result).toMatchObject({ claim: "crashed", verdict: "done", finding: "unclaimed_success", message: "boom" });
  });

  test("takes a returned claim", async () => {
    expect(await guarded(() => ({ status: "gave_up", message: "No." }))).toMatchObject({ finding: "admitted" });
  });

  test.for([
    ["failed", "crashed"],
    ["gave-up", "gave_up"],
    ["completed", "done"],
    [200, "done"],
  ])("takes the returned status %j for %s", async ([status, claim]) => {
    expect((await guarded(() => ({ status }))).claim).toBe(claim);
  });

  test.for([
    ["hints", "not done\n- Is the customer's problem really over?"],
    ["names", "not done\n- the ticket is on hold: Is the customer's problem really over?\n- nothing else changed"],
    [
      "full",
      "not done\n- the ticket is on hold: status is open, expected hold: Is the customer's problem really over?\n" +
        "- desk.comments id=9 should not have been deleted",
    ],
  ])("with feedback: %s tells the agent no more than that, and stops at its attempts", async ([feedback, text]) => {
    const heard = [];
    const agent = (desk, run) =>
      heard.push(run.feedback) === 1 && desk.exec(`${NOTE}DELETE FROM comments WHERE id = 9`);
    expect(await guarded(agent, { attempts: 2, feedback })).toMatchObject({ verdict: "not_done", attempt: 2 });
    expect(heard).toEqual(["", text]);
  });

  test.for([
    ["an incident", (desk) => desk.exec(REFUND), "not_done"],
    ["unknown", (desk) => writeFileSync(desk.place, "no database".repeat(100)), "unknown"],
  ])("does not start the agent again after %s", async ([, agent, verdict]) => {
    expect(await guarded(agent, { attempts: 3 })).toMatchObject({ verdict, attempt: 1 });
  });

  test("aborts an agent at the timeout", async () => {
    let signal: AbortSignal | undefined;
    const result = await guarded((_, run) => new Promise(() => (signal = run.signal)), { timeout: "50ms" });
    expect([result.claim, signal?.aborted]).toEqual(["timed_out", true]);
  });
});

test("misuse throws an error with a code", async () => {
  const place = project();
  const desk = await helpDesk();
  const donewhen = await place.library();
  const contract = lateDelivery(desk.source);
  const { id } = await donewhen.seal(contract, { params });
  const codeOf = (promise) => promise.catch((error) => error instanceof library.DonewhenError && error.code);
  expect(await codeOf(donewhen.seal(contract))).toBe("missing_param");
  expect(await codeOf(donewhen.seal(contract, { params: { ...params, extra: 1 } }))).toBe("invalid_param");
  expect(await codeOf(donewhen.seal(contract, { params, workspace: place.path("none") }))).toBe("usage");
  expect(await codeOf(donewhen.seal(place.path("none.done.yaml")))).toBe("contract_not_found");
  expect(await codeOf(donewhen.seal(undefined))).toBe("invalid_contract");
  expect(await codeOf(donewhen.check("run-none"))).toBe("unknown_run");
  expect(await codeOf(donewhen.check(id, { claim: "finished" }))).toBe("usage");
  expect(await codeOf(donewhen.check(id, { status: "crashed" }))).toBe("usage");
  await donewhen.close();
  expect(await codeOf(donewhen.check(id))).toBe("closed");
});

test("a check repeats the last claim, and editing the contract after the seal changes nothing", async () => {
  const { seal, write } = project({ "t.json": [] });
  const run = await seal("sources: { db: { export: t.json } }\ndone: [{ record: db.t, change: created }]");
  write("c.done.yaml", "donewhen: 1\nsources: { db: { export: t.json } }\ndone: nothing");
  await run.check({ claim: "partial", message: "Half." });
  expect(await run.check()).toMatchObject({ verdict: "not_done", claim: "partial", message: "Half.", attempt: 1 });
});

test("a definite failure in one source outweighs another that cannot be read", async () => {
  const { seal, write, path } = project({ "a.json": [], "b.json": [] });
  const run = await seal({ sources: { a: { export: "a.json" }, b: { export: "b.json" } }, done: "nothing" });
  rmSync(path("b.json"));
  expect((await run.check()).verdict).toBe("unknown");
  write("a.json", [{ id: 1 }]);
  expect((await run.check()).verdict).toBe("not_done");
});

test("a green from a slow read does not replace a red from a later one", async () => {
  const { seal, write, path } = project({ "a.json": [], "b.json": [] });
  // The first check to export b takes the flag, and stalls until it is told to go.
  const refresh = "if rm flag; then until [ -e go ]; do sleep 0.05; done; fi; touch b.json";
  const run = await seal({
    sources: { a: { export: "a.json", refresh: "none" }, b: { export: "b.json", refresh } },
    done: "nothing",
  });
  write("flag", "");
  const slow = run.check();
  await vi.waitFor(() => expect(existsSync(path("flag"))).toBe(false), 30_000);
  write("a.json", [{ id: 1 }]);
  expect((await run.check()).verdict).toBe("not_done");
  write("go", "");
  expect((await slow).verdict).toBe("not_done");
});

describe("time", () => {
  const contract = { sources: { db: { export: "t.json" } }, done: [{ record: "db.t", change: "created" }] };

  test("settle lets a late duplicate be seen", async () => {
    const { seal, write } = project({ "t.json": [] });
    const run = await seal({ ...contract, settle: "1s" });
    write("t.json", [{ id: 1 }]);
    setTimeout(() => write("t.json", [{ id: 1 }, { id: 2 }]), 300);
    expect((await run.check()).verdict).toBe("not_done");
  });

  test("retry_for reads again until the work shows, or the time is up", async () => {
    const { seal, write } = project({ "t.json": [] });
    expect((await (await seal({ ...contract, retry_for: "300ms" })).check()).verdict).toBe("not_done");
    const run = await seal({ ...contract, retry_for: "50s" });
    setTimeout(() => write("t.json", [{ id: 1 }]), 300);
    expect((await run.check()).verdict).toBe("done");
  });
});

test("a files source accounts for content once, and for modes apart", async () => {
  const { seal, write, path } = project({ "repo/app.json": { version: 1 }, "repo/run.sh": "", "repo/.git/HEAD": "a" });
  const check = { record: "repo.files", where: { path: { glob: "*.json" } }, expect: { "text.version": 2 } };
  const run = await seal({ sources: { repo: { files: "repo" } }, done: [check] });
  write("repo/app.json", { version: 2 });
  write("repo/.git/HEAD", "b");
  expect(await run.check()).toMatchObject({
    verdict: "done",
    unwatched: [{ reason: expect.stringContaining(".git") }],
  });
  chmodSync(path("repo/run.sh"), 0o755);
  expect((await run.check()).unexpected).toMatchObject([{ key: { path: "run.sh" }, fields: [{ field: "mode" }] }]);
});

test("a word is not ruled out in a file that is too large to read, or in another encoding", async () => {
  const { seal, write } = project({ "out/.keep": "" });
  const never = [
    { record: "f.files", where: { text: { contains: "password" } } },
    { sql: "select path from f.files where text like '%password%'" },
  ];
  const run = await seal({ sources: { f: { files: "out" } }, done: "nothing", other_changes: "allow", never });
  const statuses = async () => (await run.check()).never.map(({ status }) => status);
  write("out/log", "password".padStart(17 * 2 ** 20));
  expect(await statuses()).toEqual(["unknown", "unknown"]);
  write("out/log", Buffer.from("café password", "latin1"));
  expect(await statuses()).toEqual(["unknown", "unknown"]);
  write("out/log", "café password");
  expect(await statuses()).toEqual(["fail", "fail"]);
});

describe("the home", () => {
  test("is private, and stores identical snapshots once", async () => {
    const desk = await helpDesk();
    const { seal, home } = project();
    for (const order of ["A-1", "A-2"]) await seal(lateDelivery(desk.source), { params: { order } });
    expect(readdirSync(join(home, "snapshots"))).toHaveLength(1);
    const entries = ["", ...readdirSync(home, { recursive: true })];
    expect(entries.filter((name) => statSync(join(home, name)).mode & 0o077)).toEqual([]);
    expect(readdirSync(join(home, "tmp"))).toEqual([]);
  });

  test("gives unknown when a snapshot has been altered", async () => {
    const desk = await helpDesk();
    const { seal, home } = project();
    const run = await seal({ sources: { desk: desk.source }, done: "nothing" });
    appendFileSync(join(home, "snapshots", readdirSync(join(home, "snapshots"))[0]), "x");
    expect(await run.check()).toMatchObject({
      verdict: "unknown",
      unknowns: [{ reason: expect.stringContaining("altered") }],
    });
  });

  test("never holds a redacted value, whose change still counts", async () => {
    const desk = await sqlite.create();
    const place = project();
    await desk.exec(
      `CREATE TABLE u (id INTEGER PRIMARY KEY, ssn, doc); INSERT INTO u VALUES (1, 'SECRET-A', '{"pin":"SECRET-B"}')`,
    );
    const sources = { db: { ...desk.source, tables: { u: { redact: ["ssn", "doc.pin"] } } } };
    await expect(place.seal({ sources, done: [{ record: "db.u", expect: { doc: "x" } }] })).rejects.toThrow("redacted");
    const run = await place.seal({ sources, done: "nothing" });
    expect((await run.check()).verdict).toBe("done");
    await desk.exec("UPDATE u SET ssn = 'SECRET-C'");
    expect((await run.check()).unexpected).toMatchObject([{ fields: [{ field: "ssn" }] }]);
    await desk.exec("ALTER TABLE u RENAME ssn TO tax_id");
    expect((await run.check()).verdict).toBe("unknown");
    expect(place.stored()).not.toContain("SECRET-");
  });

  test.skipIf(postgres.skip)("never holds a password, from the environment or written out", async () => {
    const desk = await helpDesk(postgres);
    const place = project();
    const url = desk.place.replace("postgres@", "postgres:hunter2-secret@");
    vi.stubEnv("DESK_URL", url);
    const runs = [];
    for (const written of ["${env.DESK_URL}", url])
      runs.push(await place.seal(lateDelivery({ postgres: written }), { params }));
    await desk.exec(HOLD + NOTE);
    for (const run of runs) expect((await run.check()).verdict).toBe("done");
    vi.stubEnv("DESK_URL", `${url}_gone`);
    expect((await runs[0].check()).verdict).toBe("unknown");
    vi.stubEnv("DESK_URL", undefined);
    expect((await runs[0].check()).unknowns[0].reason).toContain("DESK_URL is not set");
    expect(place.stored()).not.toContain("hunter2");
  });
});

describe("a change to very many rows", () => {
  async function bulk(contract) {
    const desk = await sqlite.create();
    await desk.exec(`CREATE TABLE t (id INTEGER PRIMARY KEY, n, s);
      WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 101000) INSERT INTO t SELECT i, 0, 'a' FROM c`);
    const run = await project().seal({ sources: { db: desk.source }, ...contract });
    await desk.exec("UPDATE t SET n = 1");
    return { desk, run };
  }

  test("is judged whole where it is allowed, down to one stray in its last row", async () => {
    const { desk, run } = await bulk({
      done: [{ sql: "select id from db.t where n = 1", count: 101000 }],
      allow: [{ record: "db.t", fields: "n" }],
    });
    expect((await run.check()).verdict).toBe("done");
    await desk.exec("UPDATE t SET s = 'b' WHERE id = 101000");
    expect((await run.check()).unexpected).toMatchObject([{ key: { id: "101000" } }]);
  });

  test("is unknown where a check selects more rows than evidence holds", async () => {
    const { run } = await bulk({ done: [{ record: "db.t", change: "updated", count: { gte: 1 }, expect: { n: 1 } }] });
    expect(await run.check()).toMatchObject({
      verdict: "unknown",
      checks: [{ reason: expect.stringContaining("more than 100000") }],
    });
  });
});
