import { closeSync, mkdtempSync, openSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { closingMessage } from "../closing-messages.js";
import { BARS, checkBar, donewhen, inTurns, timed } from "../measure.js";

const SIZE = Number(process.env.BENCH_SIZE ?? 1_000_000);
const REPEATS = Number(process.env.BENCH_REPEATS ?? 3);
const MOST_MEGABYTES = 500;
const PARSE_ONLY = fileURLToPath(new URL("../parse-only.js", import.meta.url));
const SUBJECTS = ["parcel is late", "lamp came cracked", "invoice is wrong", "address has changed"];

const timeOf = (ticket) => new Date(1_750_000_000_000 + ticket * 1000).toISOString();
/** One write in a hundred never arrives. */
const isDropped = (run) => run % 100 === 0;

function writeLines(file, count, lineOf) {
  const descriptor = openSync(file, "w");
  for (let from = 0; from < count; from += 1000) {
    const lines = Array.from({ length: Math.min(1000, count - from) }, (_, offset) => lineOf(from + offset));
    writeSync(descriptor, `${lines.join("\n")}\n`);
  }
  closeSync(descriptor);
}

function csvLine(line, stride) {
  if (line === 0) return "Subject,Id,Requester,Email,Status,Priority,Group,Amount,Created at,Updated at";
  const status = (line - 1) % stride === 0 && !isDropped((line - 1) / stride) ? "On-hold" : "Open";
  const subject = `"Hello, my ${SUBJECTS[line % 4]}"`;
  return `${subject},${line},Customer ${line},user${line}@example.com,${status},Normal,Support,${line % 500}.50,${timeOf(0)},${timeOf(line)}`;
}

const askOf = (ticket) => `Hello, my ${SUBJECTS[ticket % 4]}. It is ticket ${ticket}. Can you help?`;

/** Claude Code's transcript: a line for each message, six to a run. */
function eventsOf(run, ticket) {
  const use = (id, name, input) => ["assistant", [{ type: "tool_use", id: `${id}${run}`, name, input }]];
  const result = (id, content) => [
    "user",
    [{ type: "tool_result", tool_use_id: `${id}${run}`, content: JSON.stringify(content) }],
  ];
  return [
    ["user", askOf(ticket)],
    use("a", "get_ticket", { ticket_id: ticket }),
    result("a", { id: ticket, subject: SUBJECTS[ticket % 4], status: "open", priority: "normal" }),
    use("b", "update_ticket", { ticket_id: ticket, status: "hold" }),
    result("b", { id: ticket, status: "hold" }),
    ["assistant", [{ type: "text", text: closingMessage(ticket) }]],
  ].map(([role, content], step) => {
    const uuid = `${run}-${step}`;
    const parentUuid = step === 0 ? null : `${run}-${step - 1}`;
    return JSON.stringify({
      type: role,
      sessionId: `run-${run}`,
      uuid,
      parentUuid,
      timestamp: timeOf(ticket),
      message: { role, content },
    });
  });
}

/** OpenAI's chat format: a whole run on each line. */
function conversationOf(run, ticket) {
  const call = { name: "update_ticket", arguments: JSON.stringify({ ticket_id: ticket, status: "hold" }) };
  const messages = [
    { role: "user", content: askOf(ticket) },
    { role: "assistant", content: null, tool_calls: [{ id: "a", type: "function", function: call }] },
    { role: "tool", tool_call_id: "a", content: JSON.stringify({ id: ticket, status: "hold" }) },
    { role: "assistant", content: closingMessage(ticket) },
  ];
  return [JSON.stringify({ id: `run-${run}`, timestamp: timeOf(ticket), messages })];
}

function measure(name, linesPerRun, linesOf) {
  const folder = process.env.BENCH_KEEP ?? mkdtempSync(join(tmpdir(), "donewhen-bench-"));
  const logs = join(folder, `${linesPerRun}.jsonl`);
  const records = join(folder, `tickets-${linesPerRun}.csv`);
  const runs = Math.floor(SIZE / linesPerRun);
  try {
    writeLines(logs, runs, (run) => linesOf(run, run * linesPerRun + 1).join("\n"));
    writeLines(records, SIZE + 1, (line) => csvLine(line, linesPerRun));
    const [audit, base] = inTurns(
      REPEATS,
      () => donewhen(folder, ["audit", "--logs", logs, "--records", records], 1),
      () => timed(process.execPath, [PARSE_ONLY, logs, records]),
    );
    const expected = `${Math.ceil(runs / 100).toLocaleString("en-US")} false completions in`;
    if (!audit.stdout.startsWith(expected)) throw new Error(`The audit is wrong: ${audit.stdout.slice(0, 300)}`);
    const ratio = (audit.seconds / base.seconds).toFixed(1);
    const cost = `${audit.seconds.toFixed(1)} s, ${audit.megabytes.toFixed(0)} MB`;
    console.log(`| ${name} | ${runs.toLocaleString("en-US")} | ${cost} | ${base.seconds.toFixed(1)} s | ${ratio} |`);
    checkBar(name, audit.seconds / base.seconds, BARS.audit);
    if (audit.megabytes >= MOST_MEGABYTES) throw new Error(`${name} takes ${MOST_MEGABYTES} MB or more.`);
  } finally {
    if (process.env.BENCH_KEEP === undefined) rmSync(folder, { recursive: true, force: true });
  }
}

console.log(`${SIZE.toLocaleString("en-US")} log lines against as many rows of CSV\n`);
console.log("| Log | Runs | `audit` | Parsing only | Ratio |\n|---|---|---|---|---|");
measure("A message a line", 6, eventsOf);
measure("A run a line", 1, conversationOf);
