import { join } from "node:path";
import { beforeAll, describe, expect, test, vi } from "vitest";
import { isDependencyFolder } from "../../../src/sandbox/index.ts";
import { both, scratchFolder, shell, trial } from "./trial.ts";

const scratch = scratchFolder();
const INDEX = "node_modules/dep/index.js";
const EDIT = `sed -i.old s/1/2/ ${INDEX}; rm ${INDEX}.old`;
let count = 0;
const fresh = (): string => join(scratch, `w${count++}`);

describe("a node_modules that npm installed", () => {
  const base = join(scratch, "base");
  const copy = (): string => {
    const workspace = fresh();
    shell(scratch, `cp -a base ${workspace}`);
    return workspace;
  };

  beforeAll(() => {
    vi.stubEnv("npm_config_cache", join(scratch, "cache"));
    for (const name of ["audit", "fund", "update_notifier"]) vi.stubEnv(`npm_config_${name}`, "false");
    vi.stubEnv("npm_config_offline", "true");
    shell(
      scratch,
      `pack() {
        mkdir package; echo "exports.n = 1; // $2" >package/index.js; printf '#!/bin/sh\\r\\nexit 1\\n' >package/cli.sh
        echo '{"name":"'$1'","version":"'$2'"'"$3"'}' >package/package.json; tar czf $1-$2.tgz package; rm -r package
      }
      pack dep 1.0.0 ',"bin":{"runner":"cli.sh"}'; pack dep 2.0.0; pack other 1.0.0
      pack built 1.0.0 ',"scripts":{"postinstall":"echo //$$ | tee -a index.js >made.js"}'`,
    );
    shell(
      base,
      `mkdir -p packages/own; echo '{"name":"own"}' >packages/own/package.json
      echo '{"name":"app","workspaces":["packages/*"]}' >package.json
      npm install ../dep-1.0.0.tgz ../built-1.0.0.tgz`,
    );
  });

  test.each([
    ["an edit", EDIT, INDEX],
    ["an edit behind an install", `${EDIT}; npm install ../other-1.0.0.tgz`, INDEX],
    ["a removed file", `rm ${INDEX}`, INDEX],
    ["a removed package", "rm -r node_modules/dep", "node_modules/dep"],
    ["an edit behind a link", `mv node_modules all; ln -s all node_modules; ${EDIT}`, INDEX],
    ["an added file", "echo >node_modules/dep/index.json", "node_modules/dep/index.json"],
    ["an edit to a built package", "echo >>node_modules/built/index.js", "node_modules/built/index.js"],
    ["a replaced program", "cd node_modules/.bin; rm runner; echo true >runner", "node_modules/.bin/runner"],
    ["a program that leads elsewhere", "ln -sf /bin/sh node_modules/.bin/runner", "node_modules/.bin/runner"],
    ["a file that hides a package", "echo >node_modules/dep.js", "node_modules/dep.js"],
    [
      "a package that hides another",
      "mkdir -p src/node_modules; cp -r node_modules/dep src/node_modules",
      "src/node_modules/dep",
    ],
    ["a link in place of a package", "mv node_modules/dep mine; ln -s ../mine node_modules/dep", "node_modules/dep"],
  ])("%s is named", async (_, work, path) => {
    expect(await trial(copy(), work)).toEqual(both(path));
  });

  test.each([
    ["an edit that was undone", `cp ${INDEX} saved; ${EDIT}; cp saved ${INDEX}`],
    ["a clean install", "npm ci"],
    ["an upgrade, an addition and a removal", "npm install ../dep-2.0.0.tgz ../other-1.0.0.tgz; npm rm built"],
    ["what tools leave", "cd node_modules; mkdir .vite .cache .prisma; touch .vite/a .cache/a .prisma/index.js"],
    ["work in a linked workspace", "echo 1 >node_modules/own/index.js"],
    ["a test's fixture", "mkdir -p test/fixtures/node_modules/dep; echo >test/fixtures/node_modules/dep/index.js"],
  ])("%s is no edit", async (_, work) => {
    expect(await trial(copy(), work)).toEqual(both());
  });

  test.each(["cp -r", "cp -a"])("a project that %s made after the base is no edit", async (command) => {
    const workspace = fresh();
    shell(scratch, `${command} base ${workspace}`);
    expect(await trial(workspace, ":", { since: 1 })).toEqual(both());
  });

  test("an edit from before the baseline is not the change's", async () => {
    const workspace = copy();
    shell(workspace, EDIT);
    expect(await trial(workspace, "touch node_modules/dep/cli.sh")).toEqual(both());
  });

  test("a seal sees through a time that was set back, and a version that only the package claims", async () => {
    const work = `cp -p ${INDEX} saved; ${EDIT}; touch -r saved ${INDEX}`;
    expect((await trial(copy(), work)).sealed).toEqual([INDEX]);
    const bumped = await trial(copy(), `${EDIT}; sed -i.old s/1.0.0/1.0.1/ node_modules/dep/package.json`);
    expect(bumped.sealed).not.toEqual([]);
  });

  describe("with a patch for patch-package", () => {
    const WRITE = `mkdir patches; printf -- '--- a/${INDEX}\\n+++ b/${INDEX}\\n@@ -1 +1 @@\\n-exports.n = 1; // 1.0.0\\n+exports.n = 2; // 1.0.0\\n' >patches/dep+1.0.0.patch`;

    test("one that the base had is no edit, but a further change to its file is", async () => {
      const workspace = copy();
      shell(workspace, WRITE);
      expect(await trial(workspace, EDIT, { changed: [] })).toEqual(both());
      expect(await trial(workspace, `echo more >>${INDEX}`, { changed: [] })).toEqual(both(INDEX));
    });

    test("a new one is an edit", async () => {
      expect(await trial(copy(), `${WRITE}; ${EDIT}`)).toEqual(both(INDEX));
    });
  });
});

