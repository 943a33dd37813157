import { audit } from "donewhen";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { run } from "./audited.ts";

const RUNS = 3000;
const ASK = "Bitte prüfen – danke. ".repeat(150);

function lineOf(ticket: number, more = {}): string {
  const tool = ticket < RUNS - 10 ? "update_ticket" : "modify_ticket";
  const calls = [[tool, { ticket_id: ticket, status: "hold" }]];
  return JSON.stringify(run(`I put ticket ${ticket} on hold.`, calls, { ask: ASK, ...more }));
}

/** Twelve megabytes, with whatever else a log may hold far into it. */
function untidyLog(): string {
  const lines = Array.from({ length: RUNS }, (_, index) => lineOf(index + 1));
  lines[1500] = lineOf(1501).slice(0, 900);
  lines[1700] = `\n${lineOf(1701)}\r`;
  lines[1900] = JSON.stringify(JSON.parse(lineOf(1901)), null, 2);
  lines[2100] = `${lineOf(2101)} ${lineOf(2101)}`;
  lines[2950] = JSON.stringify({ session_id: "loose", role: "assistant", content: "I closed ticket 5." });
  lines[2800] = lineOf(2801, { at: "2026-03-16 10:00:00" });
  return lines.join("\n");
}

test("a large log is audited with its map, its late tools, its zoneless times and its damage", async () => {
  const rows = Array.from({ length: RUNS }, (_, index) => `${index + 1},${(index + 1) % 500 === 0 ? "open" : "hold"}`);
  const place = project({ "runs.jsonl": untidyLog(), "tickets.csv": `id,status\n${rows.join("\n")}\n` });
  const paths = { logs: place.path("runs.jsonl"), records: place.path("tickets.csv") };
  const { runs, assumed, warnings } = await audit(paths);
  const found = runs.filter(({ result }) => result === "false_completion").map(({ changes }) => changes[0]?.key);
  expect(found).toEqual(["500", "1000", "1500", "2000", "2500", "3000", "5"]);
  expect(assumed).toContain("logs: times that name no zone are in UTC");
  expect(warnings).toEqual([expect.stringContaining("runs.jsonl:1501: ")]);
  const mapped = await audit({ ...paths, map: { tools: { update_ticket: { action: "ignore" } } } });
  expect(mapped.tools.map(({ name }) => name)).toEqual(["(words, with no call)", "modify_ticket"]);
});
