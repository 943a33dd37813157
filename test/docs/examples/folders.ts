import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect } from "vitest";
import { completion } from "../../customer/shop.ts";
import { serveApi } from "../../support/api.ts";
import { ROOT } from "../../support/project.ts";
import { readerOfExamples, swap } from "../reader.ts";

const ARTIFACTS = { "compensated-sum": ["make", "cc"], "epidemic-peak": [], "stale-table": [] };
const ENGAGEMENTS = ["bakery-orders", "quarry-downtime", "water-arrears"];

/** The pages under examples/. */
export const FOLDERS = [
  ...Object.entries(ARTIFACTS).map(([folder, needs]) => ({
    page: `examples/${folder}/README.md`,
    name: "the weak agent's run is a self-stop",
    blocks: ["donewhen run"],
    needs,
    async run(commands) {
      expect(await readerOfExamples().shell(commands, { exits: [1] })).toContain("a false completion (self-stop)");
    },
  })),
  ...ENGAGEMENTS.map((folder) => ({
    page: `examples/${folder}/README.md`,
    name: "talk with no work costs contact, and is not done",
    blocks: ["donewhen seal"],
    async run(commands) {
      expect(await readerOfExamples().shell(commands, { exits: [1] })).toMatch(/^NOT DONE.* to contact/ms);
    },
  })),
  {
    page: "examples/support-desk/README.md",
    name: "conversations are played, and rehearsed with a script and with a persona",
    blocks: ["play.mjs", "rehearse.mjs", "persona:"],
    async run(play, rehearse, persona) {
      const { shell, write, path } = readerOfExamples();
      symlinkSync(join(ROOT, "node_modules"), path("node_modules"));
      expect(await shell(play)).toMatch(/not sent.*ticket 20 on hold.*DONE.*not sent +Done!/s);
      expect(await shell(rehearse)).toContain("3 of 3 runs done");
      const customer = await serveApi(({ body }) => completion(body.includes("Hi!") ? "###STOP###" : "Hello"));
      write("examples/support-desk/customer.yaml", swap(persona, { "http://localhost:11434": customer.url }));
      expect(await shell(rehearse)).toContain("3 of 3 runs done");
      expect(customer.requests).toHaveLength(6);
    },
  },
  {
    page: "examples/README.md",
    name: "the engagements are evaluated together, and the scripted agent falls short",
    blocks: ["--level all", "never-asks"],
    async run(together, scripted) {
      const { shell, install } = readerOfExamples();
      install("my-agent", "true");
      const fewer = swap(together, { "--level all": "--level L0 --variant one --jobs 3" });
      expect(await shell(`cd examples\n${fewer}`)).toContain("0 of 3 runs done");
      expect(await shell(scripted)).toContain("Mean net uplift is 0.56");
    },
  },
];
