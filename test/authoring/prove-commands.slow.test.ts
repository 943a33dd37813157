import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { expect, onTestFinished, test } from "vitest";
import { project } from "../support/project.ts";

const FILES = {
  "a.txt": "old\n",
  "b.txt": "old\n",
  "gone.txt": "old\n",
  "fix.sh": `echo new > a.txt; echo "it's new" > b.txt; rm gone.txt; echo 1 > out.txt; touch fix.sh
    mkdir -p cache/x; for i in $(seq 30); do echo > cache/x/$i; done`,
};
const CONTRACT = "donewhen: 1\ndone:\n  - { command: grep new a.txt && echo 1 > out.txt, produces: [out.txt] }\n";

test("each changed file is put back, and the lines that are offered catch those that no command notices", async () => {
  const { json, write, path } = project({ ...FILES, "c.done.yaml": CONTRACT });
  const prove = () => json(["prove", "c.done.yaml", "--repeat", "1", "--", "sh", "fix.sh"]);
  const { code, survivors, freed, mutants } = await prove();
  expect([code, mutants, freed]).toMatchObject([1, 5, [{ file: "out.txt", freed_by: "produces" }]]);
  expect(survivors.map(({ description }) => description)).toEqual([
    "b.txt is left as it was",
    "cache is not created",
    "gone.txt is not deleted",
  ]);
  const fixes = survivors.filter(({ file }) => file !== "cache").map(({ fix }) => `  ${fix}\n`);
  write("c.done.yaml", `${CONTRACT}${fixes.join("")}deliver: ["*.txt"]\n`);
  expect(await prove()).toMatchObject({ code: 0, freed: [{ freed_by: "deliver" }, { freed_by: "produces" }] });
  expect(readFileSync(path("a.txt"), "utf8")).toBe("old\n");
});

test("a source that is down while a file is put back leaves the proof unknown", async () => {
  // It answers the seal, the untouched state, the check and the second look.
  let answers = 4;
  const server = createServer((_, response) => response.writeHead(answers-- > 0 ? 200 : 403).end('[{"id":1}]'));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close());
  const api = { http: `http://127.0.0.1:${server.address().port}`, tables: { items: { get: "/items" } } };
  const contract = { donewhen: 1, sources: { api }, done: [{ command: "grep new a.txt" }] };
  const { library, workspace } = project(FILES);
  const reference = ["sh", "-c", "echo new > a.txt; echo new > b.txt"];
  const proof = await (await library()).prove(contract, { workspace, repeat: 1, reset: "true" }, reference);
  expect(proof).toMatchObject({
    sound: false,
    problems: [{ kind: "unknown", description: expect.stringContaining("api could not be read for a mutant") }],
  });
});
