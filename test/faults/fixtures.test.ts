import { cpSync, existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Database } from "../../src/io/sqlite.ts";
import { project, ROOT } from "../support/project.ts";

const FIXTURES = join(ROOT, "test/faults/fixtures");
const having = (name) => readdirSync(FIXTURES).filter((version) => existsSync(join(FIXTURES, version, name)));

// If one of these fails, mend the code or add a migration. The fixtures stand for what users have on their disks.
describe.each(having("home"))("from version %s", (version) => {
  const text = (name) => readFileSync(join(FIXTURES, version, name), "utf8");
  const ids = JSON.parse(text("ids.json"));
  const moved = () => {
    const { home, path, write, cli } = project({ "tickets.csv": text("tickets.csv") });
    cpSync(join(FIXTURES, version, "home"), home, { recursive: true });
    const json = async (...args) =>
      JSON.parse((await cli([...args, "--json"], { DESK_EXPORT: path("tickets.csv") })).stdout);
    return { write, cli, json, hold: () => write("tickets.csv", text("tickets.csv").replace("late", "hold")) };
  };

  test("an open run is judged against its seal, and the ledger goes on intact", async () => {
    const { write, json, hold } = moved();
    hold();
    expect(await json("check", ids.open)).toMatchObject({ verdict: "done" });
    write("tickets.csv", text("tickets.csv").replace("late", "hold").replace("a@", "c@"));
    expect(await json("check", ids.open)).toMatchObject({ verdict: "not_done", unexpected: [{ key: { id: "1" } }] });
    expect(await json("ledger", "verify")).toMatchObject({ intact: true });
  });

  test("a scored run and an eval keep their figures", async () => {
    const { json } = moved();
    expect(await json("report", ids.scored)).toMatchObject({
      verdict: "done",
      score: { value: 480, uplift: 0.9, net: 0.89 },
    });
    expect(await json("report", ids.eval)).toMatchObject({ runs: 2, pass_at_k: { 1: 0.5, 2: 1 } });
  });

  test("each run and the eval have a page", async () => {
    const { cli } = moved();
    for (const id of Object.values(ids)) {
      const { code, stdout } = await cli(["report", id, "--format", "html"]);
      expect([code, stdout]).toEqual([0, expect.stringContaining("donewhen receipt verify")]);
    }
  });

  test("a receipt verifies", async () => {
    const { write, cli, json } = moved();
    write("key.pem", (await cli(["key"])).stdout);
    const verified = await json("receipt", "verify", join(FIXTURES, version, "receipt.json"), "--key", "key.pem");
    expect(verified).toMatchObject({ run: ids.scored, verdict: "done" });
  });

  test("a contract is sealed and met", async () => {
    const { json, hold } = moved();
    const { run } = await json("seal", join(FIXTURES, version, "hold.done.yaml"), "--param", "order=A-2");
    hold();
    expect(await json("check", run)).toMatchObject({ verdict: "done" });
  });
});

test.for(having("large"))("large snapshots of %s open", async (version) => {
  const { home, path, json, cli } = project();
  cpSync(join(FIXTURES, version, "large/home"), home, { recursive: true });
  const steps = JSON.parse(readFileSync(join(FIXTURES, version, "large/steps.json"), "utf8"));
  const database = new Database(path("app.db"));
  for (const { sql } of steps) database.exec(sql);
  database.close();
  const check = (run) => json(["check", run], { DESK_EXPORT: path("app.db") });
  expect(await check(steps[0].run)).toMatchObject({ verdict: "not_done", unexpected: [{ key: { id: "350" } }] });
  expect(await check(steps[1].run)).toMatchObject({ verdict: "done" });
  expect((await cli(["ledger", "verify"])).code).toBe(0);
});
