import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { listTests } from "./listed.ts";

const files = { "a.test.js": 'require("node:test")("one", () => {});' };
const RUN = 'node a.test.js; cd "$DONEWHEN_PYTHON_REPORTERS/../../../results"';

test("results are read through no link, from no pipe, and past broken lines", async () => {
  const outside = project({ "1.jsonl": '{"id":1,"name":"outside","status":"passed"}\n' }).path("1.jsonl");
  const broken = `printf '%s\\n' 'null' '{"id":7,"name":[],"status":"won"}' '{"id":8,"na' >3.jsonl`;
  const { lines, exit } = await listTests(files, `${RUN} && ln -s ${outside} 1.jsonl && mkfifo 2.jsonl && ${broken}`);
  expect({ lines, exit }).toEqual({ lines: ["a.test.js: one: passed"], exit: 0 });
});

test("results past the limit are a failure, and are not read", async () => {
  const { named } = await listTests(files, `${RUN} && dd of=1.jsonl bs=1048576 seek=200 count=0 </dev/null`);
  expect(named).toMatchObject([{ status: "failed", message: expect.stringContaining("128 MB") }]);
});
