import { spawnSync } from "node:child_process";
import { chmodSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { project, ROOT } from "../support/project.ts";
import { PATIENT, request } from "./served.ts";

const CONTRACT = `donewhen: 1
task: Order \${order} is late.
params: { order: string }
sources: { desk: { export: tickets.csv } }
done: [{ record: desk.tickets, where: { id: "\${order}" }, expect: { status: hold }, hint: Is it over? }]
attempts: 2
`;
const tickets = (status) => `id,status\nA-1042,${status}\n`;
const desk = () => project({ "late-delivery.done.yaml": CONTRACT, "tickets.csv": tickets("open") });

async function serve(place, env = {}) {
  const started = place.start(["serve", "--port", "0"], env);
  onTestFinished(() => void started.child.kill("SIGKILL"));
  await expect.poll(() => started.printed.stdout, PATIENT).toContain("Listening");
  const [url, token] = [/http:\S+/, /dw_\S+/].map((pattern) => pattern.exec(started.printed.stdout)?.[0]);
  return { ...started, url, token };
}

async function openRun({ url, token }, contract = CONTRACT) {
  await request(url, token, "PUT", "/v1/contracts/late-delivery", contract);
  return (await request(url, token, "POST", "/v1/runs", { contract: "late-delivery", params: { order: "A-1042" } }))
    .body;
}

/** The first block of code in that language after a heading. */
function recipe(language, page = "service", heading = "# ") {
  const text = readFileSync(join(ROOT, `docs/${page}.md`), "utf8");
  return new RegExp(`^\`\`\`${language}\n(.*?)^\`\`\``, "ms").exec(text.slice(text.indexOf(heading)))[1];
}

test("serve needs no setup, shows its first token once, and loses no claim when it is killed", async () => {
  const place = desk();
  const first = await serve(place);
  expect(first.url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const { run, token } = await openRun(first, `${CONTRACT}retry_for: 1m`);
  expect((await request(first.url, token, "POST", `/v1/runs/${run}/claim?wait=0`, {})).status).toBe(202);
  first.child.kill("SIGKILL");
  const { stderr } = await first.ended;
  place.write("tickets.csv", tickets("hold"));

  const second = await serve(place);
  expect(second.token).toBeUndefined();
  expect((await request(second.url, first.token, "GET", `/v1/runs/${run}/gate?wait=20`)).status).toBe(200);
  expect((await place.cli(["ledger", "verify"])).code).toBe(0);
  expect(
    stderr
      .trim()
      .split("\n")
      .map((line) => JSON.parse(line)),
  ).toContainEqual(expect.objectContaining({ level: "info", msg: "sealed", run }));
  for (const secret of [first.token, token]) expect(place.stored() + stderr).not.toContain(secret.slice(-64));
});

test("a token works from its creation to its revocation, and SIGTERM answers those who wait", async () => {
  const place = desk();
  const service = await serve(place);
  const { run } = await openRun(service);
  const waiting = request(service.url, service.token, "GET", `/v1/runs/${run}/gate?wait=300`);
  const token = (await place.cli(["token", "create", "--role", "reader", "--name", "ci"])).stdout.trim();
  const status = async () => (await request(service.url, token, "GET", "/v1/runs")).status;
  expect(await status()).toBe(200);
  const [listed] = JSON.parse((await place.cli(["token", "list", "--json"])).stdout).tokens;
  expect(listed).toMatchObject({ role: "reader", name: "ci", revoked_at: null });
  await place.cli(["token", "revoke", listed.id]);
  expect(await status()).toBe(401);

  const taken = await place.json(["serve", "--port", new URL(service.url).port]);
  expect([taken.code, taken.error.message]).toEqual([2, expect.stringContaining("another program")]);
  service.child.kill("SIGTERM");
  expect(await waiting).toMatchObject({ status: 409, body: { final: false } });
  expect((await service.ended).code).toBe(0);
});

test("a worker without PostgreSQL, and a flag that makes no sense, are refused", async () => {
  const { json } = desk();
  expect((await json(["worker"])).error.message).toContain("DONEWHEN_DATABASE_URL");
  expect((await json(["serve", "--retain", "30"])).error.message).toContain("--retain");
});

test.skipIf(lacks("curl") || lacks("jq"))("the shell recipe goes on only when the record says done", async () => {
  const place = desk();
  const { url, token } = await serve(place);
  const withAgent = (status) => {
    place.write("agent", `#!/bin/sh\nprintf '${tickets(status)}' > tickets.csv`);
    chmodSync(place.path("agent"), 0o755);
    const env = { PATH: process.env.PATH, URL: url, OWNER: token };
    return spawnSync("sh", ["-c", recipe("sh").replace("wait=30", "wait=1")], {
      cwd: place.workspace,
      env,
      encoding: "utf8",
    });
  };
  expect(withAgent("solved")).toMatchObject({ status: 22, stdout: expect.stringContaining('"verdict":"not_done"') });
  expect(withAgent("hold")).toMatchObject({ status: 0, stdout: expect.stringContaining("next step") });
});

test.skipIf(lacks("sqlite3"))(
  "a backup of a running service restores its tokens, contracts and open runs",
  async () => {
    const place = desk();
    const first = await serve(place);
    const { run, token } = await openRun(first);
    const env = { PATH: process.env.PATH, DONEWHEN_HOME: place.home, BACKUP: `${place.home}-copy` };
    const script = `set -e; donewhen() { "${process.execPath}" "${ROOT}/dist/cli.js" "$@"; }\n${recipe("sh", "operations", "## Backup")}`;
    expect(spawnSync("sh", ["-c", script], { env, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });

    const { url } = await serve(place, { DONEWHEN_HOME: env.BACKUP });
    place.write("tickets.csv", tickets("hold"));
    expect((await request(url, token, "POST", `/v1/runs/${run}/claim`, { message: "Done." })).body.verdict).toBe(
      "done",
    );
    expect((await request(url, first.token, "GET", "/v1/contracts/late-delivery")).body.text).toBe(CONTRACT);
  },
);
