import { expect, test } from "vitest";
import { createApp } from "../../src/front/service/api/app.ts";
import { defaultSettings } from "../../src/front/service/service.ts";
import { openService } from "../../src/front/service/start.ts";
import { createToken, revokeToken } from "../../src/front/service/tokens.ts";
import { HOLD, NOTE, params } from "../support/desk.ts";
import { CONTRACT, served } from "./served.ts";

const READERS = ["reader", "reviewer", "owner"];
const REVIEWERS = ["reviewer", "owner"];
const OWNERS = ["owner"];
const NOBODY = ["none", "malformed", "forged", "revoked"];

/** Written out here, so that the routes are held to this table and not to their own declarations. */
const ROUTES = {
  "GET /healthz": ["anyone"],
  "GET /openapi.json": ["anyone"],
  "GET /metrics": [READERS],
  "PUT /v1/contracts/:name": [OWNERS, CONTRACT],
  "GET /v1/contracts/:name": [OWNERS],
  "GET /v1/contracts": [READERS],
  "POST /v1/runs": [OWNERS, { contract: "late-delivery", params }],
  "GET /v1/runs": [READERS],
  "GET /v1/runs/:id": [READERS],
  "POST /v1/runs/:id/claim": [["own run"], { status: "done" }],
  "GET /v1/runs/:id/claim": [["own run"]],
  "POST /v1/runs/:id/turns": [["own run", "owner"], {}],
  "POST /v1/runs/:id/check": [OWNERS, {}],
  "POST /v1/runs/:id/reviews": [REVIEWERS, { check: "3", accepted: true }],
  "GET /v1/runs/:id/gate": [READERS],
  "GET /v1/runs/:id/history": [READERS],
  "GET /v1/runs/:id/receipt": [READERS],
  "GET /v1/runs/:id/subject": [READERS],
  "GET /v1/reviews": [READERS],
  "GET /v1/overview": [READERS],
  "GET /v1/key": [READERS],
  "GET /v1/webhook-secret": [OWNERS],
};

test("every route answers each kind of token, and none, as its role says", async () => {
  const { seal, exec, as, tokens, home } = await served();
  const other = await seal();
  const run = await seal({ done: [...CONTRACT.done, { review: "Kind?" }] });
  await exec(HOLD + NOTE);
  await run.claim();
  const { token: revoked } = await home.ledger.transaction((ledger) => createToken(ledger, "owner"));
  await revokeToken(home.ledger, revoked);
  const forged = tokens.owner.slice(0, -64) + "0".repeat(64);
  const callers = {
    none: undefined,
    malformed: "letmein",
    forged,
    revoked,
    "own run": run.token,
    "other run": other.token,
    ...tokens,
  };

  for (const [route, [allowed, body]] of Object.entries(ROUTES)) {
    const [method, path] = route.replace(":id", run.id).replace(":name", "late-delivery").split(" ");
    for (const [caller, token] of Object.entries(callers)) {
      const { status, body: answer } = await as(token)(method, path, body);
      const refusal = NOBODY.includes(caller) ? "401 unauthorized" : "403 forbidden";
      const expected = allowed === "anyone" || allowed.includes(caller) ? "ok" : refusal;
      expect(status < 300 ? "ok" : `${status} ${answer.error?.code}`, `${route} as ${caller}`).toBe(expected);
    }
  }
});

test("that table, the app and the OpenAPI document have the same routes", async () => {
  const { home, as } = await served();
  const service = await openService(home, defaultSettings(), new AbortController().signal);
  const declared = createApp(service)
    .routes.filter(({ path }) => path.startsWith("/v1"))
    .map(({ method, path }) => `${method} ${path}`);
  await service.queue.close();
  expect(declared.sort()).toEqual(
    Object.keys(ROUTES)
      .filter((route) => route.includes("/v1"))
      .sort(),
  );
  const { paths, openapi } = (await as(undefined)("GET", "/openapi.json")).body;
  const documented = Object.entries(paths).flatMap(([path, methods]) =>
    Object.keys(methods).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/, ":$1")}`),
  );
  expect([openapi, [...documented, "GET /openapi.json"].sort()]).toEqual(["3.1.0", Object.keys(ROUTES).sort()]);
});

test("bad requests get one shape of error, and record nothing", async () => {
  const { seal, owner, url } = await served({ maxBody: 4096 });
  const run = await seal();
  const faults = [
    [await run.claim("{"), 400, "not JSON"],
    [await run.claim("[]"), 400, "object"],
    [await run.claim({ staus: "crashed" }), 400, 'Did you mean "status"'],
    [await run.claim({ status: "finished" }), 400, "gave_up"],
    [await run.claim({ message: "x".repeat(5000) }), 413, "4096"],
    [await owner("GET", `${run.path}/gate?wait=soon`), 400, "wait"],
    [await owner("GET", "/v1/runs?limit=0"), 400, "limit"],
    [await owner("GET", "/v1/runs/run-0"), 404, "no run"],
    [await owner("GET", "/v1/runs/%00"), 404, "no run"],
    [await owner("GET", "/v1/contracts/%00"), 404, "no contract"],
    [await owner("DELETE", run.path), 404, "no such route"],
  ];
  for (const [{ status, body }, expected, words] of faults) {
    expect([status, body]).toEqual([
      expected,
      { error: { code: expect.any(String), message: expect.stringContaining(words) } },
    ]);
  }
  const unmeasured = {
    method: "POST",
    body: new Blob(["x".repeat(9000)]).stream(),
    duplex: "half",
    headers: { authorization: `Bearer ${run.token}` },
  };
  expect((await fetch(`${url()}${run.path}/claim`, unmeasured)).status).toBe(413);
  expect((await run.history()).claims).toEqual([]);
});

test("a token that asks too often is slowed, and others are not", async () => {
  const { reader, owner } = await served({ rate: 1 });
  const answers = await Promise.all(Array.from({ length: 40 }, () => reader("GET", "/v1/key")));
  const slowed = answers.find(({ status }) => status === 429);
  expect([slowed.body.error.code, slowed.headers.get("retry-after")]).toEqual(["rate_limited", "1"]);
  expect((await owner("GET", "/v1/key")).status).toBe(200);
});

test("pages hold each run once, filters narrow them, and metrics count them", async () => {
  const { seal, reader } = await served();
  const runs = [];
  for (const agent of ["a", "b", "a", "b", "a"]) runs.unshift(await seal({}, { agent }));
  await runs[2].claim();
  const ids = async (query, cursor = "") => {
    const { runs: page, next } = (await reader("GET", `/v1/runs?limit=2&${query}${cursor}`)).body;
    return [...page.map(({ run }) => run), ...(next === null ? [] : await ids(query, `&cursor=${next}`))];
  };
  expect(await ids("")).toEqual(runs.map(({ id }) => id));
  expect(await ids("agent=a&verdict=open")).toEqual([runs[0].id, runs[4].id]);
  expect(await ids("finding=false_completion")).toEqual([runs[2].id]);
  const { text } = await reader("GET", "/metrics");
  expect(text).toContain(
    'donewhen_verdicts_total{contract="late-delivery",verdict="not_done",finding="false_completion"} 1',
  );
  expect(text).toContain('route="/v1/runs/:id/claim",status="200"');
});