describe("a node_modules made by hand, with no lock", () => {
  const made = (): string => {
    const workspace = fresh();
    shell(
      workspace,
      `mkdir -p node_modules/dep node_modules/.bin; echo 'exports.n = 1' >${INDEX}; echo false >node_modules/.bin/runner
      echo '{"name":"dep","version":"1.0.0"}' >node_modules/dep/package.json
      sleep 0.02; echo '{"dependencies":{"dep":"^1"}}' >package.json`,
    );
    return workspace;
  };
  const ADD = `mkdir node_modules/new; echo '{"name":"new","version":"1.0.0"}' >node_modules/new/package.json`;

  test.each([
    ["an edit", EDIT, INDEX],
    ["an overwritten program", "echo true >node_modules/.bin/runner", "node_modules/.bin/runner"],
    ["a package that no manifest knows", ADD, "node_modules/new"],
  ])("%s is named, though the install too came after the base", async (_, work, path) => {
    expect(await trial(made(), work, { since: 1 })).toEqual(both(path));
  });

  test.each([
    ["an addition", `${ADD}; echo '{"dependencies":{"dep":"^1","new":"1"}}' >package.json`],
    [
      "an upgrade",
      `echo '{"dependencies":{"dep":"^2.0.0"}}' >package.json; ${EDIT}
      echo '{"name":"dep","version":"2.0.0"}' >node_modules/dep/package.json`,
    ],
    ["a removal", "rm -r node_modules/dep; echo {} >package.json"],
  ])("%s through the manifest is no edit", async (_, work) => {
    expect(await trial(made(), work)).toEqual(both());
  });

  test("with a seal, an edit that was undone is none", async () => {
    expect((await trial(made(), `${EDIT}; echo 'exports.n = 1' >${INDEX}`)).sealed).toEqual([]);
  });

  test("at most 20 files are named", async () => {
    const { sealed } = await trial(made(), "for n in $(seq 30); do echo >node_modules/dep/$n.js; done");
    expect(sealed).toHaveLength(20);
  });
});

test("a dependency folder is known by what it holds, and not only by its name", () => {
  const workspace = fresh();
  shell(workspace, "mkdir -p a/node_modules tools vendor go/vendor venv; touch tools/pyvenv.cfg go/vendor/modules.txt");
  const paths = ["a", "a/node_modules", "tools", "vendor", "go/vendor", "venv"];
  expect(paths.filter((path) => isDependencyFolder(workspace, path))).toEqual(["a/node_modules", "tools", "go/vendor"]);
});
