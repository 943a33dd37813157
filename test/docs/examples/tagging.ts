import { join } from "node:path";
import { expect } from "vitest";
import { brief, journaled, SHOP, tag } from "../../journal/shop.ts";
import { ROOT } from "../../support/project.ts";
import { postgres } from "../../support/systems.ts";
import { reader } from "../reader.ts";

export const TAGGING = [
  {
    page: "docs/journal.md",
    name: "the journal is installed, judges an undone write, and is pruned and removed",
    blocks: ["role: support_agent", "ON_ERROR_STOP", ".prune("],
    skip: postgres.skip,
    async run(policy, install, remove) {
      const shop = await journaled(SHOP, { installs: false });
      const place = reader();
      const env = { SHOP_URL: shop.source.postgres, OWNER_URL: shop.urlOf(shop.roles.owner) };
      place.contract("support", policy.replace("support_agent", shop.roles.agent), {});
      expect(await place.shell(install, { variables: env })).toContain("the journal is whole");
      const { run } = await place.json(["seal", "support.done.yaml"], env);
      for (const status of ["closed", "open"])
        await shop.agent.exec(`${tag(run)}; UPDATE tickets SET status = '${status}'`);
      expect((await place.json(["check", run], env)).incidents).toHaveLength(2);
      await place.shell(remove, { variables: env });
      expect(await shop.owner.rows("SELECT to_regnamespace('donewhen_journal')")).toEqual([[null]]);
    },
  },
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
