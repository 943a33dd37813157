import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { expect, test } from "vitest";
import { ROOT } from "../support/project.ts";

const canMount =
  spawnSync("unshare", ["--map-root-user", "--mount", "mount", "-t", "tmpfs", "tmpfs", "/tmp"]).status === 0;

function trial(...args) {
  const { stdout, stderr } = spawnSync(process.execPath, [join(ROOT, "scripts/try-faults.js"), ...args], {
    encoding: "utf8",
  });
  expect(stdout, stderr).not.toBe("");
  return JSON.parse(stdout);
}

test("a killed seal, check or eval loses nothing acknowledged and turns nothing green", () => {
  expect(trial("kill", "5")).toMatchObject({ seal: 2, check: 2, eval: 1, faults: [] });
}, 300_000);

test.skipIf(!canMount)(
  "a full disk gives coded refusals, and the home is whole afterwards",
  () => {
    const { faults, ...outcomes } = trial("disk", "10");
    expect(faults).toEqual([]);
    expect(Object.keys(outcomes).join()).toContain("home_unusable");
  },
  300_000,
);

test("processes that share a new home all get their answers", () => {
  expect(trial("crowd", "4")).toEqual({ commands: 20, faults: [] });
}, 300_000);
