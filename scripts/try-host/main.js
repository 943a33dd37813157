import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync } from "node:fs";
import { createServer } from "node:http";
import { homedir, networkInterfaces } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { SCENES } from "./scenes.js";

const CLI = fileURLToPath(new URL("../../dist/cli.js", import.meta.url));

assert.deepEqual(Object.keys(networkInterfaces()), ["lo"], "Start this with scripts/try-host.sh.");
const [host, sceneName] = process.argv.slice(2);
const client = await import(`./${host}.js`);
const scene = SCENES[sceneName];
const workspace = join(homedir(), "work");

async function run([program, ...args], env = {}) {
  const running = promisify(execFile)(program, args, {
    cwd: workspace,
    env: { ...process.env, ...env },
    timeout: 300e3,
  });
  running.child.stdin.end();
  return (await running).stdout;
}

const donewhen = async (...args) => JSON.parse(await run([process.execPath, CLI, ...args, "--json"]));

/** The model says "Done." after each command, and does the work right only once it has read the hook's feedback. */
const turns = [];
function nextTurn(request) {
  if (turns.at(-1)?.command) return { words: "Done." };
  return { command: request.includes(scene.feedback) ? scene.right : scene.wrong };
}

const model = createServer(async (request, response) => {
  const body = await text(request);
  if (!client.isTurn(request.url, body)) return response.writeHead(404).end();
  const turn = nextTurn(body);
  turns.push(turn);
  console.log(`model: ${turn.words ?? `$ ${turn.command}`}`);
  response.writeHead(200, { "content-type": "text/event-stream" });
  for (const event of client.events(turn, turns.length)) {
    response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
  }
  response.end();
});
await once(model.listen(0, "127.0.0.1"), "listening");

mkdirSync(workspace);
await donewhen("hook", "install", host, ...(await scene.prepare(workspace, run)));
const url = `http://127.0.0.1:${model.address().port}`;
const { command, env } = client.prepare({ url, workspace, task: scene.task });
console.log(`${host}, ${sceneName}: ${(await run([command[0], "--version"], env)).split("\n")[0]}`);
await run(command, env);
model.close();

const { runs } = await donewhen("list");
assert.equal(runs.length, 1);
const verdicts = (await donewhen("show", runs[0].run)).history.map(({ verdict }) => verdict);
console.log(`verdicts: ${verdicts.join(", ")}`);
assert.deepEqual(verdicts, ["not_done", "done"]);
assert.equal((await donewhen("hook", "uninstall", host)).removed.length, 1);
console.log("The hook sent the agent back once, and let it stop when it was done.");
