import { once } from "node:events";
import { createServer } from "node:http";
import { createServer as createTcpServer } from "node:net";
import fc from "fast-check";
import { describe, expect, onTestFinished, test } from "vitest";
import { isListening } from "../../src/io/listening.ts";
import { keptCommand } from "../../src/sandbox/keep-running.ts";
import { PATIENT, served } from "../service/served.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { freePort } from "../support/server-process.ts";

/** A server that answers 503 until `answer` is set. */
async function site() {
  const state = { asked: [], answer: (response) => response.writeHead(503).end() };
  const server = createServer((request, response) => {
    state.asked.push(request.url);
    state.answer(response, request);
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return Object.assign(state, { url: `http://127.0.0.1:${server.address().port}`, server });
}

async function judged(check, answer) {
  const app = await site();
  const run = await project().seal({ done: [{ url: `${app.url}/version`, ...check }] });
  app.answer = answer;
  const { verdict, checks } = await run.check();
  return { verdict, reason: checks[0].reason, asked: app.asked };
}

const sends =
  (body, status = 200, headers = {}) =>
  (response) =>
    response.writeHead(status, headers).end(body);
const VERSION = { expect: { status: 200, "json.version": "2.0.0" } };

describe("a url check", () => {
  test.each([
    ["passes on the expected JSON", VERSION, sends('\ufeff{"version": "2.0.0"}'), "done", undefined],
    [
      "names a wrong value",
      VERSION,
      sends('{"version": "1.0.0"}'),
      "not_done",
      'json.version is "1.0.0", expected "2.0.0"',
    ],
    ["fails on a body that is not JSON", VERSION, sends("<h1>2.0.0</h1>"), "not_done", "the body is not JSON"],
    ["drops a closing line break", { expect: { body: "ok" } }, sends("ok\n"), "done", undefined],
    [
      "keeps every digit",
      { expect: { "json.id": "9007199254740993" } },
      sends('{"id": 9007199254740992}'),
      "not_done",
      expect.any(String),
    ],
    [
      "takes no error page for a pass",
      { expect: { body: { contains: "shop" } } },
      sends("no shop", 500),
      "not_done",
      "status is 500, expected 200 to 299",
    ],
    ["can expect an error", { expect: { status: 410 } }, sends("", 410), "done", undefined],
    [
      "reads the stated charset",
      { expect: { body: "café" } },
      sends(Buffer.from("café", "latin1"), 200, { "content-type": "text/plain; charset=iso-8859-1" }),
      "done",
      undefined,
    ],
    [
      "is unknown on a body too long to test",
      { expect: { body: { not: { contains: "error" } } } },
      sends("x".repeat(2 ** 21)),
      "unknown",
      expect.stringContaining("too long"),
    ],
    ["needs no end of a body that it does not read", {}, (response) => response.write("data: 1\n"), "done", undefined],
    ["fails on silence", { timeout: "1s" }, () => {}, "not_done", "no answer: it did not come within 1s"],
    [
      "fails on half an answer",
      { ...VERSION, timeout: "1s" },
      (response) => response.writeHead(200, { "content-length": 99 }).write("{", () => response.destroy()),
      "not_done",
      expect.stringContaining("closed"),
    ],
  ])("%s", async (_, check, answer, verdict, reason) => {
    expect(await judged(check, answer)).toMatchObject({ verdict, reason });
  });

  test("follows no redirect, and says where it leads", async () => {
    const toLogin = (response, { url }) =>
      response.writeHead(url === "/login" ? 200 : 302, { location: "/login?key=1" }).end();
    const { reason, asked } = await judged({}, toLogin);
    expect(reason).toBe("status is 302, expected 200 to 299; the redirect to /login is not followed");
    expect(asked).not.toContain("/login");
  });

  test("waits a moment for a server that is starting, and fails if none comes", async () => {
    const port = await freePort();
    const run = await project().seal({ done: [{ url: `http://localhost:${port}/`, timeout: "2s" }] });
    expect(await run.check()).toMatchObject({
      finding: "false_completion",
      checks: [{ reason: "no answer: nothing listens there" }],
    });
    const server = createServer((_, response) => response.end());
    onTestFinished(() => void server.close());
    setTimeout(() => server.listen(port, "127.0.0.1"), 300);
    expect((await run.check()).verdict).toBe("done");
  });

  test("fails on what is not HTTP", async () => {
    const server = createTcpServer((socket) => socket.on("error", () => {}).end("SSH-2.0\r\n")).listen(0, "127.0.0.1");
    await once(server, "listening");
    onTestFinished(() => void server.close());
    const run = await project().seal({ done: [{ url: `http://127.0.0.1:${server.address().port}/` }] });
    expect((await run.check()).checks[0].reason).toBe("no answer: what came back is not HTTP");
  });

  test("is refused at the seal if it is met already, or cannot be asked", async () => {
    const app = await site();
    app.answer = sends("up");
    const { seal } = project();
    await expect(seal({ done: [{ url: app.url }] })).rejects.toMatchObject({ code: "already_done" });
    await expect(seal({ done: [{ url: "${env.NO_SUCH_URL}/up" }] })).rejects.toThrow(/done\[0\]\.url.*NO_SUCH_URL/);
    await expect(seal({ done: [{ url: "localhost:80/up" }] })).rejects.toThrow("a whole URL");
    await expect(seal({ done: [{ url: app.url, expect: { stauts: 200 } }] })).rejects.toThrow('Did you mean "status"?');
  });

  test("keeps a parameter inside its part of the URL, stores no credential or unread field, and verifies offline", async () => {
    const app = await site();
    const { seal, stored, cli, write } = project();
    const url = `${app.url.replace("//", "//probe:hunter2-sesame@")}/orders/\${id}?api_key=k-1234567890`;
    const contract = { params: { id: "string" }, done: [{ url, expect: { "json.id": "${id}" } }] };
    const run = await seal(contract, { params: { id: "../a?b" } });
    app.answer = (response, { headers }) =>
      sends(JSON.stringify({ id: "../a?b", card: "4111-unread" }), headers.authorization ? 200 : 401)(response);
    expect((await run.check()).verdict).toBe("done");
    expect(app.asked.at(-1)).toBe("/orders/..%2Fa%3Fb?api_key=k-1234567890");
    const receipt = (await cli(["receipt", "export", run.id])).stdout;
    const signed = Buffer.from(JSON.parse(receipt).payload, "base64").toString();
    expect(stored() + signed).not.toMatch(/hunter2|k-1234567890|4111-unread/);
    write("receipt.json", receipt);
    write("key.pem", (await cli(["key"])).stdout);
    expect((await cli(["receipt", "verify", "receipt.json", "--key", "key.pem"])).code).toBe(0);
  });

  test("obeys a service's host rules, also through a parameter", async () => {
    const app = await site();
    const { owner, as } = await served({ allowHosts: ["localhost"] });
    const store = (url) =>
      owner("PUT", "/v1/contracts/up", { donewhen: 1, params: { base: "string" }, done: [{ url }] });
    const seal = (base) => owner("POST", "/v1/runs", { contract: "up", params: { base } });
    expect((await store(app.url)).body.error.message).toContain("--allow-host");
    expect((await store("${env.HOME}/up")).body.error.message).toContain("--allow-env");
    const onMachine = { donewhen: 1, machine: { image: "debian" }, done: [{ url: "http://localhost/" }] };
    expect((await owner("PUT", "/v1/contracts/up", onMachine)).body.error.code).toBe("contract_refused");
    await store("${base}/up");
    expect((await seal(app.url)).body.error.message).toContain("--allow-host");
    expect(app.asked).toEqual([]);
    const { run, token } = (await seal(app.url.replace("127.0.0.1", "localhost"))).body;
    app.answer = sends("up");
    await as(token)("POST", `/v1/runs/${run}/claim`, { status: "done" });
    await expect.poll(async () => (await owner("GET", `/v1/runs/${run}`)).body.verdict, PATIENT).toBe("done");
  });
});

describe.skipIf(process.platform === "win32").each(["none", ...(lacksBubblewrap ? [] : ["bubblewrap"])])(
  "a launched agent's server, with %s as the sandbox",
  (sandbox) => {
    const env = { DONEWHEN_SANDBOX: sandbox };
    async function launched(keys, agent) {
      const port = await freePort();
      const place = project({
        "server.cjs": `require("http").createServer((_, r) => { console.log("asked"); r.end(process.argv[2]); }).listen(${port}, "127.0.0.1");`,
        "c.done.yaml": { donewhen: 1, done: [{ url: `http://127.0.0.1:${port}/`, expect: { body: "v2" } }], ...keys },
      });
      return {
        ...place,
        args: ["run", "c.done.yaml", "--", "sh", "-c", agent],
        listens: () => isListening("127.0.0.1", port),
      };
    }

    test("lives until the verdict under keep_running, and each attempt starts without the last one's", async () => {
      const { json, args, listens } = await launched(
        { keep_running: true, attempts: 2 },
        'node server.cjs "v$DONEWHEN_ATTEMPT" & echo "$DONEWHEN_FEEDBACK"',
      );
      expect(await json(args, env)).toMatchObject({
        verdict: "done",
        attempt: 2,
        message: expect.stringContaining("start it again"),
      });
      expect(await listens()).toBe(false);
    });

    test("keeps the agent's own exit code", async () => {
      const { json, args } = await launched({ keep_running: true }, "node server.cjs v2 & exit 3");
      expect(await json(args, env)).toMatchObject({ verdict: "done", claim: "crashed" });
    });

    test("is ended without keep_running, which is not held against the agent", async () => {
      const { json, cli, args } = await launched({}, "node server.cjs v2 &");
      const result = await json(args, env);
      expect(result).toMatchObject({ verdict: "not_done", finding: null });
      expect(result.checks[0].reason).toContain("keep_running: true");
      expect((await cli(["show", result.run])).stdout).toContain("said done; donewhen then stopped the agent's server");
      expect((await cli(["report", "--since", "1d"])).stdout).toMatch(/for want of keep_running +1/);
    });

    test("is not taken for the work of another run of the same eval", async () => {
      const agent = 'if [ "$DONEWHEN_REPEAT" = 1 ]; then node server.cjs v2 & sleep 2; else sleep 1; fi';
      const { cli, args } = await launched({ keep_running: true }, agent);
      const command = ["eval", "c.done.yaml", "--repeat", "2", "--jobs", "2", "--json", ...args.slice(2)];
      const { stdout, stderr } = await cli(command, env);
      expect(JSON.parse(stdout).outcomes).toMatchObject({ done: 1, not_done: 1 });
      expect(stderr).toMatch(/c.done.yaml:\d+:\d+: this URL is the same for every run/);
    });

    test("is ended by Ctrl-C before the verdict", async () => {
      const { start, args, listens } = await launched({ keep_running: true, settle: "1m" }, "node server.cjs v2 &");
      const { child, ended } = start(args, env);
      await expect.poll(listens, PATIENT).toBe(true);
      child.kill("SIGINT");
      await ended;
      await expect.poll(listens, PATIENT).toBe(false);
    });
  },
);

test("a kept command's output and exit code are the same however its stdout is cut", async () => {
  const output = fc.uint8Array({ min: 0x1c, max: 0x20, maxLength: 80 });
  const property = fc.asyncProperty(output, fc.integer({ min: 1, max: 60 }), async (bytes, size) => {
    const { command, read, exit } = keptCommand(["true"], "none");
    const [, id] = /036([\w-]{36})/.exec(command[2]);
    const all = Buffer.concat([bytes, Buffer.from(`\x1e${id}137and a server's log`)]);
    const passed = [];
    for (let at = 0; at < all.length; at += size) passed.push(read(all.subarray(at, at + size)));
    expect([Buffer.concat(passed), await exit]).toEqual([Buffer.from(bytes), 137]);
  });
  await fc.assert(property, { seed: 1 });
});
