import { join } from "node:path";
import { expect } from "vitest";
import { brief, journaled } from "../../journal/shop.ts";
import { ROOT } from "../../support/project.ts";
import { postgres } from "../../support/systems.ts";
import { reader } from "../reader.ts";

export const TAGGING = [
  {
    page: "docs/journal.md",
    name: "the lines for pg give a write to the current run",
    blocks: ["await tagged(pool"],
    skip: postgres.skip,
    async run(lines) {
      const shop = await journaled();
      const run = await shop.seal({ allow: [{ record: "shop.tickets", fields: ["status"] }] });
      await reader().program(`import pg from ${JSON.stringify(join(ROOT, "node_modules/pg/lib/index.js"))};
        const pool = new pg.Pool({ connectionString: "${shop.urlOf(shop.roles.agent)}", allowExitOnIdle: true });
        const ticket = 2;
        process.env.DONEWHEN_RUN = "${run.id}";
        ${lines}`);
      const { verdict, changes } = await run.check();
      expect([verdict, ...brief(changes)]).toEqual(["done", 'tickets 2 updated status:"open">"hold"']);
    },
  },
];
