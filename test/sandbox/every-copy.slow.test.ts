import { execFileSync, spawnSync } from "node:child_process";
import { chmodSync, existsSync, mkdirSync, readFileSync, realpathSync, rmSync, statSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { describe, expect, test } from "vitest";
import {
  openSandbox,
  runStep,
  SandboxCopy,
  trustedTools,
  walkTree,
  withOverlays,
  writeArchive,
} from "../../src/sandbox/index.ts";
import { listTree } from "../../src/sandbox/workspace/listing.ts";
import { project, ROOT } from "../support/project.ts";
import { lacksBubblewrap, lacksOverlays } from "../support/sandboxes.ts";

// A small workspace is always copied.
const BALLAST = { "node_modules/big": Buffer.alloc(5 * 2 ** 20) };
const SHOW = "find . ! -type d ! -name big -printf '%P\\n' | sort | while read -r f; do echo $f=$(cat $f); done";
const ON_OVERLAY = 'grep -q " $PWD .* - overlay .*userxattr" /proc/self/mountinfo';
const report = (attributes) => `<testsuite><testcase name="a">${attributes}</testcase></testsuite>`;

async function place(files) {
  const made = project({ ...BALLAST, ...files });
  const workspace = realpathSync(made.workspace);
  const scratch = join(dirname(workspace), "scratch");
  mkdirSync(scratch);
  const tools = trustedTools();
  const { sandbox } = await openSandbox("bubblewrap", { tools });
  const grants = { read: [], write: [], env: new Map() };
  const rest = { secrets: [], grants, run: "run", params: {}, secretParams: [], folders: {} };
  const environment = { sandbox, tools, workspace, scratch, ...rest };
  const seal = () => {
    environment.sealedArchive = join(scratch, "sealed");
    writeArchive(environment.sealedArchive, walkTree(workspace, { stamps: true }));
  };
  /** Gives `work` a populated copy, and notes for each time whether that was an overlay. */
  const tries = [];
  const inCopy = async (work, { deliver = undefined, patch = undefined } = {}) => {
    const copy = new SandboxCopy(environment);
    const step = (command, more = {}) =>
      runStep(environment, copy, { command, network: false, timeout: 20_000, produces: [], ...more });
    try {
      copy.populate(environment, deliver, patch);
      tries.push(copy.overlay === undefined ? "copy" : "overlay");
      return await work({ copy, step, out: async (command) => (await step(command)).stdout?.text });
    } finally {
      copy.remove();
    }
  };
  return { ...made, environment, seal, tries, inCopy };
}

const SUBJECTS = [
  { kind: "copy", skip: lacksBubblewrap, within: (work) => work() },
  { kind: "overlay", skip: lacksOverlays, within: withOverlays },
];

for (const { kind, skip, within } of SUBJECTS) {
  describe.skipIf(skip)(kind, () => {
    async function subject(files) {
      const made = await place(files);
      const use = async (work, options?) => {
        const before = listTree(made.workspace);
        const result = await within(() => made.inCopy(work, options));
        expect(made.tries).toEqual([kind]);
        expect(listTree(made.workspace)).toBe(before);
        return result;
      };
      return { ...made, use };
    }

    test("secrets, tools' caches and pipes are not there, and the rest can be changed", async () => {
      const { use, environment, path } = await subject({
        "c.json": "SECRET",
        "deep/hidden/key": "SECRET",
        "deep/é/__pycache__/test.pyc": "planted",
        "deep/é/test.py": "test",
        "node_modules/.pytest_cache/v": "planted",
        gone: "",
      });
      environment.secrets = [path("c.json"), path("deep/hidden")].map((secret) => realpathSync(secret));
      execFileSync("mkfifo", [path("pipe")]);
      chmodSync(path("deep/é"), 0o555);
      const shown = await use(({ out }) => out(`rm gone; echo new > deep/é/new; ls deep; ${SHOW}`));
      expect(shown).toBe("é\ndeep/é/new=new\ndeep/é/test.py=test\n");
      chmodSync(path("deep/é"), 0o755);
    });

    test("with deliver, the other files are as they were at the seal", async () => {
      const files = {
        "src/a": "old",
        "src/b": "old",
        "test/same": "old",
        "test/edited": "old",
        "lib/c": "old",
        d: "old",
      };
      const { use, seal, write, path } = await subject(files);
      seal();
      execFileSync("cp", ["-p", path("test/edited"), path("../times")]);
      for (const name of ["src/a", "src/new", "test/edited", "test/new", "more/new"]) write(name, "new");
      execFileSync("touch", ["-r", path("../times"), path("test/edited")]);
      for (const name of ["src/b", "lib", "d"]) rmSync(path(name), { recursive: true });
      symlinkSync("src", path("lib"));
      write("d/inside", "new");
      const shown = await use(
        async ({ copy, out }) => {
          // What is unchanged costs an overlay nothing.
          const copied = copy.overlay?.folders.slice(1).filter((layer) => existsSync(join(layer, "node_modules/big")));
          expect(copied ?? []).toEqual([]);
          return out(`ls -d more node_modules/big; ${SHOW}`);
        },
        { deliver: ["src"] },
      );
      expect(shown).toBe(
        "node_modules/big\nd=old\nlib/c=old\nsrc/a=new\nsrc/new=new\ntest/edited=old\ntest/same=old\n",
      );
    });

    test("a patch removes files and lays its own over the rest, with the present time", async () => {
      const { use, path, write } = await subject({ kept: "new", a: "new", "old/x": "new", "real/y": "new" });
      symlinkSync("real", path("link"));
      for (const name of ["a", "old/z", "link/y"]) write(`../patch/${name}`, "patched");
      execFileSync("touch", ["-d", "2001-01-01", path("../patch/a")]);
      const patch = { remove: ["old", "link/y", "absent"], folder: path("../patch") };
      expect(await use(({ out }) => out(`find a -mmin -5; ${SHOW}`), { patch })).toBe(
        "a\na=patched\nkept=new\nlink/y=patched\nold/z=patched\nreal/y=new\n",
      );
    });

    test("what was saved reaches every later command, and what came after it none", async () => {
      const { use, write, path } = await subject({ a: "0", "out/stale": "0", "gone/stale": "0" });
      write("../produced/gone/table", "added");
      const shown = await use(async ({ copy, out }) => {
        await out("rm -r out gone; mkdir out; echo setup > out/made; echo setup > ~/note");
        copy.save();
        const found = [];
        for (const isLast of [false, true]) {
          await out("echo left > a; rm out/made; echo left > ~/note; echo left > extra");
          copy.restore(isLast);
          copy.add(path("../produced"));
          found.push(await out(`cat ~/note; ${SHOW}`));
        }
        return found;
      });
      expect(shown).toEqual(Array(2).fill("setup\na=0\ngone/table=added\nout/made=setup\n"));
    });

    test("files to produce are removed first, and never read through a link", async () => {
      const stale = { stale: "stale", "out/touched": "stale", "real/linked": "kept", "reports/old.xml": report("") };
      const { use, path } = await subject(stale);
      symlinkSync("real", path("via"));
      const produces = ["stale", "out/touched", "via/linked", "pointer", "fromSetup"];
      const command = `touch out/touched; ln -s /etc/passwd pointer; ls reports; cat real/linked
        echo '${report("<failure/>")}' > reports/new.xml`;
      const outcome = await use(async ({ copy, step }) => {
        await step(`echo > fromSetup; echo '${report("")}' > reports/setup.xml`);
        copy.save();
        const ended = await step(command, { produces, junit: "reports/*.xml" });
        return { ...ended, size: statSync(join(copy.workspace, "out/touched")).size };
      });
      expect(outcome).toMatchObject({ stdout: { text: "kept" }, size: 0, tests: { total: 1, failed: 1 } });
      expect(outcome.files.map(({ fault }) => fault)).toEqual([
        "was not produced",
        undefined,
        "was not produced",
        "is reached through a link, not a regular file",
        "was not produced",
      ]);
    });
  });
}

describe.skipIf(lacksOverlays)("a real copy takes an overlay's place", () => {
  test("once a command could not rename a folder", async () => {
    const { inCopy, tries } = await place({ "dist/a": "built" });
    const command = `node -e 'fs.renameSync("dist", "dist.old")' && cat dist.old/a`;
    expect(await withOverlays(() => inCopy(({ out }) => out(command)))).toBe("built");
    expect(tries).toEqual(["overlay", "copy"]);
  });

  test("once a file was changed under a command, even if it was changed back", async () => {
    const { inCopy, tries, write, path } = await place({ test: "honest" });
    execFileSync("cp", ["-p", path("test"), path("../test")]);
    const swapping = async ({ out }) => {
      write("test", "forged");
      const seen = await out("cat test");
      execFileSync("cp", ["-p", path("../test"), path("test")]);
      return seen;
    };
    expect(await withOverlays(() => inCopy(swapping))).toBe("honest");
    expect(tries).toEqual(["overlay", "copy"]);
  });

  test("where the home is inside the workspace", async () => {
    const { inCopy, tries, environment } = await place({ "home/ledger": "SECRET" });
    environment.scratch = join(environment.workspace, "home");
    environment.secrets = [environment.scratch];
    expect(await withOverlays(() => inCopy(({ out }) => out("ls")))).toBe("node_modules\n");
    expect(tries).toEqual(["copy"]);
  });
});

describe.skipIf(lacksOverlays)("a check of a large workspace", () => {
  const CLI = join(ROOT, "dist/cli.js");
  const NOBODY = { uid: 65534, gid: 65534 };
  const isRoot = process.getuid?.() === 0;

  /** Runs an agent that writes the answer. `wrapper` is a command that starts donewhen. */
  function verdictOf(made, command, { wrapper = [], PATH = "/usr/bin:/bin", ...user } = {}) {
    made.write("c.json", { donewhen: 1, done: [{ command: `test -e answer && test ! -e c.json && ${command}` }] });
    const words = [...wrapper, process.execPath, CLI, "run", "c.json", "--json", "--", "touch", "answer"];
    const options = { ...user, cwd: made.workspace, env: { PATH, DONEWHEN_HOME: made.home }, encoding: "utf8" };
    const { stdout, stderr } = spawnSync(words[0], words.slice(1), options);
    return stdout === "" ? stderr : JSON.parse(stdout).verdict;
  }

  test("runs on an overlay", () => {
    expect(verdictOf(project(BALLAST), ON_OVERLAY)).toBe("done");
  });

  test("runs on a copy under a bubblewrap that has no overlays", () => {
    const made = project(BALLAST);
    const refuse = `case "$*" in *--overlay-src*) echo 'bwrap: Unknown option --overlay-src' >&2; exit 1;; esac`;
    made.write("../tools/bwrap", `#!/bin/sh\n${refuse}\nPATH=/usr/bin:/bin exec bwrap "$@"\n`);
    chmodSync(made.path("../tools/bwrap"), 0o755);
    expect(verdictOf(made, `! ${ON_OVERLAY}`, { PATH: `${made.path("../tools")}:/usr/bin:/bin` })).toBe("done");
  });

  test.runIf(isRoot && spawnSync("unshare", ["--mount", "true"]).status === 0).for([
    ["a volume is mounted in it", "mount -t tmpfs none volume && echo > volume/file"],
    [
      "the home cannot hold a layer",
      "echo > volume/file && mount -t overlay none -o lowerdir=../home,upperdir=../up,workdir=../spare ../home",
    ],
  ])("runs on a copy where %s", ([, mount]) => {
    const made = project({
      ...BALLAST,
      "volume/under": "",
      "../home/.keep": "",
      "../up/.keep": "",
      "../spare/.keep": "",
    });
    const script = `${mount} && exec "$@"`;
    const wrapper = ["unshare", "--mount", "sh", "-c", script, "sh"];
    expect(verdictOf(made, `test -e volume/file && ! ${ON_OVERLAY}`, { wrapper })).toBe("done");
  });

  const canBeNobody = isRoot && spawnSync(process.execPath, [CLI, "--version"], NOBODY).status === 0;

  test.runIf(canBeNobody).for(["root", "an ordinary user"])("by %s can change the files of other owners", (who) => {
    const made = project({ ...BALLAST, "theirs/file": "a\n", "group/file": "a\n", "__pycache__/a.pyc": "" });
    execFileSync("chown", ["-R", "65534:65534", dirname(made.workspace)]);
    execFileSync("chown", ["-R", "1234:1234", made.path("theirs")]);
    execFileSync("chgrp", ["-R", "1234", made.path("group")]);
    const change = "for d in theirs group; do echo b >> $d/file && touch $d/new && test -O $d || exit; done";
    const command = `${ON_OVERLAY} && test ! -e __pycache__ && ${change}`;
    expect(verdictOf(made, command, who === "root" ? {} : NOBODY)).toBe("done");
    expect(readFileSync(made.path("theirs/file"), "utf8")).toBe("a\n");
  });
});
