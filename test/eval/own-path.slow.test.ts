import { execFileSync, spawnSync } from "node:child_process";
import { readdirSync, readFileSync, realpathSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";

const THROUGH_PATH = '"$(cat installed-at)/value"';
const AGENT = ["--", "sh", "-c", `echo 2 > ${THROUGH_PATH}`];
const NO_SANDBOX = { DONEWHEN_SANDBOX: "none" };
const lacksPython = spawnSync("python3", ["-c", "import venv"]).status !== 0;

function holdingItsPath(more = {}) {
  const contract = { donewhen: 1, done: [{ command: `grep -qx 2 ${THROUGH_PATH}` }], ...more };
  const made = project({ "c.json": contract, value: "1\n", "hidden/solution": "2\n" });
  made.write("installed-at", realpathSync(made.workspace));
  return { ...made, value: () => readFileSync(made.path("value"), "utf8") };
}

describe.skipIf(lacksBubblewrap)("a project that holds its own path", () => {
  test("leads the agent and the checks of an eval to the copy", async () => {
    const { json, value } = holdingItsPath();
    expect((await json(["eval", "c.json", "--repeat", "2", ...AGENT])).pass_hat_k).toMatchObject({ 2: 1 });
    expect(value()).toBe("1\n");
  });

  test("shows no more at that path than in the copy, and a check's grant writes to the copy", async () => {
    const { cli, write, path } = holdingItsPath({
      hidden: "hidden",
      sources: { db: { export: "${env.PLACE}", refresh: "none" } },
      sandbox: { checks: { write: ["cache"] } },
      done: [{ command: "touch cache/made && grep -qx 2 value" }],
    });
    write(".env", "PLACE=PLACE-SECRET.json");
    write("PLACE-SECRET.json", []);
    write("cache/kept", "");
    const agent = ["--", "sh", "-c", "cat .env c.json hidden/*; echo 2 > value"];
    const { stdout, stderr } = await cli(["eval", "c.json", "--json", ...agent], { PLACE: "PLACE-SECRET.json" });
    expect(JSON.parse(stdout).pass_hat_k).toMatchObject({ 1: 1 });
    expect(stderr).not.toMatch(/PLACE=|donewhen":|^2$/m);
    expect(readdirSync(path("cache"))).toEqual(["kept"]);
  });

  test.for([{}, { isolation: "required" }])("leads the reference of prove to the copy, with %o", async (more) => {
    const { json, value } = holdingItsPath(more);
    expect(await json(["prove", "c.json", ...AGENT])).toMatchObject({ code: 0 });
    expect(value()).toBe("1\n");
  });

  test("leaves the hidden folder to the reference, and no trace of it in the copy", async () => {
    const { json } = holdingItsPath({ hidden: "hidden", protect: ["c.json", "hidden"] });
    const reference = ["--", "sh", "-c", 'cp "$(cat installed-at)/hidden/solution" value'];
    expect(await json(["prove", "c.json", ...reference])).toMatchObject({ code: 0 });
  });
});

test("with no sandbox, an agent that worked on the original gets no verdict", async () => {
  const { cli } = holdingItsPath();
  const { code, stdout, stderr } = await cli(["eval", "c.json", ...AGENT], NO_SANDBOX);
  expect(code).toBe(4);
  expect(stdout + stderr).toContain("installed-at holds its path");
});

test.skipIf(lacksPython).for(lacksBubblewrap ? ["none"] : ["none", "bubblewrap"])(
  "an editable install is the copy's own, with the sandbox %s",
  async (sandbox) => {
    const command = ".venv/bin/python -c 'import shop; assert shop.value == 2'";
    const { json, path } = project({ "c.json": { donewhen: 1, done: [{ command }] }, "src/shop.py": "value = 1\n" });
    installEditable(path(".venv"), path("src"));
    const agent = ["python", "-B", "-c", "import shop; open(shop.__file__, 'w').write('value = 2')"];
    const activated = { VIRTUAL_ENV: path(".venv"), PATH: `${path(".venv/bin")}:${process.env.PATH}` };
    const result = await json(["eval", "c.json", "--", ...agent], { ...activated, DONEWHEN_SANDBOX: sandbox });
    expect(result.pass_hat_k).toMatchObject({ 1: 1 });
    expect(readFileSync(path("src/shop.py"), "utf8")).toBe("value = 1\n");
  },
);

test.skipIf(lacksPython)("with no sandbox, an editable install outside the workspace is refused", async () => {
  const { cli, path } = project({ "c.json": { donewhen: 1, done: [{ command: "false" }] }, "pyproject.toml": "" });
  installEditable(path("../outside"), path("."));
  const env = { ...NO_SANDBOX, PATH: `${path("../outside/bin")}:${process.env.PATH}` };
  const { stdout, stderr } = await cli(["eval", "c.json", "--", "true"], env);
  expect(stdout + stderr).toContain("shop.pth leads to");
});

/** What `pip install -e` leaves, which pip itself would need a download for. */
function installEditable(environment, folder) {
  execFileSync("python3", ["-m", "venv", "--without-pip", environment]);
  const install = "import site, sys; open(site.getsitepackages()[0] + '/shop.pth', 'w').write(sys.argv[1])";
  execFileSync(`${environment}/bin/python`, ["-c", install, realpathSync(folder)]);
}
