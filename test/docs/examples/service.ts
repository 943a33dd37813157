import { expect, onTestFinished } from "vitest";
import { overHttp, overStdio } from "../../mcp/client.ts";
import { PATIENT, request } from "../../service/served.ts";
import { serveApi } from "../../support/api.ts";
import { postgres } from "../../support/systems.ts";
import { LATE, readerOfDemo, swap } from "../reader.ts";
import { shownText, shownValue } from "../shown.ts";
import { CLAUDE, MY_AGENT } from "./runs.ts";

const SEAL = { contract: "late-delivery", params: { order: "A-1042" } };

/** The service on a free port in the demo's folder, with `./agent` as the careful agent. */
async function servedDemo() {
  const place = await readerOfDemo();
  place.script("agent", "exec node agent.mjs careful");
  const { child, printed, ended } = place.start(["serve", "--port", "0"]);
  onTestFinished(async () => {
    child.kill("SIGKILL");
    await ended;
  });
  await expect.poll(() => printed.stdout, PATIENT).toContain("Listening");
  const [url, owner] = [/http:\S+/, /dw_\S+/].map((pattern) => pattern.exec(printed.stdout)[0]);
  /** Stores the demo's contract with more keys, and seals it. */
  async function sealWith(keys) {
    await request(url, owner, "PUT", "/v1/contracts/late-delivery", place.read("late-delivery.done.yaml") + keys);
    return (await request(url, owner, "POST", "/v1/runs", SEAL)).body;
  }
  return { ...place, printed, url, owner, sealWith };
}

/** Starts a host's entry for `donewhen mcp`, with only the variables that it passes on. */
function connect({ env }, { command, args }, variables) {
  expect([command, args[0]]).toEqual(["donewhen", "mcp"]);
  return overStdio({ DONEWHEN_HOME: env.DONEWHEN_HOME, ...variables }, args.slice(1));
}

export const SERVICE = [
  {
    page: "docs/service.md",
    name: "the service greets as shown, and the script guards the demo's agent",
    blocks: ["$ donewhen serve", "set -e"],
    needs: ["curl", "jq"],
    async run(session, script) {
      const { printed, url, owner, shell } = await servedDemo();
      expect(printed.stdout).toEqual(
        shownText(swap(session, { "$ donewhen serve\n": "", "http://127.0.0.1:7470": url })),
      );
      const variables = { URL: url, OWNER: owner };
      expect(await shell(script, { variables })).toMatch(/next step\n$/);
    },
  },
  {
    page: "docs/service.md",
    name: "a webhook is as shown",
    blocks: ["notify:", '"run.verdict"'],
    async run(keys, webhook) {
      const { url, sql, sealWith } = await servedDemo();
      const receiver = await serveApi(() => ({}));
      const { run, token } = await sealWith(swap(keys, { "https://example.com": receiver.url }));
      sql("desk.db", "INSERT INTO comments VALUES (4, 20, 'agent', 'CASE-7')");
      await request(url, token, "POST", `/v1/runs/${run}/claim`, { status: "done" });
      await expect.poll(() => receiver.requests, PATIENT).toHaveLength(1);
      expect(JSON.parse(receiver.requests[0].body)).toEqual(shownValue({ ...JSON.parse(webhook), timestamp: "…Z" }));
    },
  },
  {
    page: "docs/remote.md",
    name: "the command, the stop hook and the library go through the service",
    blocks: ["export DONEWHEN_URL", "hook install", "import { open }"],
    async run(commands, hook, library) {
      const { url, owner, shell, program, install } = await servedDemo();
      install("claude", CLAUDE);
      const local = swap(commands, { "https://donewhen.example.com": url, "dw_tok-…": owner });
      const printed = await shell(`${local}${hook}donewhen list`);
      expect(printed.match(/^run-\w+ .* DONE +confirmed/gm)).toHaveLength(2);
      const variables = `Object.assign(process.env, { DONEWHEN_URL: "${url}", DONEWHEN_TOKEN: "${owner}" });`;
      const agent = swap(MY_AGENT, { "(task, cwd)": "()", "cwd, ": "" });
      expect(await program([agent, variables, library].join("\n"))).toBe("done confirmed\n");
    },
  },
  {
    page: "docs/web.md",
    name: "a reviewer's token is made",
    blocks: ["token create"],
    async run(command) {
      const { shell } = await readerOfDemo();
      expect(await shell(`${command}donewhen token list`)).toMatch(/^dw_tok-.*reviewer.*Rae$/ms);
    },
  },
  {
    page: "docs/mcp.md",
    name: "the server that is added answers a claim as shown",
    blocks: ["claude mcp add", '"attempts_left"'],
    async run(commands, answer) {
      const place = await readerOfDemo();
      const hinted = { "    as: ticket\n": "    as: ticket\n    hint: Is the customer's problem really over?\n" };
      place.write("late-delivery.done.yaml", `${swap(place.read("late-delivery.done.yaml"), hinted)}attempts: 2`);
      place.install("claude", 'echo "$@" > added');
      await place.shell(commands);
      const [command, ...args] = place.read("added").trim().split(" -- ")[1].split(" ");
      const { call } = await connect(place, { command, args });
      expect(await call("claim_done")).toEqual(shownValue(JSON.parse(answer)));
    },
  },
  {
    page: "docs/mcp.md",
    name: "the hosts' settings lead to the run's task",
    blocks: ["mcpServers", "[mcp_servers"],
    async run(claude, codex) {
      const place = await servedDemo();
      const local = await place.json(["seal", ...LATE]);
      const remote = await place.sealWith("");
      const values = { "${DONEWHEN_RUN:-}": local.run, "${DONEWHEN_TOKEN}": remote.token };
      const { mcpServers } = JSON.parse(swap(claude, { ...values, "https://donewhen.example.com": place.url }));
      const { url, headers } = mcpServers["donewhen-service"];

      // The values of this TOML are JSON too.
      const entry = Object.fromEntries(
        [...codex.matchAll(/^(\w+) = (.*)/gm)].map(([, key, value]) => [key, JSON.parse(value)]),
      );
      const hostsOwn = { DONEWHEN_URL: place.url, DONEWHEN_TOKEN: remote.token };
      const passedOn = Object.fromEntries(entry.env_vars.map((name) => [name, hostsOwn[name] ?? ""]));

      const clients = await Promise.all([
        connect(place, mcpServers.donewhen, mcpServers.donewhen.env),
        overHttp(url, headers.Authorization.replace("Bearer ", "")),
        connect(place, entry, passedOn),
      ]);
      const tasks = await Promise.all(clients.map(({ call }) => call("get_task")));
      expect(tasks.map(({ run }) => run)).toEqual([local.run, remote.run, remote.run]);
    },
  },
  {
    page: "docs/operations.md",
    name: "a home moves to PostgreSQL, and gets a new key there",
    blocks: ["ledger move", "key --rotate"],
    skip: postgres.skip,
    needs: ["openssl"],
    async run(move, rotate) {
      const { json, shell } = await readerOfDemo();
      const database = await postgres.create();
      const { run } = await json(["seal", ...LATE]);
      await shell(swap(move, { "postgres://…": database.place }));
      const variables = { DONEWHEN_DATABASE_URL: database.place };
      await shell(rotate, { variables });
      const afterwards = await shell("donewhen list && donewhen ledger verify", {
        variables: { ...variables, DONEWHEN_SIGNING_KEY: "new.pem" },
      });
      expect(afterwards).toMatch(new RegExp(`^${run}.*^INTACT`, "ms"));
    },
  },
];
