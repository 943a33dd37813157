import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

test("the import rule catches a later layer, and I/O that reaches the judge indirectly", () => {
  const { workspace } = project({
    "judge/a.ts": 'import { b } from "../contract/b.ts";\nimport type { C } from "../runs/c.ts";\n',
    "contract/b.ts": 'import "node:fs";\n',
    "runs/c.ts": "",
  });
  const { status, stdout } = spawnSync(process.execPath, [join(ROOT, "scripts/check-imports.js"), workspace]);
  expect([status, stdout.toString()]).toEqual([
    1,
    "judge/a.ts: imports runs/c.ts, which is in a later layer\ncontract/b.ts: must be pure, and imports node:fs\n",
  ]);
});
