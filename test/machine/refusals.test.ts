import { expect, test } from "vitest";
import { loadContract } from "../../src/io/load-contract.ts";
import { project } from "../support/project.ts";
import { task } from "./task.ts";

const done = [{ command: "test -e made" }];

test.each([
  [{ machine: {} }, "needs a dockerfile or an image"],
  [{ machine: { image: "a", context: "." } }, "Add dockerfile"],
  [{ machine: { image: "a", workdir: "app" } }, "by its whole path"],
  [{ machine: { image: "a", memory: "2" } }, "such as 512M or 2G"],
  [{ machine: { image: "a", checks_in_place: true }, attempts: 2 }, "attempts needs checks on a copy"],
  [
    { machine: { image: "a", checks_in_place: true }, done: [{ command: "a", produces: "b" }] },
    "produces needs checks",
  ],
  [{ machine: { image: "a", hidden_at: "/tests" } }, "Add hidden"],
  [{ machine: { image: "a" }, sandbox: { image: "b" } }, "Name the image under machine"],
])("%j is refused", async (keys, message) => {
  await expect(loadContract({ donewhen: 1, done, ...keys })).rejects.toThrow(message);
});

test("a command has the machine's network unless it says otherwise", async () => {
  const machine = { image: "a", network: true, memory: "1.5G" };
  const { contract } = await loadContract({ donewhen: 1, machine, done: [...done, { command: ":", network: false }] });
  expect(contract.done.map(({ network }) => network)).toEqual([true, false]);
  expect(contract.machine.memory).toBe(1.5 * 2 ** 30);
});

test("nothing that leaves the agent to work elsewhere takes a machine", async () => {
  const { cli, library, path } = task({ done, sources: { disk: { files: "." } } }, { made: "" });
  for (const command of ["seal", "peek", "hook install claude-code"]) {
    const { stdout } = await cli([...command.split(" "), "c.done.json", "--json"]);
    expect(JSON.parse(stdout).error.code).toBe("machine_unavailable");
  }
  await expect((await library()).guard(path("c.done.json"), {}, () => "done")).rejects.toThrow("guard, hooks");
});

test.each([
  [{ sqlite: "/var/lib/app.db" }, "would be read from the host"],
  [{ export: "db.csv", refresh: "make db.csv" }, "refresh runs on the host"],
])("the source %j is refused, since it is not the machine's", async (db, message) => {
  expect((await task({ done, sources: { db } }).run(":")).error.message).toContain(message);
});

test("--agent-setup needs a machine", async () => {
  const { json } = project({ "c.done.json": { donewhen: 1, done } });
  const { error } = await json(["run", "c.done.json", "--agent-setup", ":", "--", "true"]);
  expect(error.message).toContain("has none");
});
