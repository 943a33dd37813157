import { join } from "node:path";
import { assertDone } from "donewhen";
import ts from "typescript";
import { expect, test } from "vitest";
import { project, ROOT } from "../support/project.ts";

const CONTRACT = {
  donewhen: 1,
  sources: { db: { export: "db.json", refresh: "none" } },
  done: [{ name: "the ticket is on hold", record: "db.tickets", where: { id: 1 }, expect: { status: "hold" } }],
};

async function guarded(agent, more = {}) {
  const { library, workspace, write } = project({ "db.json": { tickets: [{ id: 1, status: "open" }] } });
  const hold = () => write("db.json", { tickets: [{ id: 1, status: "hold" }] });
  return (await library()).guard({ ...CONTRACT, ...more }, { workspace }, (run) => agent(hold, run));
}

test("guard gives what the agent returned or threw last, and keeps it out of the result's JSON", async () => {
  const answer = { text: "On hold." };
  Object.assign(answer, { self: answer });
  const second = await guarded((hold, { attempt }) => (attempt === 1 ? "Soon." : hold() || answer), { attempts: 2 });
  expect([second.verdict, second.error]).toEqual(["done", undefined]);
  expect(second.value).toBe(answer);
  expect(JSON.parse(JSON.stringify(second))).not.toHaveProperty("value");

  const error = new RangeError("no such order");
  const crashed = await guarded(() => Promise.reject(error));
  expect([crashed.finding, crashed.value, crashed.error]).toEqual(["crashed", undefined, error]);
});

test("assertDone fails a test with the readable result, and refuses a result that was not awaited", async () => {
  const red = await guarded(() => "All set.");
  expect(() => assertDone(red)).toThrow(/NOT DONE.*the ticket is on hold.*status is "open", expected "hold"/s);
  expect(() => assertDone(Promise.resolve(red))).toThrow("takes a result");
  expect(assertDone(await guarded((hold) => hold()))).toBeUndefined();
});

test("the compiler rejects a misspelt key at any depth, and takes a contract that was built without the type", () => {
  const { path } = project({
    "use.mts": `
      import { type Contract, open } from ${JSON.stringify(join(ROOT, "src/index.ts"))};
      const donewhen = await open();
      const sources = { shop: { sqlite: "shop.db", tables: { refunds: { key: "id" } } } };
      const untyped = { donewhen: 1, sources, allow: [{ record: "shop.refunds", change: "created" }] };
      const policy: Contract = { donewhen: 1, sources, rules: [{ each: "shop.refunds", require: "row.amount > 0" }] };
      await donewhen.seal(untyped);
      await donewhen.seal({ donewhen: 1, never: [{ record: "a.b", where: { id: 1n, at: { not: { gt: 2 } } } }] } as const);
      const { value } = await donewhen.guard(policy, {}, async () => ({ text: "Hello" }));
      value?.text.length;
      // @ts-expect-error
      value?.txet;
      // @ts-expect-error
      const top: Contract = { donewhen: 1, rulse: [] };
      // @ts-expect-error
      const value2: Contract = { donewhen: 1, allow: [{ record: "a.b", change: "craeted" }] };
      // @ts-expect-error
      await donewhen.seal({ donewhen: 1, rules: [{ require: "true", hnit: "" }] });
      // @ts-expect-error
      await donewhen.seal({ donewhen: 1, done: [{ record: "a.b", expect: { body: { not: { contians: "x" } } } }] });
      // @ts-expect-error
      await donewhen.guard({ donewhen: 1, sources: { a: { sqlite: "a", tables: { b: { kye: "id" } } } } }, {}, () => {});`,
  });
  const { config } = ts.readConfigFile(join(ROOT, "tsconfig.json"), ts.sys.readFile);
  const { options } = ts.parseJsonConfigFileContent(config, ts.sys, ROOT);
  const program = ts.createProgram([path("use.mts")], { ...options, noUnusedLocals: false, types: [] });
  const faults = program.getSemanticDiagnostics(program.getSourceFile(path("use.mts")));
  expect(
    faults.map(
      ({ file, start, messageText }) =>
        `${file.getLineAndCharacterOfPosition(start).line + 1}: ${ts.flattenDiagnosticMessageText(messageText, " ")}`,
    ),
  ).toEqual([]);
}, 60_000);
