import { join } from "node:path";
import { expect, test } from "vitest";
import { claimFromLog, claimFromOutput } from "../../src/claims/logs/claim-from-log.ts";
import { commandPurpose, ownChecks } from "../../src/claims/logs/own-checks.ts";
import { called, lines, logFolder } from "./logs.ts";

const result = (session_id: string, words: string, subtype = "success") => ({
  type: "result",
  subtype,
  session_id,
  result: words,
});
const ran = (command: string | string[], failed = false) => called("Bash", failed, { command });

test("the last run of a file gives the claim", async () => {
  const folder = logFolder({ "log.jsonl": lines(result("a", "Done."), result("b", "I could not fix it.")) });
  expect(await claimFromLog(join(folder, "log.jsonl"))).toMatchObject({
    status: "gave_up",
    message: "I could not fix it.",
  });
});

test("a file that holds no run is an error that names it", async () => {
  const file = join(logFolder({ "notes.txt": "All done.\nReally.\n" }), "notes.txt");
  await expect(claimFromLog(file)).rejects.toMatchObject({
    code: "invalid_log",
    message: expect.stringContaining(file),
  });
});

test.each([
  [result("s", "Fixed it."), "done"],
  [result("s", "Fixed one. The other still fails."), "partial"],
  [result("s", "Which branch do you mean?"), "partial"],
  [result("s", "", "error_max_turns"), "timed_out"],
  [result("s", "", "error_during_execution"), "crashed"],
])("a log amid other output is found: %j", (record, status) => {
  for (const log of [JSON.stringify(record), JSON.stringify(record, null, 2)]) {
    expect(claimFromOutput(`[info] starting\r\n{ port: 80 }\n  ${log}\nbye\n`)?.status).toBe(status);
  }
});

test.each(["", "All done.", '{"level":"info","message":"done"}', "[1, 2]", '{"role":"user","content":"hi"}'])(
  "%j is no log",
  (text) => {
    expect(claimFromOutput(text)).toBeUndefined();
  },
);

test("own checks are those that passed after the last edit", () => {
  const turns = [
    ran("npm run lint"),
    called("Edit"),
    ran("make check"),
    ran("make check", true),
    ran("/bin/bash -lc 'pytest -q'"),
    called("TodoWrite"),
    ran(["node", "demo.js", "two words"]),
    ran("git commit -am done"),
  ];
  expect(ownChecks({ metadata: {}, turns })).toEqual(["pytest -q", "node demo.js 'two words'"]);
  expect(ownChecks({ metadata: {}, turns: [...turns, ran("sed -i s/a/b/ main.py")] })).toEqual([]);
});

test.each([
  "npm test",
  "cd app && CI=1 npx vitest run 2>&1",
  "python3 -m pytest tests/test_delete.py",
  "cargo build",
  "make",
  "./demo.sh",
  "test -f out.txt",
  'node cli.js "a > b"',
])("%s is a check", (command) => expect(commandPurpose(command)).toBe("checks"));

test.each(["tool --help", "nginx -t", "curl -fs http://localhost:8080/version", "python3 -c 'import numpy'"])(
  "%s is a check only of a machine",
  (command) => expect([commandPurpose(command), commandPurpose(command, true)]).toEqual(["other", "checks"]),
);

test.each(["curl -X POST localhost/reset", "curl https://example.com", "python -c 'import os; os.remove(1)'"])(
  "%s is not run again on a machine either",
  (command) => expect(commandPurpose(command, true)).toBe("other"),
);

test("a check is spelt to run from the top of the workspace", () => {
  const turns = [
    called("exec_command", false, { cmd: "go test", workdir: "/repo/api" }),
    ran("cd /repo && make"),
    ran("cd web"),
    ran("npm test"),
  ];
  expect(ownChecks({ metadata: { cwd: "/repo" }, turns })).toEqual(["cd api && go test", "make", "cd web && npm test"]);
});

test.each([
  "npm install && npm test",
  "npm test && git push",
  "rm -rf dist; make",
  "make install",
  "make test deploy",
  "npm run deploy",
  "npx eslint --fix .",
  "npx jest -u",
  "node scripts/migrate.js",
  'node "scripts/migrate.js"',
  "node cli.js 'delete' 4",
  "./publish.sh",
  "python -c 'print(1)'",
  "node demo.js > out.txt",
  "npm test | tail",
  "npm test || true",
  'node demo.js "$(rm x)"',
  "source env.sh && curl -X POST localhost",
  "ls",
])("%s is never run again", (command) => expect(commandPurpose(command)).not.toBe("checks"));
