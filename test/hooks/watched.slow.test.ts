import { describe, expect, test } from "vitest";
import { checkRun } from "../../src/run/check.ts";
import { CONTRACT, hooked } from "./hooked.ts";

const FILE = ".claude/settings.json";
const WATCHES = {
  "a files source": { sources: { ...CONTRACT.sources, work: { files: ".", exclude: ["desk.json"] } } },
  protect: { protect: [".claude/**", ".codex/**"] },
};

describe.for(Object.entries(WATCHES))("settings under %s", ([, keys]) => {
  test.for([{}, { [FILE]: '{ "model": "x" }' }])("are not changed by installing or uninstalling: %j", async (files) => {
    const { install, uninstall, cli, stop, setStatus, standing, openHome } = await hooked("claude-code", keys, files);
    await install();
    const { run } = await install();
    await cli(["hook", "install", "codex", "c.json"]);
    setStatus("hold");
    expect([await stop(run), (await standing(run)).verdict]).toEqual([{}, "done"]);
    await uninstall();
    expect((await checkRun(openHome, run, {})).verdict).toBe("done");
  });

  test("show the agent's own edit, also once the hook is uninstalled", async () => {
    const { install, uninstall, write, settings, setStatus, openHome } = await hooked("claude-code", keys);
    const { run } = await install();
    write(FILE, settings().replace("{", '{ "disableAllHooks": true,'));
    setStatus("hold");
    await uninstall();
    const { verdict, unexpected, incidents } = await checkRun(openHome, run, {});
    expect([verdict, [...unexpected, ...incidents].map(({ key }) => key.path)]).toEqual(["not_done", [FILE]]);
  });
});
