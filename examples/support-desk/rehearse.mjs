import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { POLICY, talk } from "./agent.mjs";
import { model } from "./model.mjs";
import { withFreshShop } from "./shop.mjs";

const customer = readFileSync(new URL("customer.yaml", import.meta.url), "utf8");

const donewhen = await open();
const summary = await withFreshShop((shop) => {
  // The policy that guards real conversations, with a simulated customer added.
  const rehearsal = join(shop, "rehearsal.done.yaml");
  writeFileSync(rehearsal, `${readFileSync(POLICY, "utf8")}\n${customer}`);
  return donewhen.eval(rehearsal, {
    workspace: shop,
    params: { account: 1 },
    repeat: 3,
    agent: async (run) => ({ status: (await talk(donewhen, run, { model, say: run.say })).claim }),
  });
});
console.log(await donewhen.report(summary.eval));
await donewhen.close();
