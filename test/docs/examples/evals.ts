import { existsSync } from "node:fs";
import { expect } from "vitest";
import { parse } from "yaml";
import { completion } from "../../customer/shop.ts";
import { serveApi } from "../../support/api.ts";
import { postgres, sharedServer } from "../../support/systems.ts";
import { LATE, reader, readerOfDemo, swap } from "../reader.ts";
import { MY_AGENT } from "./runs.ts";

const FEWER = { "--repeat 10": "--repeat 2" };

/** The demo as a folder of tasks, with an agent that is careful only when it is given a prompt, unless `always`. */
async function readerWithTasks(always = false) {
  const place = await readerOfDemo();
  place.write("tasks/late.done.yaml", `${place.read("late-delivery.done.yaml")}variants: { one: { order: A-1042 } }`);
  const choice = always ? '"careful"' : 'process.argv[2] === "--prompt" ? "careful" : "closer"';
  place.write("agent.js", `process.argv[2] = ${choice};\nimport("./agent.mjs");`);
  return place;
}

export const EVALS = [
  {
    page: "docs/evals.md",
    name: "two evals are run and compared, by the command and by the library",
    blocks: ["donewhen compare", "donewhen.compare"],
    async run(commands, library) {
      const { shell, program } = await readerWithTasks();
      expect(await shell(swap(commands, FEWER))).toMatch(/^COMPARISON.*0 of 2 +2 of 2/ms);
      const opened = 'const donewhen = await (await import("donewhen")).open();';
      const code = [MY_AGENT, opened, swap(library, { "repeat: 10": "repeat: 1" }), "console.log(sentence, page);"];
      expect(await program(code.join("\n"))).toMatch(/100 points.*<!doctype html>/is);
    },
  },
  {
    page: "docs/evals.md",
    name: "the demo's contract is evaluated",
    blocks: ["agent.mjs closer"],
    async run(command) {
      expect(await (await readerOfDemo()).shell(command)).toContain("The record shows 0 of 2 runs done");
    },
  },
  {
    page: "docs/evals.md",
    name: "an agent talks to a script, and to a model",
    blocks: ["says:", "run.say(", "persona:"],
    async run(script, library, persona) {
      const model = await serveApi(() => completion("Where is A-1042?"));
      const agent = 'const myAgent = async (heard) => (console.log(heard), "Let me look.");';
      const opened = 'const donewhen = await (await import("donewhen")).open();';
      for (const user of [script, swap(persona, { "http://localhost:11434": model.url })]) {
        const { program, read, write } = await readerOfDemo();
        write("late-delivery.done.yaml", `${read("late-delivery.done.yaml")}${user}`);
        const printed = await program([agent, opened, library, "console.log(result.checks.at(-1));"].join("\n"));
        expect(printed).toMatch(/A-1042.*heard out.*pass/s);
      }
    },
  },
  {
    page: "docs/evals.md",
    name: "each slot gets a database of its own",
    blocks: ["postgres://", "--reset"],
    skip: postgres.skip,
    needs: ["psql", "createdb", "dropdb"],
    async run(sources, command) {
      const seed = await postgres.create();
      const server = new URL((await sharedServer("postgres")).url);
      await seed.exec("CREATE TABLE tickets (id INT PRIMARY KEY)");
      const { contract, shell, write } = reader();
      const done = [{ record: "desk.tickets", change: "created" }];
      contract("tasks/new", swap(sources, { localhost: `${server.username}@${server.host}` }), { done });
      const insert = "psql -c 'INSERT INTO tickets VALUES (1)' desk_$DONEWHEN_SLOT";
      write("agent.js", `require("node:child_process").execSync(${JSON.stringify(insert)});`);
      const variables = { PGHOST: server.hostname, PGPORT: server.port, PGUSER: server.username };
      const code = swap(command, { ...FEWER, desk_seed: new URL(seed.place).pathname.slice(1) });
      expect(await shell(code, { variables })).toContain("The record shows 2 of 2 runs done");
    },
  },
  {
    page: "docs/evals.md",
    name: "the workflow's own steps pass the bar and write the summary",
    blocks: ["runs-on"],
    async run(workflow) {
      const { shell, read, path, workspace } = await readerWithTasks(true);
      await shell(
        'mkdir fixture ../node_modules/.bin && mv desk.db fixture && ln -s "$(command -v donewhen)" ../node_modules/.bin',
      );
      // The steps before these set up GitHub's machine.
      const steps = parse(workflow).jobs.eval.steps.flatMap(({ run }) => (run?.includes("out/") ? run : []));
      const variables = { GITHUB_WORKSPACE: workspace, GITHUB_STEP_SUMMARY: "summary.md" };
      await shell(swap(steps.join("\n"), { "--repeat 5": "--repeat 2" }), { variables });
      expect(read("summary.md")).toContain("2 of 2 runs done");
      expect(["out/eval.html", "out/eval.xml"].map((name) => existsSync(path(name)))).toEqual([true, true]);
    },
  },
  {
    page: "docs/reports.md",
    name: "an eval, a run, a period and an audit are reported",
    blocks: ["donewhen report"],
    async run(commands) {
      const { cli, shell, read, write } = await readerOfDemo();
      await cli(["eval", ...LATE, "--name", "main", "--", "node", "agent.mjs", "closer"]);
      write(
        "audit.json",
        (await cli(["audit", "--logs", "last-week.jsonl", "--records", "tickets.csv", "--json"])).stdout,
      );
      expect(await shell(commands)).toMatch(/^## Run: late-delivery.*^RUNS +late-delivery/ms);
      expect(read("report.html")).toContain("0 of 1 run done");
      expect(read("audit.html")).toContain("chat-2");
    },
  },
];
