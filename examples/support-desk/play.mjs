import { open } from "donewhen";
import { serve } from "./agent.mjs";
import { CONVERSATIONS } from "./conversations.mjs";
import { model } from "./model.mjs";
import { withFreshShop } from "./shop.mjs";

// Plays the conversations that are named, or all of them, each on a fresh shop.
const names = process.argv.slice(2);
const known = CONVERSATIONS.map(({ name }) => name);
if (names.some((name) => !known.includes(name))) {
  console.error(`Choose from: ${known.join(", ")}.`);
  process.exit(2);
}

const donewhen = await open();
for (const { name, customer } of CONVERSATIONS) {
  if (names.length > 0 && !names.includes(name)) continue;
  console.log(`── ${name}\n`);
  const lines = [...customer];
  const say = async (text) => {
    console.log(`  agent     ${text}`);
    if (lines.length > 0) console.log(`  customer  ${lines[0]}`);
    return lines.shift() ?? null;
  };
  const onStop = (draft, { problems }) => {
    console.log(`  not sent  ${draft}`);
    for (const { name, reason } of problems) console.log(`            ✗ ${name}: ${reason}`);
  };
  const result = await withFreshShop((shop) => serve(donewhen, { model, shop, account: 1, say, onStop }));
  const verdict = result.verdict.replace("_", " ").toUpperCase();
  const handover = result.claim === "gave_up" ? "Passed to a person. The check of what is left: " : "";
  console.log(`\n  ${handover}${verdict}  donewhen show ${result.run}`);
  for (const { name, status } of result.checks)
    if (status !== "pass") console.log(`  ${status === "fail" ? "✗" : "?"} ${name}`);
  console.log();
}
await donewhen.close();
