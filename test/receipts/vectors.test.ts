import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const FOLDER = join(ROOT, "docs/receipt-vectors");
const ROW = /^- `([\w-]+\.json)` exits (\d): `([^`]+)`/gm;
const vectors = [...readFileSync(join(ROOT, "docs/receipts.md"), "utf8").matchAll(ROW)].map((row) => row.slice(1));

test("the manual lists every vector", () => {
  expect(["key.pem", "rules-key.pem", ...vectors.map(([file]) => file)].sort()).toEqual(readdirSync(FOLDER).sort());
});

// These files are never made again: they show that a receipt, once stored, opens in every later release.
test.for(vectors)("%s exits %s", async ([file, exit, words]) => {
  const key = file.startsWith("rules") ? "rules-key.pem" : "key.pem";
  const args = ["receipt", "verify", join(FOLDER, file), "--key", join(FOLDER, key)];
  const { code, stdout, stderr } = await project().cli(args);
  expect([code, stdout + stderr]).toEqual([Number(exit), expect.stringContaining(words)]);
});
