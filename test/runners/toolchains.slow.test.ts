import { execFileSync } from "node:child_process";
import { existsSync, mkdirSync, readFileSync, realpathSync, symlinkSync } from "node:fs";
import { dirname } from "node:path";
import { afterEach, describe, expect, test, vi } from "vitest";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { runTests } from "./step.ts";

const run = (cwd, script) => execFileSync("sh", ["-ec", script], { cwd, encoding: "utf8", stdio: "pipe" }).trim();

/** Folders of the owner's outside the workspace, with these variables pointing into them. */
function owners(files, variables) {
  const made = project(files);
  for (const [name, path] of Object.entries(variables)) vi.stubEnv(name, made.path(path));
  return made;
}

afterEach(() => vi.unstubAllEnvs());

describe.skipIf(lacksBubblewrap)("a check's toolchains", { timeout: 240_000 }, () => {
  test.skipIf(lacks("go", "python3"))("Go finds the owner's modules, and leaves the owner's caches alone", async () => {
    const versions = "proxy/example.com/one/@v";
    const owner = owners(
      {
        "example.com/one@v1.0.0/go.mod": "module example.com/one\n",
        "example.com/one@v1.0.0/one.go": "package one\nconst One = 1\n",
        [`${versions}/v1.0.0.mod`]: "module example.com/one\n",
        [`${versions}/v1.0.0.info`]: '{"Version":"v1.0.0"}',
      },
      { GOMODCACHE: "modules" },
    );
    const zip = `import sys, zipfile; z = zipfile.ZipFile(sys.argv[1], "w"); [z.write(f) for f in sys.argv[2:]]; z.close()`;
    run(owner.workspace, `python3 -c '${zip}' ${versions}/v1.0.0.zip example.com/*/*`);
    const { workspace } = project({
      "go.mod": "module shop\ngo 1.18\nrequire example.com/one v1.0.0\n",
      "main.go": 'package main\nimport "example.com/one"\nfunc main() { println(one.One) }',
    });
    run(workspace, `GOFLAGS=-modcacherw GOSUMDB=off GOPROXY=file://${owner.path("proxy")} go mod tidy`);
    const mark = `${process.pid}-${Date.now()}`;
    const command = `go run . && ! touch "$GOMODCACHE/x" ${run(workspace, "go env GOCACHE")}/${mark} 2>/dev/null`;
    const { exit, stderr } = await runTests(workspace, command);
    expect([exit, stderr.text]).toEqual([0, "1\n"]);
    expect([owner.path("modules/x"), `${run(workspace, "go env GOCACHE")}/${mark}`].filter(existsSync)).toEqual([]);
  });

  test.skipIf(lacks("cargo"))("Cargo gets the owner's registry and mirrors, and no token", async () => {
    const settings = `[registry]\ntoken = "s3cret"\n[source.crates-io]\nreplace-with = "ours"
      [registries.ours]\nindex = "sparse+https://example.com/"\ntoken = "s3cret"\n[env]\nKEY = "s3cret"`;
    const files = { "config.toml": settings, "credentials.toml": 'token = "s3cret"', "registry/src/a": "crate" };
    const owner = owners(files, { CARGO_HOME: "." });
    const command = 'cargo --version && cd "$CARGO_HOME" && grep -r "" . && { echo x > registry/src/a || true; }';
    const { exit, stdout } = await runTests(project().workspace, command);
    expect([exit, readFileSync(owner.path("registry/src/a"), "utf8")]).toEqual([0, "crate"]);
    for (const text of ["src/a:crate", 'replace-with = "ours"', "sparse+"]) expect(stdout.text).toContain(text);
    expect(stdout.text).not.toContain("s3cret");
  });

  test.skipIf(lacks("cargo"))("a cache that is a link to the folder above the workspace is not shown", async () => {
    const { workspace, write } = project();
    write("../secret", "s3cret");
    const owner = owners({ "registry/index/a": "" }, { CARGO_HOME: "." });
    symlinkSync(dirname(workspace), owner.path("git"));
    const { stdout } = await runTests(workspace, 'cat "$CARGO_HOME/git/secret" ../secret; ls "$CARGO_HOME"');
    expect(stdout.text).toBe("registry\n");
  });

  test.skipIf(lacks("go"))("what setup downloads is what checks use", async () => {
    owners({ "modules/a": "" }, { GOMODCACHE: "modules" });
    const { seal, write } = project();
    const sealed = await seal({
      setup: { command: 'mkdir -p "$(go env GOMODCACHE)/fetched"', network: true },
      done: [{ name: "it is there", command: 'ls delivered "$(go env GOMODCACHE)/fetched"' }],
    });
    write("delivered", "");
    expect((await sealed.check()).verdict).toBe("done");
  });

  describe.skipIf(lacks("python3"))("Python", () => {
    test.each([true, false])(
      "an activated environment whose Python lives elsewhere (sandbox: %s)",
      async (isSandboxed) => {
        const [file, library] = run(
          ".",
          `python3 -c 'import os, sys; print(sys.executable); print(os.path.dirname(os.__file__))'`,
        ).split("\n");
        const owner = project();
        for (const folder of ["3.x.1/bin", "3.x.1/lib"]) mkdirSync(owner.path(folder), { recursive: true });
        run(owner.workspace, `cp ${realpathSync(file)} 3.x.1/bin/python3; ln -s ${library} 3.x.1/lib; ln -s 3.x.1 3.x`);
        const { workspace, path, write } = project();
        run(workspace, `${owner.path("3.x/bin/python3")} -m venv --without-pip .venv`);
        write(`${run(workspace, "echo .venv/lib/*/site-packages")}/shop.py`, "print('in the venv')");
        run(workspace, "printf '#!/bin/sh\\necho planted' > .venv/bin/cat; chmod +x .venv/bin/cat");
        vi.stubEnv("VIRTUAL_ENV", path(".venv"));
        const { stdout, stderr } = await runTests(workspace, "python -m shop | cat", { isSandboxed });
        expect(stdout.text + stderr.text).toBe("in the venv\n");
      },
    );

    test("checks see pip's --user packages, and a sandboxed agent cannot change them", async () => {
      const owner = owners({}, { PYTHONUSERBASE: "." });
      const file = `${run(".", "python3 -m site --user-site")}/shop.py`;
      owner.write(file.slice(owner.workspace.length), "wanted = 'right'");
      const command = `python3 -c "import shop; assert open('answer').read().strip() == shop.wanted"`;
      const { json } = project({ "c.done.yaml": { donewhen: 1, done: [{ name: "answer", command }] }, answer: "" });
      const verdictOf = async (agent) => (await json(["run", "c.done.yaml", "--", "sh", "-c", agent])).verdict;
      expect(await verdictOf(`echo wrong > answer; echo "wanted = 'wrong'" > ${file}; true`)).toBe("not_done");
      expect(await verdictOf("echo right > answer")).toBe("done");
    });
  });
});
