import { linkSync, readFileSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";

const FILES = {
  "logs/day/runs.jsonl": `${JSON.stringify({ messages: [{ role: "assistant", content: "I closed ticket 1." }] })}\n`,
  "records/tickets.csv": "id,status\n1,open\n",
  "records/report.html": "an earlier report",
  "map.yaml": "tools: {}\n",
};
const AUDIT = ["audit", "--logs", "logs", "--records", "records", "--map", "map.yaml", "--format", "html", "-o"];

test.for(["logs/day/runs.jsonl", "new/../records/tickets.csv", "map.yaml", "soft", "hard"])(
  "-o %s is refused, since the audit reads that file",
  async (output) => {
    const { cli, path } = project(FILES);
    symlinkSync("logs/day/runs.jsonl", path("soft"));
    linkSync(path("records/tickets.csv"), path("hard"));
    expect(await cli([...AUDIT, output])).toMatchObject({
      code: 2,
      stderr: expect.stringContaining("would overwrite"),
    });
    for (const [name, text] of Object.entries(FILES)) expect(readFileSync(path(name), "utf8")).toBe(text);
  },
);

test("a report may replace an earlier one beside the inputs", async () => {
  const { cli, path } = project(FILES);
  expect((await cli([...AUDIT, "records/report.html"])).code).toBe(1);
  expect(readFileSync(path("records/report.html"), "utf8")).toContain("I closed ticket 1.");
});
