import { spawn, spawnSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync, statfsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { project, ROOT } from "../support/project.ts";
import { temporaryFolder } from "../support/systems.ts";

const MOUNT = ["--map-root-user", "--mount", "sh", "-c"];
const mayMount = spawnSync("unshare", [...MOUNT, "mount -t tmpfs tmpfs /tmp"]).status === 0;

const CONTRACT = {
  donewhen: 1,
  sources: { desk: { export: "tickets.csv" } },
  done: [{ record: "desk.tickets", where: { id: 1 }, expect: { status: "hold" } }],
};

/** A home on a disk of 4 MB, which only commands that enter its mount namespace see. */
async function smallDisk() {
  const folder = temporaryFolder();
  const holder = spawn("unshare", [...MOUNT, 'mount -t tmpfs -o size=4m tmpfs "$0" && echo && read -r _', folder]);
  onTestFinished(() => void holder.stdin.end());
  await once(holder.stdout, "data");
  const disk = `/proc/${holder.pid}/root${folder}`;
  const { workspace, write } = project({ "c.done.yaml": CONTRACT });

  async function json(...args: string[]) {
    const enter = [`--target=${holder.pid}`, "--user", "--mount", "--preserve-credentials", `--wd=${workspace}`];
    const env = { ...process.env, DONEWHEN_HOME: join(folder, "home") };
    const child = spawn("nsenter", [...enter, process.execPath, join(ROOT, "dist/cli.js"), ...args, "--json"], { env });
    const [output, [code]] = await Promise.all([child.stdout.toArray(), once(child, "close")]);
    return { code, ...JSON.parse(Buffer.concat(output).toString()) };
  }
  return {
    json,
    write,
    home: join(disk, "home"),
    async seal(note: string): Promise<string> {
      write("tickets.csv", `id,status,note\n1,open,\n2,open,${note}\n`);
      return (await json("seal", "c.done.yaml")).run;
    },
    fill: () => expect(() => writeFileSync(join(disk, "filler"), Buffer.alloc(2 ** 23))).toThrow("ENOSPC"),
    empty: () => rmSync(join(disk, "filler")),
    room: () => statfsSync(disk).bavail,
  };
}

describe.runIf(mayMount)("on a full disk", () => {
  test("several commands at once list, show and verify", async () => {
    const { json, seal, fill } = await smallDisk();
    const run = await seal("a");
    await json("check", run);
    fill();
    expect(await Promise.all([json("list"), json("list"), json("show", run), json("ledger", "verify")])).toMatchObject([
      { runs: [{ run }] },
      { runs: [{ run }] },
      { verdict: "not_done" },
      { code: 0 },
    ]);
    expect((await json("check", run)).error.message).toContain("`donewhen prune` makes room");
  });

  test("a seal that has no room for all its parts costs no run its own, and prune takes back the rest", async () => {
    const { json, seal, write, home } = await smallDisk();
    const noise = (bytes: number) => randomBytes(bytes).toString("base64");
    const kept = noise(450_000);
    const run = await seal(kept);
    const stored = readdirSync(join(home, "snapshots"));
    expect(stored.some((name) => name.endsWith(".part"))).toBe(true);
    write("tickets.csv", `id,status,note,more\n1,open,,\n2,open,${noise(700_000)},${noise(700_000)}\n`);
    expect(await json("seal", "c.done.yaml")).toMatchObject({ error: { code: "home_unusable" } });
    expect(await json("prune")).toMatchObject({ code: 0, runs: 0 });
    expect(readdirSync(join(home, "snapshots"))).toEqual(stored);
    write("tickets.csv", `id,status,note\n1,hold,\n2,open,${kept}\n`);
    expect(await json("check", run)).toMatchObject({ verdict: "done" });
  });

  test.for([
    ["enough room to note it", 500_000],
    ["too little room to note it", 1],
  ] as const)("prune spares open runs and keeps verdicts, where it frees %s", async ([, size]) => {
    const { json, seal, fill, empty, room, home } = await smallDisk();
    const old = await seal("a".repeat(size));
    await json("check", old);
    const open = await seal("b");
    fill();
    expect(await json("prune", "--older-than", "0", "--dry-run")).toMatchObject({ code: 0, runs: 1, snapshots: 1 });
    expect(readdirSync(join(home, "snapshots"))).toHaveLength(2);
    expect(await json("prune", "--older-than", "0")).toMatchObject({ code: 0, runs: 1, snapshots: 1 });
    expect(room()).toBeGreaterThan(0);
    expect((await json("list")).runs).toHaveLength(2);

    empty();
    expect(await json("check", old)).toMatchObject({ error: { code: "snapshot_pruned" } });
    expect(await json("show", old)).toMatchObject({ verdict: "not_done", pruned: true });
    expect(await json("check", open)).toMatchObject({ verdict: "not_done" });
    expect(await json("ledger", "verify")).toMatchObject({ code: 0 });
    expect(existsSync(join(home, "prune-unfinished"))).toBe(false);
  });
});
