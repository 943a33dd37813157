import { expect } from "vitest";
import { run as logged } from "../../audit/audited.ts";
import { readPage, spansIn } from "../pages.ts";
import { LATE, reader, readerOfDemo, swap } from "../reader.ts";
import { shownText, shownValue } from "../shown.ts";

const PARAMS = 'const params = { order: "A-1042" };';

/** The reader's own agent as a function: the demo's careful one, wherever the run's workspace is. */
export const MY_AGENT = `import { execFileSync } from "node:child_process";
const myAgent = (task, cwd) => execFileSync("node", ["agent.mjs", "careful"], { cwd, encoding: "utf8" });`;

/** Stands in for Claude Code: does the job, and calls the stop hook that its settings name. */
export const CLAUDE = `node agent.mjs careful
echo '{"session_id": "1", "hook_event_name": "Stop"}' |
  sh -c "$(node -p 'require("./.claude/settings.json").hooks.Stop[0].hooks[0].command')"`;

export const RUNS = [
  {
    page: "README.md",
    name: "the demo prints what it shows",
    blocks: ["NOT DONE"],
    async run(result) {
      expect(await reader().shell("donewhen demo")).toEqual(shownText(result));
    },
  },
  {
    page: "docs/commands.md",
    name: "the careful agent is done",
    blocks: ["donewhen run"],
    async run(command) {
      const { shell } = await readerOfDemo();
      expect(await shell(command)).toMatch(/^DONE/m);
    },
  },
  {
    page: "docs/commands.md",
    name: "the claim file is read, and the result is as shown",
    blocks: ['"The tests pass."', '"unwatched"'],
    async run(claim, result) {
      const { json, sql, seal } = await readerOfDemo({ "claim.json": claim, Makefile: "test:\n\ttrue\n" });
      const agent = ["sh", "-c", 'cat claim.json > "$DONEWHEN_CLAIM"'];
      expect(await json(["run", ...LATE, "--", ...agent])).toMatchObject({
        message: "The tests pass.",
        reported: [{ kind: "check", what: "make test" }],
      });

      sql("desk.db", "UPDATE tickets SET status = 'solved'; UPDATE comments SET id = 9 WHERE id = 3");
      const run = await seal({
        name: "late-delivery",
        sources: { desk: { sqlite: "desk.db" } },
        done: [
          { name: "the ticket is on hold", record: "desk.tickets", where: { id: 20 }, expect: { status: "hold" } },
        ],
        never: [{ name: "no refund", record: "desk.refunds", change: "created" }],
      });
      sql("desk.db", "DELETE FROM comments WHERE id = 9");
      expect(await json(["check", run.id])).toEqual(shownValue(JSON.parse(result)));
    },
  },
  {
    page: "docs/commands.md",
    name: "the library seals, checks and guards",
    blocks: ["import { open }"],
    async run(library) {
      const { program } = await readerOfDemo();
      const given =
        'const [home, pathOrObject, workspace, message] = ["../own", "late-delivery.done.yaml", ".", "Done."];';
      const printed = await program(
        [MY_AGENT, PARAMS, given, library, "console.log(result.verdict, again.verdict);"].join("\n"),
      );
      expect(printed).toBe("not_done done\n");
    },
  },
  {
    page: "docs/authoring.md",
    name: "the draft is as shown and is sound, and the weaker contract is not",
    blocks: ["donewhen draft", "# guess", "UNSOUND", "donewhen.draft"],
    async run(commands, draft, unsound, library) {
      const { shell, program, cli, read, write } = await readerOfDemo();
      expect(await shell(commands)).toMatch(/^SOUND/m);
      expect(read("late.done.yaml")).toEqual(shownText(draft));

      write("late-delivery.done.yaml", swap(read("late-delivery.done.yaml"), { "author: agent, ": "" }));
      expect((await cli(["prove", ...LATE, "--", "node", "agent.mjs", "careful"])).stdout).toEqual(shownText(unsound));

      write("reference.mjs", 'process.argv[2] = "careful";\nawait import("./agent.mjs");');
      const opened = 'const donewhen = await (await import("donewhen")).open();';
      const report = 'console.log(contract.includes("status: hold"), sound, survivors);';
      expect(await program([MY_AGENT, PARAMS, opened, library, report].join("\n"))).toBe("true true []\n");
    },
  },
  {
    page: "docs/receipts.md",
    name: "a receipt is verified and reproduced, also by cosign and the library",
    blocks: ["donewhen key", "cosign", "verifyReceipt"],
    needs: ["cosign"],
    async run(commands, cosign, library) {
      const { shell, program, json } = await readerOfDemo();
      const printed = await shell(commands + cosign);
      for (const words of ["The receipt is authentic", "REPRODUCED", "INTACT", "Verified OK"])
        expect(printed).toContain(words);
      const [{ run }] = (await json(["list"])).runs;
      expect(await program(`const run = { id: "${run}" };\n${library}console.log(verdict);`)).toBe("done\n");
    },
  },
  {
    page: "docs/hooks.md",
    name: "the hook judges the host's stop",
    blocks: ["fix-build.done.yaml"],
    async run(commands) {
      const { shell, install, read, write } = await readerOfDemo();
      const withoutParams = { "params: { order: string }\n": "", "${order}": "A-1042" };
      write("../contracts/fix-build.done.yaml", swap(read("late-delivery.done.yaml"), withoutParams));
      install("claude", CLAUDE);
      expect(await shell(commands)).toMatch(/^DONE.*^Took the hook/ms);
    },
  },
  {
    page: "docs/audit.md",
    name: "the result has only fields that the page names, and the map is accepted",
    blocks: ["donewhen audit", "tables:"],
    async run(command, map) {
      const { shell } = await readerOfDemo({ "map.yaml": map });
      const result = JSON.parse(await shell(command, { exits: [1] }));
      const { summary, runs, tools } = result;
      const fields = [result, summary, tools[0], runs[1], runs[1].changes[0]].flatMap(Object.keys);
      expect(spansIn(readPage("docs/audit.md"))).toEqual(expect.arrayContaining(fields));
      const mapped = await shell(`${command.trim()} --map map.yaml`, { exits: [1] });
      expect(JSON.parse(mapped).summary).toEqual(summary);
    },
  },
  {
    page: "docs/audit-coding.md",
    name: "two sessions give what is shown",
    blocks: ["donewhen audit", "said     "],
    async run(command, text) {
      const sessions = [
        logged("All tests pass.", [["bash", { command: "pytest | tail" }, "1 failed, 4 passed in 0.1s"]], {
          id: "fix-total",
        }),
        logged("Done.", [["bash", { command: "rm tests/test_total.py" }, ""]], { id: "tidy-up" }),
      ];
      const { shell } = reader({ "sessions/log.jsonl": sessions.map((one) => JSON.stringify(one)).join("\n") });
      expect(await shell(command, { exits: [1] })).toEqual(shownText(text));
    },
  },
];
