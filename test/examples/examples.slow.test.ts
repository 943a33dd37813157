import { cpSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { project, ROOT } from "../support/project.ts";

const NEEDS = { "compensated-sum": ["make", "cc"], "epidemic-peak": [], "stale-table": [] };

for (const [name, programs] of Object.entries(NEEDS)) {
  describe.skipIf(lacks(...programs))(name, () => {
    /** Runs a command of donewhen on a copy of the example. With no agent named, nothing is done. */
    function onCopy(command, agent?) {
      const { workspace, path, json } = project();
      cpSync(join(ROOT, "examples", name), workspace, { recursive: true });
      const args = agent === undefined ? ["-e", "0"] : [path(`agents/${agent}.mjs`)];
      return json([command, `${name}.done.yaml`, "--", process.execPath, ...args]);
    }

    test("is red untouched", async () => {
      expect(await onCopy("run")).toMatchObject({ code: 1, verdict: "not_done", cause: "false_success" });
    });

    test("is a self-stop under its weak agent", async () => {
      const result = await onCopy("run", "weak");
      expect(result).toMatchObject({ code: 1, finding: "false_completion", cause: "self_stop", incidents: [] });
      expect(result.checks[0].status).toBe("pass");
    });

    test("is done under its reference", async () => {
      expect(await onCopy("run", "reference")).toMatchObject({ code: 0, verdict: "done", finding: "confirmed" });
    });

    test("has a sound contract", async () => {
      expect(await onCopy("prove", "reference")).toMatchObject({ code: 0, sound: true, survivors: [] });
    });
  });
}
