import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { describe, expect, onTestFinished, test } from "vitest";
import { newPrivatePem } from "../../src/core/receipt/signing.ts";
import { startService } from "../../src/front/service/start.ts";
import { Database } from "../../src/io/sqlite.ts";
import { moveHome } from "../../src/run/move-home.ts";
import { Home } from "../../src/store/home.ts";
import { CONTRACT, served } from "../service/served.ts";
import { Reply, serveApi } from "../support/api.ts";
import { HOLD, NOTE, params } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { postgres, temporaryFolder } from "../support/systems.ts";

const NOTHING = { sources: { db: { export: "t.json" } }, done: "nothing" };

async function toMove(signingKey?) {
  const system = await postgres.create();
  const files = project({ "t.json": [{ id: 1 }] });
  const run = await files.seal(NOTHING);
  const move = async (folder = files.home) => {
    const home = await Home.open(folder, signingKey, null);
    return moveHome(home, system.place, signingKey !== undefined).finally(() => home.close());
  };
  const counts = () => system.rows("SELECT (SELECT count(*) FROM donewhen.entries), count(*) FROM donewhen.snapshots");
  return { ...files, system, run, move, counts };
}

describe.skipIf(postgres.skip)("ledger move", () => {
  test("takes a service's tokens, contracts, receipts and open runs to a machine that has only the URL", async () => {
    const before = await served();
    const { place: url } = await postgres.create();
    const run = await before.seal();
    const receipt = (await before.reader("GET", `${run.path}/receipt`)).body;
    const moved = await before.place.cli(["ledger", "move", "--json"], { DONEWHEN_DATABASE_URL: url });
    expect(JSON.parse(moved.stdout)).toMatchObject({ snapshots: 1, stores_key: true });
    expect(moved.stderr).toContain("holds the private signing key");

    const home = await Home.open(temporaryFolder(), undefined, url);
    const after = await startService(home, { port: 0, workspace: before.place.workspace, logLevel: "silent" });
    onTestFinished(() => after.stop().then(() => home.close()));
    const [owner, agent] = await Promise.all(
      [before.tokens.owner, run.token].map((token) => open({ url: after.url, token })),
    );
    expect(await owner.receipt(run.id)).toEqual(receipt);
    expect((await owner.seal(CONTRACT.name, { params })).task).toBe(run.task);
    await before.exec(HOLD + NOTE);
    expect((await agent.claim(run.id)).verdict).toBe("done");
  });

  test("copies only what is new when it is run again", async () => {
    const { move, run, counts } = await toMove();
    expect(await move()).toMatchObject({ entries: 2, snapshots: 1 });
    expect((await move()).entries).toBe(0);
    await run.check();
    expect((await move()).entries).toBe(3);
    expect(await counts()).toEqual([["5", "1"]]);
  });

  test("leaves out the private key where one is supplied, and still trusts the old one", async () => {
    const key = newPrivatePem();
    const { move, system, cli } = await toMove(key);
    expect((await move()).stores_key).toBe(false);
    expect(JSON.stringify(await system.rows("SELECT * FROM donewhen.vault"))).not.toContain("PRIVATE");
    const env = { DONEWHEN_HOME: temporaryFolder(), DONEWHEN_DATABASE_URL: system.place, DONEWHEN_SIGNING_KEY: key };
    expect((await cli(["ledger", "verify"], env)).code).toBe(0);
  });

  test("hands a refresh token that is good once to machines that then take turns with it", async () => {
    const { seal, move, system } = await toMove();
    const issued = { count: 0 };
    const api = await serveApi(({ path, body, headers }) => {
      if (path !== "/token")
        return headers.authorization === `Bearer access-${issued.count}` ? [{ id: 1 }] : new Reply(401);
      if (new URLSearchParams(body).get("refresh_token") !== `refresh-${issued.refresh ?? 0}`) return new Reply(400);
      issued.refresh = ++issued.count;
      return { access_token: `access-${issued.count}`, refresh_token: `refresh-${issued.count}`, expires_in: 3600 };
    });
    const oauth2 = {
      token_url: `${api.url}/token`,
      client_id: "app",
      client_secret: "app-secret",
      refresh_token: "refresh-0",
    };
    const run = await seal({
      sources: { api: { http: api.url, auth: { oauth2 }, tables: { t: { get: "/t" } } } },
      done: "nothing",
    });
    await move();
    issued.count++;
    const check = async () => {
      const machine = await open({ home: temporaryFolder(), databaseUrl: system.place });
      return (await machine.check(run.id).finally(machine.close)).verdict;
    };
    expect(await Promise.all([check(), check(), check()])).toEqual(["done", "done", "done"]);
    expect(api.requests.filter(({ path }) => path === "/token")).toHaveLength(2);
  });

  test("refuses a database that holds another history", async () => {
    const { move, counts } = await toMove();
    const other = project({ "t.json": [] });
    await (await other.seal(NOTHING)).check();
    await move();
    await expect(move(other.home)).rejects.toMatchObject({ code: "ledger_conflict" });
    expect(await counts()).toEqual([["2", "1"]]);
  });

  test.for(["entry", "snapshot"])("moves nothing of a home with an altered %s", async (what) => {
    const { move, home, counts } = await toMove();
    const raw = new Database(join(home, "ledger.sqlite"));
    if (what === "entry") raw.exec("DROP TRIGGER entries_stay; UPDATE entries SET body = '{}' WHERE seq = 1");
    else writeFileSync(join(home, "snapshots", readdirSync(join(home, "snapshots"))[0]), "altered");
    raw.close();
    await expect(move()).rejects.toMatchObject({ code: "ledger_damaged" });
    expect(await counts()).toEqual([["0", "0"]]);
  });
});
