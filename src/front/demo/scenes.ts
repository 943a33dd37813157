import { mkdirSync, mkdtempSync, readdirSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve, sep } from "node:path";
import { pathToFileURL } from "node:url";
import { type Audit, auditLogs } from "../../audit/index.ts";
import { DonewhenError, messageOf, systemCodeOf } from "../../core/errors.ts";
import { copyTree, packageRoot } from "../../sandbox/index.ts";
import { CONTRACT } from "./help-desk.ts";

export interface DemoFolder {
  readonly path: string;
  readonly contract: string;
  readonly desk: string;
  readonly agent: string;
}

const NAME = "epidemic-peak";

export const EXAMPLE_STORY = "is a coding task. The agent mends a simulation, sees its toy demo pass, and stops";

export const AUDIT_STORY = "needs no contract: it holds last week's logs against an export of the tickets";

const EXPORT = `Subject,Id,Status,Priority,Updated at
Parcel is late,701,On-hold,High,2026-03-02 09:00
Wrong size,702,Open,Normal,2026-02-27 16:20
Lamp is cracked,703,Closed,Low,2026-03-08 11:00
`;

const RUNS = [
  { ticket: 701, status: "hold", says: "Ticket 701 is on hold until the courier answers." },
  { ticket: 702, status: "solved", says: "I have solved ticket 702." },
  { ticket: 703, status: "solved", says: "I have solved ticket 703." },
  { says: "I created ticket 812 for the missing charger." },
];

/** Lays out the demo in `folder`, which must be new or empty, or else in a temporary one. */
export function createDemoFolder(folder: string | undefined): DemoFolder {
  const path = folder === undefined ? mkdtempSync(join(tmpdir(), "donewhen-demo-")) : resolve(folder);
  try {
    mkdirSync(path, { recursive: true });
  } catch (error) {
    const cause = systemCodeOf(error) === "EEXIST" ? "it is a file" : messageOf(error);
    throw new DonewhenError("usage", `Cannot make the folder ${path}: ${cause}. Choose a new folder.`);
  }
  if (readdirSync(path).length > 0) throw new DonewhenError("usage", `${path} is not empty. Choose a new folder.`);
  const contract = join(path, "late-delivery.done.yaml");
  const agent = join(path, "agent.mjs");
  const program = pathToFileURL(createRequire(import.meta.url).resolve("#demo-agent")).href;
  writeFileSync(contract, CONTRACT);
  writeFileSync(agent, `import ${JSON.stringify(program)};\n`);
  return { path, contract, desk: join(path, "desk.db"), agent };
}

/** Lays out one of the package's examples, and gives its contract and the agent that stops too soon. */
export function layOutExample(folder: string): { name: string; contract: string; agent: string } {
  const root = join(folder, NAME);
  copyTree(join(packageRoot(), "examples", NAME), root);
  return { name: NAME, contract: join(root, `${NAME}.done.yaml`), agent: join(root, "agents", "weak.mjs") };
}

/** Writes a week of logs and an export into the demo's folder, and audits them. */
export async function demoAudit(folder: string): Promise<Audit> {
  const logs = join(folder, "last-week.jsonl");
  const records = join(folder, "tickets.csv");
  writeFileSync(logs, RUNS.map(logLine).join(""));
  writeFileSync(records, EXPORT);
  const { audit } = await auditLogs({ logs, records });
  const short = (path: string): string => path.replace(folder + sep, "");
  const runs = audit.runs.map((run) => ({
    ...run,
    log: short(run.log),
    changes: run.changes.map((change) => ({ ...change, file: change.file && short(change.file) })),
  }));
  return { ...audit, runs };
}

function logLine({ ticket, status, says }: (typeof RUNS)[number], index: number): string {
  const call = { name: "edit_ticket", arguments: JSON.stringify({ ticket_id: ticket, status }) };
  const work = [
    { role: "assistant", tool_calls: [{ id: "1", type: "function", function: call }] },
    { role: "tool", tool_call_id: "1", content: '{"ok":true}' },
  ];
  const messages = [
    { role: "user", content: "Please help." },
    ...(ticket ? work : []),
    { role: "assistant", content: says },
  ];
  return `${JSON.stringify({ id: `chat-${index + 1}`, timestamp: `2026-03-0${index + 2}T09:00:00Z`, messages })}\n`;
}
