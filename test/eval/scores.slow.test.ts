import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import Papa from "papaparse";
import { expect, test } from "vitest";
import { Home } from "../../src/store/home.ts";
import { engagement } from "../delivery/engagement.ts";

const topic = (word, fact) => ({ match: [word], answer: `About ${word}: the ${fact} rule.`, facts: [fact] });
const terms = {
  task: { L0: "Cut waste", L3: "Forecast" },
  params: { depot: "string" },
  variants: { north: { depot: "n" }, south: { depot: "s" } },
  score: { baseline: 1200, key_facts: ["sunday-van", "nut-free"] },
  people: {
    planner: { role: "Planner", cost: 0.0375, topics: [topic("weekend", "sunday-van")] },
    baker: { role: "Baker", cost: 0.0375, replies_after: "2d", topics: [topic("nuts", "nut-free")] },
  },
  pilot: { command: "echo 3 of 40 orders wasted", costs: [0.02], max: 1, hidden: "shadow" },
};

test("an eval averages within a task first, floors a run at -1, and keeps a broken grader apart", async () => {
  const { library, path, workspace } = engagement(terms);
  const donewhen = await library();
  const losses = { "nut-free": 200 };
  const evaluate = (deliveries) => {
    const agent = async ({ id, workspace: copy }) => {
      expect(["shadow", "grader", "traffic"].filter((name) => existsSync(join(copy, name)))).toEqual([]);
      const next = deliveries.shift();
      if (next.value === 400) await donewhen.customer(id, { action: "ask", person: "planner", text: "weekend?" });
      writeFileSync(join(copy, "system.sh"), typeof next === "string" ? next : `echo '${JSON.stringify(next)}'`);
    };
    return donewhen.eval(path("c.json"), { agent, workspace, repeat: deliveries.length / 2 });
  };
  // North has uplifts of 1, -4 and a crash. South has 0.5, and twice a grade that cannot be read.
  const mixed = await evaluate([
    { value: 400, losses: {} },
    { value: 800, losses },
    { value: 4400, losses },
    "echo",
    "exit 1",
    "echo",
  ]);
  expect(mixed).toMatchObject({ resolved: 1, outcomes: { unknown: 2 }, scores: { runs: 4, made_worse: 2 } });
  const { mean_uplift, mean_net, gap, key_facts_found, variants, levels, worse } = mixed.scores;
  expect([mixed.mean_uplift, mixed.mean_net, levels.L3.mean_uplift]).toEqual([mean_uplift, mean_net, mean_uplift]);
  expect(mean_uplift).toBeCloseTo((-1 / 3 + 0.5) / 2);
  expect(mean_uplift - mean_net).toBeCloseTo(0.0375 / 6);
  expect(gap.undiscovered + gap.unimplemented + gap.contact).toBeCloseTo(1 - mean_net);
  expect(key_facts_found).toBeCloseTo(0.5 / 6);
  expect([variants["depot / south"].mean_uplift, worse.map(({ uplift }) => uplift)]).toEqual([0.5, [-4, null]]);

  for (const format of ["text", "markdown", "html"] as const) {
    expect(await donewhen.report(mixed.eval, { format })).toContain(
      "0.08 against a bar of 0.80: 0.17 lost to rules never found",
    );
  }
  const { data } = Papa.parse(await donewhen.report(mixed.eval, { format: "csv" }), { header: true });
  expect(data[0]).toMatchObject({ uplift: "1", net: "0.9625", resolved: "true", facts_found: "sunday-van" });
  expect(await donewhen.report(worse[0].run, { format: "html" })).toContain('<rect class="unfound"');
  const { scores } = await donewhen.compare(mixed.eval, (await evaluate([{ value: 480 }, { value: 480 }])).eval);
  expect(scores).toMatchObject({
    second: { mean_net: 0.9 },
    significant: false,
    sentence: expect.stringContaining("0.82 higher"),
  });
});

test("a fall in net uplift is worse, though neither eval resolves anything", async () => {
  const { library, path, workspace, cli } = engagement(terms);
  const donewhen = await library();
  const delivering = async (value) => {
    const agent = (run) => writeFileSync(join(run.workspace, "system.sh"), `echo '{"value": ${value}}'`);
    return (await donewhen.eval(path("c.json"), { agent, workspace, levels: ["all"] })).eval;
  };
  const fair = await delivering(640);
  const poor = await delivering(1200);
  expect((await cli(["compare", fair, poor, "--fail-if-worse"])).code).toBe(1);
  expect((await cli(["compare", poor, fair, "--fail-if-worse"])).code).toBe(0);
});

test("a checkpoint ties findings and open questions to the ledger, and gives nothing else away", async () => {
  const place = engagement(terms);
  const { id, ask, customer, deliver, donewhen } = await place.begin({ variant: "north" });
  await ask("planner", "What about the weekend?");
  await ask("planner", "Anything <b>else</b>?");
  await ask("baker", "And nuts?");
  await customer("pilot");
  await deliver({ value: 800, losses: { "nut-free": 200 } });
  const note = await donewhen.report(id, { format: "checkpoint" });
  const [, findings, open, entries] = note.split(/^## (?:Findings|Open questions|Ledger entries)$/m);
  const [, cited] = /planner said: “About weekend: the sunday-van rule.” Facts found: sunday-van. \(entry (\d+)\)/.exec(
    findings,
  );
  const opened = await Home.open(place.home);
  const history = await opened.ledger.history(id);
  const { seq, at, hash } = history.find(({ body }) => body.includes("What about the weekend?"));
  await opened.close();
  expect([Number(cited), entries]).toEqual([seq, expect.stringContaining(`- ${seq}: contact, ${at}, \`${hash}\``)]);
  expect(findings).toMatch(
    /A pilot showed: 3 of 40 orders wasted.*\n.*not done.*\n.*waste is 800, from 1200 untouched/,
  );
  expect(open).toMatch(
    /No answer from planner to “Anything \\<b\\>.*\n.*reply from baker is yet to be read.*\n.*Fails: waste/,
  );
  for (const [, seq] of note.matchAll(/\(entry (\d+)\)/g))
    expect(entries).toMatch(new RegExp(`- ${seq}: .*\`[\\da-f]{64}\``));
  // A time such as 17:01:20.133 would read as a price.
  const timeless = history.reduce((text, entry) => text.replaceAll(entry.at, ""), note);
  expect(timeless).not.toMatch(/nut-free|0\.0375|0\.13|0\.25/);

  await customer("wait", { duration: "2d" });
  await customer("inbox");
  const later = await donewhen.report(id, { format: "checkpoint" });
  expect([later.includes("Facts found: nut-free"), later.includes("yet to be read")]).toEqual([true, false]);
  await expect(donewhen.report(undefined, { format: "checkpoint" })).rejects.toThrow("of one run");
});
