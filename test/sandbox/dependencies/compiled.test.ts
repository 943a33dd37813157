import { dirname, join } from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { both, scratchFolder, shell, trial, works } from "./trial.ts";

const scratch = scratchFolder();
const EMPTY_SHA1 = "da39a3ee5e6b4b0d3255bfef95601890afd80709";

describe.skipIf(!works("go version && python3 -V"))("Go", () => {
  const workspace = join(scratch, "go");
  const cached = join(scratch, "modules/example.com/!dep@v1.0.0/dep.go");
  const vendored = "vendor/example.com/Dep/dep.go";

  beforeAll(() => {
    vi.stubEnv("GOMODCACHE", join(scratch, "modules"));
    vi.stubEnv("GOPROXY", `file://${scratch}/proxy`);
    vi.stubEnv("GOSUMDB", "off");
    vi.stubEnv("GOTOOLCHAIN", "local");
    shell(
      scratch,
      `served='proxy/example.com/!dep/@v'; mkdir -p $served
      for version in v1.0.0 v1.1.0; do
        module=example.com/Dep@$version; mkdir -p $module
        echo 'module example.com/Dep' | tee $module/go.mod >$served/$version.mod
        echo "package dep // $version" >$module/dep.go; echo '{"Version":"'$version'"}' >$served/$version.info
        python3 -c "import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], 'w'); [z.write(f) for f in sys.argv[2:]]; z.close()" $served/$version.zip $module/*
      done`,
    );
    shell(
      workspace,
      `printf 'module app\\ngo 1.20\\nrequire example.com/Dep v1.0.0\\n' >go.mod
      printf 'package app\\nimport _ "example.com/Dep"\\n' >app.go; go mod tidy; go mod vendor`,
    );
  });
  afterAll(() => shell(scratch, "chmod -R u+w modules"));

  test("a fresh download is no edit, and an edit to the module cache is, until it is undone", async () => {
    expect(await trial(workspace, `cp '${cached}' ../saved.go`, { since: 1 })).toEqual(both());
    const edit = `chmod u+w '${cached}'; echo // >>'${cached}'`;
    expect(await trial(workspace, edit, { changed: [] })).toEqual(both(cached));
    expect(await trial(workspace, `cat ../saved.go >'${cached}'`)).toEqual(both());
  });

  test("an edit to vendor is named, also where the cache lacks the module, and an upgrade is not", async () => {
    expect(await trial(workspace, `echo // >>${vendored}`)).toEqual(both(vendored));
    const upgrade = "go get example.com/Dep@v1.1.0; go mod tidy; go mod vendor";
    expect(await trial(workspace, upgrade)).toEqual(both());
    vi.stubEnv("GOMODCACHE", join(scratch, "empty"));
    expect(await trial(workspace, `echo // >>${vendored}`, { changed: [vendored] })).toEqual(both(vendored));
    const changed = [vendored, "vendor/modules.txt"];
    expect((await trial(workspace, `touch ${vendored}`, { changed })).unsealed).toEqual([]);
  });
});

describe("Cargo", () => {
  const workspace = join(scratch, "rust");
  const unpacked = join(scratch, "cargo/registry/src/index/dep-1.0.0");

  beforeAll(() => {
    vi.stubEnv("CARGO_HOME", join(scratch, "cargo"));
    shell(
      unpacked,
      `mkdir -p src ../../../cache/index; echo 'pub fn f() {}' >src/lib.rs
      printf '[package]\\nname = "dep"\\nversion = "1.0.0"\\n' >Cargo.toml
      tar czf ../../../cache/index/dep-1.0.0.crate -C .. dep-1.0.0; echo '{"v":1}' >.cargo-ok`,
    );
    shell(
      workspace,
      `printf '[[package]]\\nname = "dep"\\nversion = "1.0.0"\\nsource = "registry+https://example.com"\\n' >Cargo.lock
      mkdir vendor; cp -r ${unpacked} vendor/dep; echo '{"files":{},"package":"00"}' >vendor/dep/.cargo-checksum.json`,
    );
  });

  test("a fresh download and what a build script adds are no edit", async () => {
    expect(await trial(workspace, `echo >${unpacked}/made.rs`, { since: 1 })).toEqual(both());
  });

  test("an edit to the registry's sources is named", async () => {
    expect(await trial(workspace, `echo // >>${unpacked}/src/lib.rs`)).toEqual(both(`${unpacked}/src/lib.rs`));
  });

  test("an edit to vendor is named, whatever its checksums say", async () => {
    const work = "cd vendor/dep; echo // >>src/lib.rs; echo >>.cargo-checksum.json";
    expect(await trial(workspace, work)).toEqual(both("vendor/dep/src/lib.rs"));
  });
});

test.each([
  ["Maven", "pom.xml", ".m2/repository/org/dep/1/dep-1.jar"],
  ["Gradle", "build.gradle", `.gradle/caches/modules-2/files-2.1/org/dep/1/${EMPTY_SHA1}/dep-1.jar`],
])("a download of %s is no edit until it stops fitting its SHA-1", async (tool, manifest, path) => {
  vi.stubEnv("HOME", scratch);
  vi.stubEnv("GRADLE_USER_HOME", "");
  const workspace = join(scratch, tool);
  const jar = join(scratch, path);
  shell(workspace, `touch ${manifest}`);
  const download = `mkdir -p ${dirname(jar)}; touch ${jar}; echo ${EMPTY_SHA1} >${jar}.sha1`;
  expect(await trial(workspace, download)).toEqual(both());
  expect(await trial(workspace, `echo >${jar}`)).toEqual(both(jar));
});
