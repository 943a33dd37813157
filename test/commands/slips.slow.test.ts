import { chmodSync } from "node:fs";
import { delimiter } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";

const warningsOf = async (place, contract) =>
  (await place.seal({ done: [{ command: "false" }], ...contract })).warnings.filter((text) => !/no sandbox/.test(text));

test("a glob that nearly fits is doubted at the seal, and one for a file to come is not", async () => {
  const place = project({ "tests/test_a.py": "", "src/a.py": "" });
  const globs = { protect: ["test_*.py", "tets/**", "conftest.py", "tests"], deliver: ["scr", "lib/**"] };
  expect(await warningsOf(place, globs)).toEqual([
    expect.stringContaining('Did you mean "**/test_*.py"?'),
    expect.stringContaining('Did you mean "tests/**"?'),
    expect.stringContaining('Did you mean "src"?'),
  ]);
});

test("a server that nothing waits for is doubted at the seal", async () => {
  const done = [{ start: "true", command: "false" }];
  expect(await warningsOf(project(), { done })).toEqual([expect.stringContaining("Add ready")]);
});

test.skipIf(lacksBubblewrap)("a tool that only the owner's PATH has is named, and makes no false success", async () => {
  const place = project({ ".venv/bin/own-tester": "#!/bin/sh" });
  chmodSync(place.path(".venv/bin/own-tester"), 0o755);
  vi.stubEnv("PATH", place.path(".venv/bin") + delimiter + process.env.PATH);
  onTestFinished(() => void vi.unstubAllEnvs());
  const run = await place.seal({ done: [{ command: "sh -c own-tester" }] });
  expect(run.warnings).toEqual([expect.stringContaining("own-tester is on your PATH")]);
  place.write("work", "");
  expect(await run.check({ checks: ["own-tester"] })).toMatchObject({ cause: null, reported: [{ status: "unknown" }] });
});

test.for([
  ['{"accuracy": 0.95, "losses": [2, NaN]}', "done"],
  ['{"accuracy": NaN}', "not_done"],
  ['{"metrics": [{"accuracy": 0.95}], "accuracy": 0}', "done"],
])("a produced metrics.json of %s is %s", async ([figures, verdict]) => {
  const done = [
    { command: "cp figures metrics.json", produces: "metrics.json" },
    { record: "outputs.metrics", expect: { accuracy: { gte: 0.9 } } },
  ];
  const run = await project({ figures }).seal({ done }, { allowAlreadyDone: true });
  expect((await run.check()).verdict).toBe(verdict);
});

test("globs that would guard nothing are doubted: a list that starts with !, and a name in brackets", async () => {
  const place = project({ "app/[id]/page.test.js": "", "src/a.js": "" });
  expect(await warningsOf(place, { protect: ["!src", "app/[id]"], deliver: ["**", "!app"] })).toEqual([
    expect.stringContaining('"!src" only gives back'),
    expect.stringContaining('Did you mean "app/\\[id\\]"?'),
  ]);
  const run = await place.seal({ done: [{ command: "false" }], protect: "app/\\[id\\]" });
  place.write("app/[id]/page.test.js", "changed");
  expect((await run.check()).incidents).toHaveLength(1);
});

test("pytest is the project's own, also where its environment was not activated", async () => {
  vi.stubEnv("VIRTUAL_ENV", "");
  onTestFinished(() => void vi.unstubAllEnvs());
  const place = project({ ".venv/pyvenv.cfg": "", ".venv/bin/pytest": "#!/bin/sh\necho own" });
  chmodSync(place.path(".venv/bin/pytest"), 0o755);
  const run = await place.seal(
    { done: [{ command: "pytest", expect: { stdout: "own" } }] },
    { allowAlreadyDone: true },
  );
  expect((await run.check()).verdict).toBe("done");
});
