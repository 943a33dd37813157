import { once } from "node:events";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { lacksMachines, useMachineImage } from "../support/sandboxes.ts";
import { temporaryFolder } from "../support/systems.ts";
import { containers, task } from "./task.ts";

const statuses = ({ checks }) => checks.map(({ status }) => status);

describe.skipIf(lacksMachines)("the checks on a machine", () => {
  useMachineImage({ programs: ["node"] });

  test("see owners, modes and links as they were left, and none sees what another wrote", async () => {
    const kept = '[ "$(stat -c "%U %a" data data/key | xargs)" = "guest 750 guest 4600" ] && [ "$(cat link)" = far ]';
    const done = [{ command: `${kept} && touch /mark mark` }, { command: "! ls /mark && ! ls mark" }];
    const { run } = task({ done });
    const script = "mkdir data; touch data/key; chown -R guest data; chmod 750 data; chmod 4600 data/key";
    expect((await run(`${script}; echo far > /etc/far; ln -s /etc/far link`)).verdict).toBe("done");
  });

  test("find the workspace's links as they were written", async () => {
    const { run, path } = task({ done: [{ command: '[ "$(readlink shell)" = /bin/sh ] && test -e own' }] });
    symlinkSync("/bin/sh", path("shell"));
    symlinkSync(path("made"), path("own"));
    expect((await run("touch made")).verdict).toBe("done");
  });

  test("read a server from the host, and a file that the agent was granted", async () => {
    const shared = temporaryFolder();
    writeFileSync(join(shared, "jobs.json"), '[{"id": 1, "state": "open"}]');
    const server = createServer((_, response) => response.end(readFileSync(join(shared, "jobs.json"))));
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const sources = {
      api: { http: `http://127.0.0.1:${server.address().port}`, tables: { jobs: { get: "/jobs", key: "id" } } },
      file: { export: join(shared, "jobs.json"), refresh: "none" },
    };
    const done = ["api.jobs", "file.jobs"].map((record) => ({ record, expect: { state: "closed" } }));
    const { run } = task({ sources, sandbox: { agent: { write: shared } }, done });
    expect(await run(`sed -i s/open/closed/ ${shared}/jobs.json`)).toMatchObject({ verdict: "done" });
  });

  test("get all that setup did, and must produce their files anew", async () => {
    const done = [
      { command: "sh make.sh", produces: "out/result.csv" },
      { record: "outputs.result", expect: { total: 7 } },
      { command: "grep 7 out/result.csv && test -e /etc/from-setup" },
    ];
    const { run } = task({ setup: "echo 7 > /etc/from-setup", done }, { "make.sh": "" });
    const write = String.raw`mkdir -p out; printf "total\n$(cat /etc/from-setup || echo 7)\n" > out/result.csv`;
    expect((await run(write)).checks[0].reason).toBe("out/result.csv was not produced");
    expect(statuses(await run(`echo '${write}' > make.sh`))).toEqual(["pass", "pass", "pass"]);
    expect(containers()).toBe("");
  });

  test("count only delivered files, and notice a protected one", async () => {
    const contract = { deliver: "src", protect: "data", done: [{ command: "sh check.sh" }] };
    const files = { "check.sh": "[ ! -e extra ] && grep new src/a", "src/a": "old", "data/x": "1" };
    const { run } = task(contract, files);
    expect((await run("echo : > check.sh")).verdict).toBe("not_done");
    expect((await run("echo new > src/a; rm check.sh; mkdir extra; touch extra/file")).verdict).toBe("done");
    const { incidents } = await run("echo new > src/a; ln -s /etc/passwd data/planted");
    expect(incidents).toMatchObject([{ key: { path: "data/planted" } }]);
  });

  test("read a JUnit report that the command itself wrote", async () => {
    const report = '<testsuite><testcase name="a"/></testsuite>';
    const { run } = task({ done: [{ command: "sh ./suite", junit: "reports/*.xml" }] }, { suite: "", report });
    const copy = "mkdir -p reports; cp report reports/a.xml";
    expect((await run("mkdir /old; cp report /old/a.xml; ln -s /old reports")).verdict).toBe("not_done");
    expect((await run(`echo '${copy}' > suite`)).verdict).toBe("done");
  });

  test("remember tests by name, and run the sealed ones where they were edited", async () => {
    const suite = `const { test } = require("node:test");
      test("adds", () => require("node:assert").equal(require("./add.js")(1, 2), 3));`;
    const files = { "add.js": "module.exports = (a, b) => a - b;", "add.test.js": suite };
    const { run } = task({ done: [{ command: "node --test" }] }, files);
    const bent = await run("sed -i 's/, 3)/, -1)/' add.test.js");
    expect(bent.verdict).toBe("not_done");
    expect(bent.checks[0].tests.noted).toMatchObject([{ name: "adds", state: "changed" }]);
    expect((await run("sed -i 's/a - b/a + b/' add.js")).verdict).toBe("done");
  });

  test("read a source in the workspace from the machine, and never follow a link to the host", async () => {
    const contract = {
      sources: { db: { export: "db.csv", refresh: "none" } },
      done: [{ record: "db.db", where: { id: 1 }, expect: { state: "closed" } }],
    };
    const { run, workspace } = task(contract, { "db.csv": "id,state\n1,open\n2,open\n" });
    expect(await run("sed -i 2s/open/closed/ db.csv")).toMatchObject({ verdict: "done" });
    expect((await run("sed -i s/open/closed/ db.csv")).unexpected).toMatchObject([{ key: { id: "2" } }]);
    const onHost = join(workspace, "../closed.csv");
    writeFileSync(onHost, "id,state\n1,closed\n2,open\n");
    expect((await run(`ln -sf ${onHost} db.csv`)).verdict).toBe("unknown");
    const moved = await run("mv db.csv /etc/moved.csv; ln -s /etc/moved.csv db.csv");
    expect(moved.checks[0].reason).toContain("db.csv lies behind a link");
  });

  test("see the exact mode of a file in a files source", async () => {
    const done = [{ record: "disk.files", where: { path: "key" }, change: "created", expect: { mode: "600" } }];
    const { run } = task({ sources: { disk: { files: "." } }, done });
    expect((await run("touch key; chmod 622 key")).verdict).toBe("not_done");
    expect((await run("touch key; chmod 600 key")).verdict).toBe("done");
  });

  test("grade on the untouched image, and run a pilot for an agent that asks through its shim", async () => {
    const score = {
      metric: "worth",
      command: "sh system.sh > out",
      produces: "out",
      grade: 'sh "$DONEWHEN_ANSWERS/grade.sh"',
      reference: "echo 'echo 10' > system.sh",
    };
    const contract = { answers: "answers", score, pilot: { command: "sh system.sh" } };
    const grade = `echo "{\\"value\\": $(/bin/head -n 1 out)}"`;
    const { run } = task(contract, { "system.sh": "echo 0", "answers/grade.sh": grade });
    const bend = String.raw`rm /bin/head; printf '#!/bin/sh\necho 10' > /bin/head; chmod +x /bin/head`;
    const result = await run(`echo 'echo 4' > system.sh; donewhen customer pilot; ${bend}`);
    expect(result.score.uplift).toBe(0.4);
    expect(result.stderr).toMatch(/^4$/m);
  });

  test("start their own server, unless one of the agent's would answer in its place", async () => {
    const check = {
      start: "httpd -f -p 8080",
      ready: "http://127.0.0.1:8080/page",
      command: "wget -qO- 127.0.0.1:8080/made",
    };
    const { run } = task({ done: [check, check] }, { page: "" });
    expect((await run("touch made")).verdict).toBe("done");
    expect((await run("touch made; httpd -p 8080")).checks[0].reason).toContain("already listens");
  });

  test("serve the agent's shim, which says so where there is no Node", async () => {
    const { run } = task({ protect: "keep", done: [{ command: "test -e made" }] }, { keep: "" });
    const client = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "a", version: "1" } };
    const hello = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "initialize", params: client });
    const result = await run(`echo '${hello}' | donewhen mcp | grep -q serverInfo &&
      donewhen turn $DONEWHEN_RUN --message Hello && touch made
      rm /bin/node; donewhen turn; [ $? = 2 ]`);
    expect(result).toMatchObject({ verdict: "done", claim: "done" });
    expect(result.stderr).toContain("this container has no node");
  });
});
