import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { open, verifyReceipt } from "donewhen";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { CONTRACT, served } from "../service/served.ts";
import { serveApi } from "../support/api.ts";
import { DESK_SQL, HOLD, NOTE, params, REFUND } from "../support/desk.ts";
import { ROOT } from "../support/project.ts";
import { temporaryFolder } from "../support/systems.ts";
import { relay } from "./relay.ts";

async function remote(options = {}) {
  const service = await served(options);
  const as = (token, more = {}) => open({ url: service.url(), token, ...more });
  const history = async (run) => (await service.reader("GET", `/v1/runs/${run}/history`)).body;
  return { ...service, as, history, donewhen: await as(service.tokens.owner) };
}

describe("open with a url", () => {
  test("seals by object, path or name, checks, and gives a receipt that verifies", async () => {
    const { donewhen, place, exec, history } = await remote();
    place.write("c.json", CONTRACT);
    const runs = [];
    for (const contract of [CONTRACT, place.path("c.json"), place.path("c.json"), "late-delivery"])
      runs.push(await donewhen.seal(contract, { params }));
    expect(runs.map(({ task }) => task)).toEqual(Array(4).fill("Help the customer whose order A-2 is late."));
    const { id } = runs[3];
    expect(await Promise.all(runs.map(async (run) => (await history(run.id)).version))).toEqual([1, 2, 2, 2]);
    expect(await donewhen.check(id, { message: "All set" })).toMatchObject({
      finding: "false_completion",
      message: "All set",
    });
    await exec(HOLD + NOTE);
    expect((await donewhen.check(id)).verdict).toBe("done");
    const verified = await verifyReceipt(await donewhen.receipt(id), { key: await donewhen.publicKey() });
    expect(verified).toMatchObject({ run: id, verdict: "done" });
  });

  test("reads the sources in the workspace that it is given, not their namesakes in the service's folder", async () => {
    const { donewhen, place, exec } = await remote();
    mkdirSync(place.path("branch"));
    await exec(DESK_SQL, "branch/desk.db");
    const { id } = await donewhen.seal(CONTRACT, { params, workspace: place.path("branch") });
    await exec(HOLD + NOTE);
    expect((await donewhen.check(id)).verdict).toBe("not_done");
    await exec(HOLD + NOTE, "branch/desk.db");
    expect((await donewhen.check(id)).verdict).toBe("done");
  });

  test("takes the names that a home takes", async () => {
    const { donewhen } = await remote();
    for (const name of ["Late delivery (EU)", "support/late", "100% refund? #2"]) {
      const { id } = await donewhen.seal({ ...CONTRACT, name }, { params });
      expect((await donewhen.check(id)).contract).toBe(name);
    }
  });

  test("a workspace opens no place that the service's rules close", async () => {
    const { seal, place } = await remote();
    const files = { sources: { here: { files: "." } }, done: "nothing", never: undefined, allow: undefined };
    await expect(seal(files, { workspace: temporaryFolder() })).rejects.toThrow("outside the service's folder");
    await expect(seal({}, { workspace: place.home })).rejects.toThrow("the service's own state");
    await expect(seal({}, { workspace: "nowhere" })).rejects.toThrow("machine has no nowhere");
  });

  test("throws the codes that a home throws", async () => {
    const { donewhen, place, exec } = await remote();
    const local = await place.library();
    const { workspace } = place;
    const misuses = {
      missing_param: (it) => it.seal(CONTRACT, { workspace }),
      invalid_param: (it) => it.seal(CONTRACT, { workspace, params: { order: Number.NaN } }),
      invalid_contract: (it) => it.seal({ ...CONTRACT, dnoe: [] }),
      contract_not_found: (it) => it.seal("nowhere"),
      unknown_run: (it) => it.check("run-000000000000"),
      usage: (it) => it.check("run-000000000000", { status: "done" }),
      already_done: (it) => it.seal({ ...CONTRACT, done: CONTRACT.done.slice(0, 1) }, { workspace, params }),
      closed: (it) => it.close().then(() => it.publicKey()),
    };
    await exec(HOLD);
    for (const [code, misuse] of Object.entries(misuses)) {
      for (const it of [local, donewhen])
        await expect(misuse(it)).rejects.toMatchObject({ name: "DonewhenError", code });
    }
  });

  test("refuses an address or a token that is missing or wrong, and quotes neither", async () => {
    const { as, url, donewhen } = await remote();
    for (const given of [
      { url: undefined, token: undefined },
      { url: url() },
      { url: "http://a:hunter22@127.0.0.1", token: "t" },
      { url: url(), token: "hunter22\nx" },
    ]) {
      await expect(open(given)).rejects.toMatchObject({
        code: "usage",
        message: expect.not.stringContaining("hunter22"),
      });
    }
    await expect((await as("wrong")).publicKey()).rejects.toMatchObject({ code: "unauthorized" });
    await expect(donewhen.prove(CONTRACT)).rejects.toMatchObject({ code: "usage" });
  });

  test("keeps every digit of a parameter", async () => {
    const { donewhen } = await remote();
    const contract = { ...CONTRACT, params: { order: "number" } };
    expect((await donewhen.seal(contract, { params: { order: 9007199254740993n } })).task).toContain(
      "9007199254740993",
    );
  });

  test("lets a reviewer answer", async () => {
    const { donewhen, as, tokens, exec } = await remote();
    const run = await donewhen.seal(
      { ...CONTRACT, done: [...CONTRACT.done, { name: "kind", review: "Was it kind?" }] },
      { params },
    );
    await exec(HOLD + NOTE);
    expect((await donewhen.check(run.id)).verdict).toBe("needs_review");
    expect((await (await as(tokens.reviewer)).review(run.id, { check: "kind", accepted: true })).verdict).toBe("done");
  });

  test("repeats a seal and a claim whose answers were lost, and each counts once", async () => {
    const { url, tokens, history, reader } = await remote();
    const seen = new Set();
    const isFirst = ({ method, url }) => method === "POST" && !seen.has(url) && seen.add(url);
    const flaky = await relay(url(), (request) => (isFirst(request) ? "lose" : undefined));
    const donewhen = await open({ url: flaky.url, token: tokens.owner });
    const { run } = await donewhen.guard({ ...CONTRACT, attempts: 2 }, { params }, ({ attempt }) => `try ${attempt}`);
    expect((await history(run)).claims.map(({ message }) => message)).toEqual(["try 1", "try 2"]);
    expect((await reader("GET", "/v1/runs")).body.runs).toHaveLength(1);
  });

  test.for([
    [200, "<html>"],
    [200, "{}"],
    [302, ""],
    [502, "Bad gateway"],
  ])("takes no verdict from HTTP %i %s", async (answer) => {
    const { url } = await relay("/elsewhere", () => answer);
    const donewhen = await open({ url, token: "t", patience: { outage: 0 } });
    await expect(donewhen.check("run-1")).rejects.toMatchObject({ code: "unavailable" });
  });

  test("waits for a new verdict instead of giving the old one, and no longer than it is told", async () => {
    const { donewhen, as, tokens, exec, url } = await remote();
    const run = await donewhen.seal({ ...CONTRACT, settle: "1s" }, { params });
    await exec(HOLD + NOTE);
    expect((await donewhen.check(run.id)).verdict).toBe("done");
    await exec(REFUND);
    const hasty = await relay(url(), (request) => {
      request.url = request.url.replace("wait=25", "wait=0");
    });
    expect((await (await as(tokens.owner, { url: hasty.url })).check(run.id, { claim: "done" })).verdict).toBe(
      "not_done",
    );
    const impatient = await as(tokens.owner, { patience: { verdict: 0 } });
    await expect(impatient.check(run.id, { claim: "done" })).rejects.toMatchObject({ code: "claim_pending" });
  });
});

