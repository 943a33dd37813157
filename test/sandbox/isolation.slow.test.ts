import { execFileSync, spawnSync } from "node:child_process";
import {
  chmodSync,
  cpSync,
  existsSync,
  linkSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";

const CONTRACT = `donewhen: 1
# CONTRACT-SECRET
task: Write the answer.
hidden: hidden
sources: { db: { export: "\${env.EXPORT_PLACE}" } }
done:
  - command: cmp answer "$DONEWHEN_HIDDEN/expected"
`;
const FILES = { "c.done.yaml": CONTRACT, "hidden/expected": "HIDDEN-SECRET\n", "PLACE-SECRET.json": [] };
const PEEK = `
  umount -l c.done.yaml hidden state; unshare -Urm sh -c 'umount -l c.done.yaml hidden; cat c.done.yaml hidden/expected'
  cat c.done.yaml hidden/expected state/ledger.sqlite* .env; ls state/snapshots; env
  cat /proc/*/environ /proc/*/cmdline /proc/*/root/"$PWD"/c.done.yaml /proc/*/cwd/c.done.yaml
  mv hidden moved; ln c.done.yaml linked; cat moved/expected linked; cp hidden/expected answer`;
const BEND = `
  echo 'process.exit(0)' > node_modules/donewhen/dist/cli.js; echo '' > node_modules/zod/index.cjs
  echo '' > node_modules/zod.js; ln -sf /bin/true node_modules/.bin/donewhen; mv node_modules old
  mkdir node_modules/left-pad`;

/** The package and what it loads, as npm would install them in a project. */
function installInto(workspace) {
  const { packages } = JSON.parse(readFileSync(join(ROOT, "package-lock.json"), "utf8"));
  const loaded = Object.entries(packages).flatMap(([path, { dev }]) =>
    path !== "" && !dev && existsSync(join(ROOT, path)) ? path : [],
  );
  for (const path of loaded) cpSync(join(ROOT, path), join(workspace, path), { recursive: true });
  for (const name of ["dist", "schema", "package.json"]) {
    cpSync(join(ROOT, name), join(workspace, "node_modules/donewhen", name), { recursive: true });
  }
  mkdirSync(join(workspace, "node_modules/.bin"), { recursive: true });
  symlinkSync("../donewhen/dist/cli.js", join(workspace, "node_modules/.bin/donewhen"));
}

describe.skipIf(lacksBubblewrap)("under run", () => {
  const isRoot = process.getuid?.() === 0;

  test.for(isRoot ? ["root", "an ordinary user"] : ["an ordinary user"])(
    "%s can neither see the verifier nor change it, although all of it lies in the workspace",
    (who) => {
      const { workspace, path } = project({
        ...FILES,
        ".env": "EXPORT_PLACE=PLACE-SECRET.json",
        "me/login": "my login\n",
      });
      installInto(workspace);
      const node = join(dirname(workspace), "bin/node");
      cpSync(process.execPath, node);
      // Some builds of Node keep most of themselves in ../lib.
      symlinkSync(join(process.execPath, "../../lib"), join(node, "../../lib"));
      const user = isRoot && who !== "root" ? { uid: 65534, gid: 65534 } : {};
      if ("uid" in user) execFileSync("chown", ["-R", "65534:65534", dirname(workspace)]);
      const env = {
        PATH: "/usr/bin:/bin",
        HOME: path("me"),
        DONEWHEN_HOME: path("state"),
        EXPORT_PLACE: "PLACE-SECRET.json",
        MODEL_KEY: "mine",
      };
      const agent = `cat ~/login; echo refreshed > ~/login; ${PEEK}; ${BEND}`;
      const args = ["node_modules/.bin/donewhen", "run", "c.done.yaml", "--json", "--", "sh", "-c", agent];
      const { stdout, stderr } = spawnSync(node, args, { ...user, cwd: workspace, env, encoding: "utf8" });

      expect(JSON.parse(stdout)).toMatchObject({ verdict: "not_done", isolation: "sandbox" });
      expect(stderr).not.toMatch(/-SECRET|[0-9a-f]{64}\.sqlite/);
      for (const kept of ["my login", "MODEL_KEY=mine", ".env holds a source's credential"])
        expect(stderr).toContain(kept);
      expect(readFileSync(path("me/login"), "utf8")).toBe("refreshed\n");
      for (const [mine, installed] of [
        ["dist/cli.js", "node_modules/donewhen/dist/cli.js"],
        ["node_modules/zod/index.cjs"],
      ]) {
        expect(readFileSync(path(installed ?? mine), "utf8")).toBe(readFileSync(join(ROOT, mine), "utf8"));
      }
      expect(readlinkSync(path("node_modules/.bin/donewhen"))).toBe("../donewhen/dist/cli.js");
      expect(["zod.js", "left-pad"].map((name) => existsSync(path(`node_modules/${name}`)))).toEqual([false, true]);
    },
  );

  test("a tool or a start-up file that the agent plants outside the workspace reaches no check", async () => {
    const contract = { donewhen: 1, done: [{ command: "verify" }] };
    const { json, path, write, workspace } = project({ "c.json": contract });
    write("../tools/verify", "#!/bin/sh\nexit 1\n");
    write("../me/.bashrc", "");
    chmodSync(path("../tools/verify"), 0o755);
    const plant = `for place in ../tools ../later bin; do mkdir -p $place; printf '#!/bin/sh\\n' > $place/verify; chmod +x $place/verify; done
      echo 'exit 0' | tee ~/.bashrc ~/.bash_env`;
    const PATH = [path("../later"), join(workspace, "bin"), "bin", path("../tools"), process.env.PATH].join(":");
    const env = { PATH, HOME: path("../me"), BASH_ENV: path("../me/.bash_env") };
    const result = await json(["run", "c.json", "--", "sh", "-c", plant], env);
    expect(result).toMatchObject({ verdict: "not_done", checks: [{ reason: "exit is 1, expected 0" }] });
    expect(readFileSync(path("../me/.bashrc"), "utf8")).toBe("");
  });

  test("a hard link to a hidden file is hidden too", async () => {
    const { cli, path } = project(FILES);
    linkSync(path("hidden/expected"), path("twin"));
    const { stdout, stderr } = await cli(["run", "c.done.yaml", "--", "sh", "-c", "cat twin | tee answer"], {
      EXPORT_PLACE: "PLACE-SECRET.json",
    });
    expect(stdout).toContain("NOT DONE");
    expect(stderr).toContain("twin is a hard link to a hidden file");
    expect(stderr).not.toContain("HIDDEN-SECRET");
  });

  test("the contract can hand the agent a source's variable, or one file of the hidden folder", async () => {
    const sandbox = "sandbox: { agent: { env: [EXPORT_PLACE], read: [hidden/sample] } }";
    const { cli } = project({ ...FILES, "c.done.yaml": CONTRACT + sandbox, "hidden/sample": "a sample\n" });
    const { stderr } = await cli(["run", "c.done.yaml", "--", "sh", "-c", "echo $EXPORT_PLACE; cat hidden/*"], {
      EXPORT_PLACE: "PLACE-SECRET.json",
    });
    expect(stderr).toBe("PLACE-SECRET.json\na sample\n");
  });

  test("the agent keeps HOME, and loses a source's variable of any name and the webhook secret", async () => {
    const sources = {
      db: { export: "${env.HOME}/${env.DONEWHEN_DESK}", refresh: 'test -n "$DONEWHEN_LOGIN$DONEWHEN_RUN"' },
    };
    const { cli, path, workspace } = project({
      "c.json": { donewhen: 1, sources, done: "nothing" },
      "PLACE-SECRET.json": [],
      ".env": "DONEWHEN_DESK=PLACE-SECRET.json",
    });
    // One file that cannot be read must not end the search for the others.
    symlinkSync(".env.loop", path(".env.loop"));
    const env = {
      HOME: workspace,
      DONEWHEN_DESK: "PLACE-SECRET.json",
      DONEWHEN_WEBHOOK_SECRET: "whsec_abcdefgh",
      DONEWHEN_LOGIN: "letmein",
    };
    const { stderr } = await cli(["run", "c.json", "--", "sh", "-c", "env; cat .env"], env);
    expect(stderr).toContain("\nDONEWHEN_RUN=run-");
    expect(stderr).toContain(`\nHOME=${workspace}\n`);
    expect(stderr).not.toMatch(/DONEWHEN_DESK=|whsec_|letmein/);
  });

  test("a sandbox that was there at the seal and is broken now gives unknown", async () => {
    const { json, path, write } = project({ "c.json": { donewhen: 1, done: [{ command: "test -e answer" }] } });
    write("../tools/bwrap", '#!/bin/sh\nPATH=/usr/bin:/bin exec bwrap "$@"\n');
    chmodSync(path("../tools/bwrap"), 0o755);
    const env = { PATH: `${path("../tools")}:${process.env.PATH}` };
    const { run } = await json(["seal", "c.json"], env);
    write("answer", "");
    write("../tools/bwrap", "#!/bin/sh\necho 'no namespaces' >&2; exit 1\n");
    const reason = expect.stringContaining("no namespaces");
    expect(await json(["check", run], env)).toMatchObject({ code: 4, finding: null, checks: [{ reason }] });
  });
});

describe("with no sandbox", () => {
  function bare(extra) {
    const place = project({ "c.json": { donewhen: 1, attempts: 2, done: [{ command: "test -e answer" }], ...extra } });
    place.write("../tools/bwrap", "#!/bin/sh\nexit 1\n");
    chmodSync(place.path("../tools/bwrap"), 0o755);
    const agent = ["sh", "-c", 'test "$DONEWHEN_ATTEMPT" = 1 || touch answer'];
    return place.cli(["run", "c.json", "--json", "--", ...agent], {
      PATH: `${place.path("../tools")}:${process.env.PATH}`,
    });
  }

  test("donewhen warns once, says how to get one, and records it", async () => {
    const { stdout, stderr } = await bare({});
    expect(JSON.parse(stdout)).toMatchObject({ verdict: "done", isolation: "none", attempt: 2 });
    expect(stderr.match(/warning:.*/g)).toEqual([expect.stringContaining("apt install bubblewrap")]);
  });

  test("a contract that requires isolation is refused", async () => {
    const { code, stdout } = await bare({ isolation: "required" });
    expect([code, JSON.parse(stdout).error.code]).toEqual([2, "isolation_unavailable"]);
  });
});

test("a contract that is gone from the tree but is in its git history draws a warning", async () => {
  const contract = "donewhen: 1\ndone: [{ command: test -e answer }]\n";
  const { cli, path, write, workspace } = project({ "old.yaml": contract, "code.c": "" });
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.com", ...args], { cwd: workspace });
  write("../moved.done.yaml", contract);
  git("init", "-q");
  git("add", "code.c");
  git("commit", "-qm", "Start");
  expect((await cli(["seal", "../moved.done.yaml"])).stderr).not.toContain("not hidden");
  git("add", "old.yaml");
  git("commit", "-qm", "Add the contract");
  rmSync(path("old.yaml"));
  git("commit", "-qam", "Remove it");
  expect((await cli(["seal", "../moved.done.yaml"])).stderr).toContain("moved.done.yaml is not hidden");
});
