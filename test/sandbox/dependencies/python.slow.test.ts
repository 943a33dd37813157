import { readdirSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { both, scratchFolder, shell, trial, works } from "./trial.ts";

const scratch = scratchFolder();
const PIP = "python3 -m pip --python env/bin/python install -q --no-index --disable-pip-version-check -f ../wheels";

describe.skipIf(!works("python3 -m pip --help | grep -q -e --python && python3 -c 'import venv'"))(
  "a virtual environment",
  () => {
    let site = "";
    let count = 0;
    const copy = (): string => {
      const workspace = join(scratch, `w${count++}`);
      shell(scratch, `cp -a base ${workspace}`);
      return workspace;
    };
    const inSite = (work: string): string => work.replaceAll("SITE", site);

    beforeAll(() => {
      shell(
        join(scratch, "wheels"),
        `wheel() {
        info=$1-$2.dist-info; mkdir $1 $info; echo "n = 1 # $2" >$1/__init__.py
        printf 'Metadata-Version: 2.1\\nName: %s\\nVersion: %s\\n%s\\n' $1 $2 "$3" >$info/METADATA
        printf 'Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n' >$info/WHEEL
        digest=$(node -p "crypto.createHash('sha256').update(fs.readFileSync('$1/__init__.py')).digest('base64url')")
        printf '%s\\n' "$1/__init__.py,sha256=$digest,12" $info/METADATA,, $info/WHEEL,, $info/RECORD,, >$info/RECORD
        python3 -m zipfile -c $1-$2-py3-none-any.whl $1 $info; rm -r $1 $info
      }
      wheel dep 1.0; wheel dep 2.0 'Requires-Dist: inner'; wheel inner 1.0`,
      );
      shell(
        join(scratch, "base"),
        `touch app.py; echo dep==1.0 >requirements.txt; python3 -m venv --without-pip env; ${PIP} -r requirements.txt`,
      );
      site = `env/lib/${readdirSync(join(scratch, "base/env/lib"))[0]}/site-packages`;
    });

    test.each([
      ["an edit", "echo 'n = 2 # 1.0' >SITE/dep/__init__.py", "SITE/dep/__init__.py"],
      ["a removed file", "rm SITE/dep/__init__.py", "SITE/dep/__init__.py"],
      ["an added module", "echo >SITE/dep/more.py", "SITE/dep/more.py"],
      ["a planted .pth", "echo 'import os' >SITE/a.pth", "SITE/a.pth"],
      ["a planted sitecustomize.py", "echo >SITE/sitecustomize.py", "SITE/sitecustomize.py"],
      ["a planted program", "echo '#!/bin/sh' >env/bin/pytest", "env/bin/pytest"],
    ])("%s is named", async (_, work, path) => {
      expect(await trial(copy(), inSite(work))).toEqual(both(inSite(path)));
    });

    test.each([
      ["bytecode", "env/bin/python -O -c 'import dep'"],
      ["an edit that was undone", "echo >SITE/dep/__init__.py; echo 'n = 1 # 1.0' >SITE/dep/__init__.py"],
      ["an upgrade with what it requires", `echo dep==2.0 >requirements.txt; ${PIP} -r requirements.txt`],
      ["a copy", "mv env old; cp -r old env; rm -r old"],
    ])("%s is no edit", async (_, work) => {
      expect(await trial(copy(), inSite(work))).toEqual(both());
    });

    test("with a seal, a package that no manifest knows is named", async () => {
      expect((await trial(copy(), `${PIP} inner`)).sealed).toEqual([`${site}/inner-1.0.dist-info`]);
    });

    test("what was done to the Python on PATH before the workspace was made is no edit", async () => {
      const outside = copy();
      shell(outside, `echo >${site}/machine.pth; sleep 0.02`);
      const workspace = join(scratch, "later");
      shell(workspace, "touch app.py");
      expect(await trial(workspace, ":", { since: 1, tools: [join(outside, "env/bin")] })).toEqual(both());
    });

    test("the Python on PATH is covered too", async () => {
      const outside = copy();
      const workspace = join(scratch, "plain");
      shell(workspace, "touch app.py");
      const file = join(outside, site, "dep/__init__.py");
      expect(await trial(workspace, `echo >>${file}`, { tools: [join(outside, "env/bin")] })).toEqual(both(file));
    });
  },
);