describe("guard on a service", () => {
  test("gives the agent its feedback and only its run's token", async () => {
    const { donewhen, as, exec } = await remote();
    const heard = [];
    const result = await donewhen.guard(
      { ...CONTRACT, attempts: 3, isolation: "required" },
      { params },
      async (run) => {
        heard.push(run.feedback);
        await expect((await as(run.token)).check(run.id)).rejects.toMatchObject({ code: "forbidden" });
        if (run.attempt === 2) await exec(HOLD + NOTE);
      },
    );
    expect(result).toMatchObject({ verdict: "done", finding: "confirmed", attempt: 2, isolation: "remote" });
    expect(heard).toEqual(["", "not done\n- Is the customer's problem really over?"]);
  });

  test("sees harm that an agent does after claiming a green for itself", async () => {
    const { donewhen, as, exec } = await remote();
    const result = await donewhen.guard(CONTRACT, { params }, async ({ id, token }) => {
      await exec(HOLD + NOTE);
      expect((await (await as(token)).claim(id)).verdict).toBe("done");
      await exec(REFUND);
    });
    expect(result).toMatchObject({ verdict: "not_done", incidents: [expect.anything()] });
  });

  test("records a crash and a timeout as such", async () => {
    const { donewhen } = await remote();
    const crashed = await donewhen.guard(CONTRACT, { params }, () => Promise.reject(new Error("no model")));
    expect(crashed).toMatchObject({ finding: "crashed", message: "no model" });
    const late = await donewhen.guard({ ...CONTRACT, timeout: "1s" }, { params }, ({ signal }) =>
      once(signal, "abort"),
    );
    expect(late).toMatchObject({ verdict: "not_done", claim: "timed_out", attempt: 1 });
  });

  test("does not start the agent again for a job that is delivered twice", async () => {
    const { donewhen, exec } = await remote();
    const job = () => donewhen.guard(CONTRACT, { params, idempotencyKey: "job-7" }, () => exec(HOLD + NOTE));
    const first = await job();
    expect([first.verdict, await job()]).toEqual(["done", first]);
  });
});

test("the recipe in the docs guards an agent", async () => {
  const { store, url, tokens, exec } = await remote();
  await store({ attempts: 2 });
  const [, recipe] = /```ts\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/remote.md"), "utf8"));
  const file = join(temporaryFolder(), "recipe.mjs");
  const { outputText } = ts.transpileModule(recipe.replace("A-1042", params.order), {
    compilerOptions: { module: "esnext", target: "esnext" },
  });
  writeFileSync(
    file,
    `const myAgent = (task, feedback) => feedback && fetch(process.env.DESK);\n${outputText}`.replace(
      '"donewhen"',
      JSON.stringify(pathToFileURL(join(ROOT, "dist/index.mjs"))),
    ),
  );
  const desk = await serveApi(() => exec(HOLD + NOTE).then(() => ({})));
  const env = { DONEWHEN_URL: url(), DONEWHEN_TOKEN: tokens.owner, DESK: desk.url };
  expect((await promisify(execFile)(process.execPath, [file], { env })).stdout).toBe("done confirmed\n");
});
