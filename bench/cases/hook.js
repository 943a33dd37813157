import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { BARS, checkBar, donewhen, median, timed } from "../measure.js";

const REPEATS = 21;
const FILES = 1000;
const folder = mkdtempSync(join(tmpdir(), "donewhen-bench-"));

const transcript = join(folder, "transcript.jsonl");
const input = JSON.stringify({ session_id: "A", last_assistant_message: "It is done.", transcript_path: transcript });

function writeTranscript(messages) {
  const lines = Array.from({ length: messages }, (_, index) => {
    const role = index % 2 === 0 ? "user" : "assistant";
    const message = { role, content: [{ type: "text", text: `This is message ${index}.` }] };
    return `${JSON.stringify({ type: role, sessionId: "A", uuid: String(index), message })}\n`;
  });
  writeFileSync(transcript, lines.join(""));
}

function writeTickets(status) {
  const tickets = Array.from({ length: 100 }, (_, id) => ({ id, status: id === 1 ? status : "open" }));
  writeFileSync(join(folder, "desk.json"), JSON.stringify({ tickets }));
}

/** One stop through the installed command, shell and all, beside an empty Node started just before it. */
function stop(command, expected) {
  const baseline = timed(process.execPath, ["-e", "0"]).seconds;
  const { seconds, stdout } = timed(command, [], { shell: true, input });
  if (JSON.parse(stdout).decision !== expected) throw new Error(`The hook answered ${stdout}`);
  return { seconds, baseline };
}

function report(label, command, decision) {
  const stops = Array.from({ length: REPEATS }, () => stop(command, decision));
  const { seconds } = median(REPEATS, (_, index) => stops[index]);
  const base = median(REPEATS, (_, index) => ({ seconds: stops[index].baseline })).seconds;
  console.log(`| ${label} | ${seconds.toFixed(3)} s | ${base.toFixed(3)} s | ${(seconds / base).toFixed(1)} |`);
  checkBar(`A hook stop that is ${label}`, seconds / base, BARS.smallCommand);
}

/** The command of a hook without a contract, in a repository where a conversation has started. */
function bareHook(installedFiles) {
  const cwd = join(folder, `repository-${installedFiles}`);
  mkdirSync(join(cwd, "src"), { recursive: true });
  for (let index = 0; index < FILES; index++) writeFileSync(join(cwd, "src", `${index}.js`), `exports.n = ${index};\n`);
  const commit = "git init && git add . && git -c user.name=owner -c user.email=owner@example.com commit -qm Start";
  timed(commit, [], { shell: true, cwd });
  for (let index = 0; index < installedFiles; index++) {
    const installed = join(cwd, "node_modules", `package-${Math.floor(index / 20)}`);
    mkdirSync(installed, { recursive: true });
    writeFileSync(join(installed, `${index}.js`), "");
  }
  const install = ["hook", "install", "claude-code", "--workspace", cwd, "--test", "node --test", "--json"];
  const { command } = JSON.parse(donewhen(folder, install).stdout);
  timed(command, [], { shell: true, input: JSON.stringify({ session_id: "A", hook_event_name: "SessionStart" }) });
  return command;
}

try {
  writeTickets("open");
  writeTranscript(100);
  const done = [{ record: "desk.tickets", where: { id: 1 }, expect: { status: "hold" } }];
  const contract = { donewhen: 1, sources: { desk: { export: "desk.json" } }, done, attempts: REPEATS + 1 };
  writeFileSync(join(folder, "c.json"), JSON.stringify(contract));
  const { command } = JSON.parse(donewhen(folder, ["hook", "install", "claude-code", "c.json", "--json"]).stdout);

  console.log("| Verdict | `hook stop` | `node -e 0` | Ratio |\n|---|---|---|---|");
  for (const [verdict, status, decision] of [
    ["not_done", "open", "block"],
    ["done", "hold", undefined],
  ]) {
    writeTickets(status);
    report(verdict, command, decision);
  }
  report("unchanged, without a contract", bareHook(0));
  report("unchanged, with 10,000 installed files", bareHook(10_000));
} finally {
  rmSync(folder, { recursive: true, force: true });
}
