import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { localTokenStore, SharedTokens } from "../../src/sources/http/token-store.ts";
import { Home } from "../../src/store/home.ts";
import { Reply, serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";

/** Each refresh token works once, and one that comes again is counted. `state.hook` may answer in its place. */
async function rotatingApi() {
  const state = { issued: 0, reused: 0, isRevoked: false, hook: undefined };
  const rotate = (body) => {
    if (new URLSearchParams(body).get("refresh_token") !== `refresh-${state.issued}`) {
      state.reused++;
      return new Reply(400, { error: "invalid_grant" });
    }
    Object.assign(state, { issued: state.issued + 1, isRevoked: false });
    return { access_token: `access-${state.issued}`, refresh_token: `refresh-${state.issued}`, expires_in: 3600 };
  };
  const api = await serveApi(({ path, body, headers }) => {
    if (path !== "/token") {
      return !state.isRevoked && headers.authorization === `Bearer access-${state.issued}`
        ? [{ id: 1 }]
        : new Reply(401);
    }
    const { hook } = state;
    state.hook = undefined;
    return hook ? hook(() => rotate(body)) : rotate(body);
  });
  const oauth2 = { token_url: "/token", client_id: "app", refresh_token: "refresh-0" };
  const source = { http: api.url, timeout: "1s", auth: { oauth2 }, tables: { t: { get: "/t" } } };
  return { state, contract: { donewhen: 1, sources: { api: source }, done: "nothing" } };
}

describe.for(["a folder", "PostgreSQL"])("with tokens kept in %s", { timeout: 90_000 }, (kind) => {
  const it = test.skipIf(kind === "PostgreSQL" && postgres.skip);
  const databaseUrl = async () => (kind === "PostgreSQL" ? (await postgres.create()).place : "");

  /** After one read that works, with an access token that then stops working. */
  async function dueForRenewal() {
    const { state, contract } = await rotatingApi();
    const { start } = project({ "c.done.yaml": contract });
    const env = { DONEWHEN_DATABASE_URL: await databaseUrl() };
    const peek = () => start(["peek", "c.done.yaml"], env);
    const read = async () => (await peek().ended).code;
    expect(await read()).toBe(0);
    state.isRevoked = true;
    return { state, peek, read };
  }

  it("a process that is told to wait keeps its turn, and no token is sent twice", async () => {
    const { state, read } = await dueForRenewal();
    let second: Promise<number> | undefined;
    state.hook = () => {
      second = read();
      return new Reply(429, {}, { "retry-after": "7" });
    };
    expect([await read(), await second, await read()]).toEqual([0, 0, 0]);
    expect(state).toMatchObject({ issued: 2, reused: 0 });
  });

  it("a process that sleeps through its turn takes the tokens that another has fetched", async () => {
    const { state, peek, read } = await dueForRenewal();
    const sleeper = peek();
    onTestFinished(() => void sleeper.child.kill("SIGKILL"));
    state.hook = () => {
      sleeper.child.kill("SIGSTOP");
      return new Reply(503);
    };
    await vi.waitUntil(() => state.hook === undefined, 30_000);
    expect(await read()).toBe(0);
    sleeper.child.kill("SIGCONT");
    expect((await sleeper.ended).code).toBe(0);
    state.isRevoked = true;
    expect(await read()).toBe(0);
    expect(state).toMatchObject({ issued: 3, reused: 0 });
  });

  it("a process that is killed in its turn leaves the token to the next", async () => {
    const { state, peek, read } = await dueForRenewal();
    const { child, ended } = peek();
    state.hook = () => {
      child.kill("SIGKILL");
      return new Reply(503);
    };
    await ended;
    expect(await read()).toBe(0);
  });

  it("a refresh token is kept that comes later than the timeout, or without an access token", async () => {
    const { state, read } = await dueForRenewal();
    state.hook = (rotate) => sleep(1500, rotate());
    expect(await read()).toBe(0);
    Object.assign(state, { isRevoked: true, hook: (rotate) => ({ ...rotate(), access_token: null }) });
    expect([await read(), await read()]).toEqual([4, 0]);
    expect(state.reused).toBe(0);
  });

  it("tokens that arrive late do not replace newer ones", async () => {
    const home = await Home.open(temporaryFolder(), undefined, await databaseUrl());
    onTestFinished(() => home.close());
    const store = new SharedTokens(home.tokenStore ?? localTokenStore(home.path), "client");
    const pair = (name) => ({ access: name, expiresAt: 0, refresh: name });
    const get = (renew, lease) => store.get(() => true, renew, lease);
    await get(async () => {
      await get(async () => pair("newer"), 1000);
      return pair("late");
    }, -1);
    expect(await get(async () => pair("third"), 1000)).toEqual(pair("newer"));
  });
});

test("prove gives its reset command the slot and the parameters", async () => {
  const { contract } = await rotatingApi();
  const { library, workspace, path } = project();
  const reset = `echo "$DONEWHEN_SLOT $DONEWHEN_REPEAT $DONEWHEN_PARAM_id" >> '${path("seen")}'`;
  const options = { workspace, repeat: 1, reset, params: { id: "A" } };
  await (await library()).prove({ ...contract, params: { id: "string" } }, options, () => {});
  expect(readFileSync(path("seen"), "utf8")).toMatch(/^1 1 A$/m);
});

test("prove leaves the newest refresh token in the owner's home", async () => {
  const { state, contract } = await rotatingApi();
  const { library, workspace, seal } = project();
  await (await library()).prove(contract, { workspace, repeat: 1, reset: "true" }, () => {});
  state.isRevoked = true;
  expect((await (await seal(contract)).check()).verdict).toBe("done");
});
