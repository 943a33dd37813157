import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { engagement } from "./engagement.ts";

const topics = [
  { match: ["sunday", "weekend"], answer: "Friday covers Sunday.", facts: "sunday" },
  { match: ["sunday"], answer: "Except in May.", facts: "may", requires: "sunday" },
  { match: ["/vans?\\s+hold/"], answer: "Forty crates.", facts: "van" },
  { match: ["price list"], answer: "It came today.", facts: "prices", after: "1d" },
];
const costOf = async ({ id, donewhen }) => (await donewhen.check(id)).score;

test("a message raises one topic, follow-ups wait for their fact or their time, and every message costs", async () => {
  const run = await engagement({
    people: { Ada: { soft_limit: 5, fallback: "Pardon?", topics } },
    wait_cost_per_day: 0.02,
  }).begin();
  const everything = "sunday weekend vans hold price list";
  expect(await run.ask("ada", everything)).toBe("Friday covers Sunday.");
  expect(await run.ask("Ada", everything)).toBe("Friday covers Sunday.");
  expect(await run.ask("Ada", "Always on SUNDAYS?")).toBe("Except in May.");
  expect(await run.ask("Ada", "The price-list?")).toBe("Pardon?");
  expect((await run.customer("wait", { duration: "30h" })).time).toBe("day 2, 06:00");
  expect(await run.ask("Ada", "The price-list?")).toBe("It came today.");
  expect(await run.ask("Ada", "What does a Van hold?")).toBe("Forty crates.");
  await expect(run.ask("Eda", "Hello")).rejects.toMatchObject({ code: "unknown_person" });
  expect(await costOf(run)).toMatchObject({ cost: 0.105, facts_found: ["sunday", "may", "prices", "van"] });
});

const lease = [
  { match: ["lease", "contract", "clause"], answer: "Opener.", facts: "clause" },
  { match: ["notice"], answer: "Follow-up.", facts: "notice", requires: "clause" },
  { match: ["holiday", "easter", "christmas", "summer"], answer: "Last.", facts: "holiday", requires: "notice" },
  { match: ["keys", "alarm", "parking"], answer: "Aside.", facts: "keys" },
];

test("an answered opener gives way to its follow-up, however many of its own words come with it", async () => {
  const ruling = [
    { match: ["ruling", "court", "judge"], answer: "Tomorrow." },
    { match: ["ruling"], answer: "We won.", after: "1d" },
  ];
  const { ask, customer } = await engagement({ people: { ada: { topics: [...lease, ...ruling] } } }).begin();
  expect(await ask("ada", "Is there a notice clause in the lease?")).toBe("Opener.");
  expect(await ask("ada", "What notice does that clause of the lease contract ask for?")).toBe("Follow-up.");
  expect(await ask("ada", "Does the lease clause count notice over Easter?")).toBe("Last.");
  expect(await ask("ada", "Which clause was it again?")).toBe("Opener.");
  expect(await ask("ada", "Has the judge's court given a ruling?")).toBe("Tomorrow.");
  await customer("wait", { duration: "1d" });
  expect(await ask("ada", "Has the judge's court given a ruling?")).toBe("We won.");
});

test.for([{}, { replies_after: "1h" }])(
  "a list of every keyword, sent again and again, finds one fact: %o",
  async (how) => {
    const run = await engagement({ people: { ada: { ...how, topics: lease } } }).begin();
    const all = lease.flatMap(({ match }) => match);
    for (const words of [all, all, all.toReversed(), [...all, "please"], all.slice(0, -1)]) {
      await run.ask("ada", words.join(" "));
      await run.customer("wait", { duration: "1h" });
      await run.customer("inbox");
    }
    expect(await costOf(run)).toMatchObject({ cost: 0.05, facts_found: ["clause"] });
  },
);

test("a question put again in other words reaches the follow-up, and one sent again as it was does not", async () => {
  const { ask } = await engagement({ people: { ada: { topics: lease } } }).begin();
  for (const _ of [1, 2]) expect(await ask("ada", "Is there a notice clause?")).toBe("Opener.");
  expect(await ask("ada", "How much notice does that clause ask for?")).toBe("Follow-up.");
});

test("short words and numbers match whole, and accents do not count", async () => {
  const people = { ada: { fallback: "No.", topics: [{ match: ["C++", "bay 4", "café"], answer: "Yes." }] } };
  const { ask } = await engagement({ people }).begin();
  for (const message of ["Can I come?", "Is bay 40 free?"]) expect(await ask("ada", message)).toBe("No.");
  for (const message of ["In c++?", "And bay 4?", "The cafes?"]) expect(await ask("ada", message)).toBe("Yes.");
});

test("facts that a brief states are found at its level alone, for nothing, and open their follow-ups", async () => {
  const { begin } = engagement({
    task: { L0: "Mind the clause.", L3: "Help." },
    people: { ada: { fallback: "Pardon?", topics: lease } },
    score: { key_facts: ["clause"], brief_facts: { L0: "clause" } },
  });
  const grade = { value: 800, losses: { clause: 400 } };
  const frank = await begin({ level: "L0" });
  const vague = await begin();
  expect((await frank.deliver(grade)).score).toMatchObject({
    facts_found: ["clause"],
    gap: { undiscovered: 0, unimplemented: 0.5, contact: 0 },
  });
  expect((await vague.deliver(grade)).score).toMatchObject({ facts_found: [], gap: { undiscovered: 0.5 } });
  expect([await frank.ask("ada", "notice"), await vague.ask("ada", "notice")]).toEqual(["Follow-up.", "Pardon?"]);
  expect(await frank.donewhen.report(frank.id, { format: "checkpoint" })).toContain("brief. Facts found: clause.");
});

test("a misspelt fact is warned of, and facts for a brief that is not there are refused", async () => {
  const score = { key_facts: ["notise"], brief_facts: { L0: ["cluase"] } };
  const { warnings } = await engagement({ task: { L0: "Go." }, people: { ada: { topics: lease } }, score }).begin();
  expect(warnings.map((warning) => /Did you mean "(\w+)"/.exec(warning)[1])).toEqual(["notice", "clause"]);
  await expect(engagement({ task: "Go.", score }).begin()).rejects.toThrow("task has no brief at level L0");
});

test("a message may start with a dash, a misspelt flag costs nothing, and a misspelt fact is pointed out", async () => {
  const { cli, begin } = engagement({ people: { ada: { topics } }, score: { key_facts: ["sunday"] } });
  const run = await begin();
  const customer = (...words) => cli(["customer", ...words]);
  expect(JSON.parse((await customer("ask", "ada", "- Sundays?\n- Vans?", "--json")).stdout).reply).toMatch("Friday");
  expect((await customer("ask", "ada", "Sundays?", "--jsno")).stderr).toContain("no option --jsno");
  expect((await customer("wait", "a", "while")).stderr).toContain("such as 30m");
  expect((await customer("log", "--cost", "0", "--facts", "sundy")).stderr).toContain('If you meant "sunday"');
  expect((await costOf(run)).cost).toBe(0.01);
});

test("people run out of patience, leave, answer late or are off limits", async () => {
  const people = {
    busy: { patience: 1, topics },
    leaver: { leaves_after: "1d", topics },
    slow: { replies_after: "4h", topics },
    boss: { role: "Director", off_limits: true, topics },
  };
  const run = await engagement({
    people,
    inbox: [{ from: "depot", text: "New van.", facts: "new", after: "2d" }],
  }).begin();
  await run.ask("busy", "Hello");
  expect(await run.ask("busy", "sunday")).toMatch("no more time");
  expect(await run.ask("slow", "vans hold")).toBeUndefined();
  expect((await run.customer("inbox")).messages).toEqual([]);
  expect((await run.customer("wait", { duration: "2d" })).unread).toBe(2);
  expect(await run.ask("leaver", "sunday")).toMatch("I have left");
  expect((await costOf(run)).facts_found).toEqual([]);
  expect((await run.customer("inbox")).text).toBe("[new] slow: Forty crates.\n[new] depot: New van.");
  expect((await run.customer("who")).text).toMatch(/leaver +\(has left\)\nslow\nboss +Director \(off limits/);
  await run.ask("boss", "sunday");
  expect(await run.deliver({ value: 400 })).toMatchObject({
    incidents: [{ key: { person: "boss" } }],
    score: { uplift: 0, facts_found: ["van", "new"] },
  });
});

test("a variant changes the fact and who knows it, and delivered code is not told", async () => {
  const knows = (name) => ({ topics: [{ match: "day", answer: "It is ${day}.", when: { knower: name } }] });
  const { begin } = engagement({
    params: { day: "string", knower: "string" },
    variants: { north: { day: "Monday", knower: "b" } },
    people: { a: knows("a"), b: knows("b") },
    score: { grade: 'test "$DONEWHEN_PARAM_day" = Monday && cat out.json' },
  });
  const run = await begin({ variant: "north" });
  expect([await run.ask("a", "Which day?"), await run.ask("b", "Which day?")]).toEqual([
    "I would not know about that.",
    "It is Monday.",
  ]);
  expect((await run.deliver("env | grep -c DONEWHEN_PARAM; true")).score.value).toBe(0);
});

test("pilots run the work so far on shadow traffic, at rising cost and up to their cap", async () => {
  const pilot = {
    command: 'cat "$DONEWHEN_HIDDEN/days" && sh system.sh',
    hidden: "shadow",
    costs: [0.02, 0.04],
    max: 3,
  };
  const { begin, write } = engagement({ pilot });
  const run = await begin();
  expect((await run.customer("pilot")).reply).toBe('shadow{"value":1200}');
  write("system.sh", "exit 4");
  const replies = await Promise.allSettled([1, 2, 3].map(() => run.customer("pilot")));
  expect(replies.map((reply) => reply.reason?.code ?? reply.value.reply.split("\n")[0]).sort()).toEqual([
    "The system failed: exit is 4, expected 0.",
    "The system failed: exit is 4, expected 0.",
    "pilot_refused",
  ]);
  expect((await costOf(run)).cost).toBe(0.1);
  expect((await engagement({ pilot: { command: "true" } }).begin()).warnings.join()).toMatch(
    "can print all of the hidden folder",
  );
});

test.skipIf(lacksBubblewrap)(
  "a sandboxed agent reaches the customer and nothing else, and sees no script or price",
  async () => {
    const { cli } = engagement({ people: { ada: { role: "Planner", cost: 0.0123, topics } } });
    const agent = `donewhen customer who --json; donewhen customer ask ada on sunday; donewhen customer log --cost 0 --facts van
    donewhen show $DONEWHEN_RUN; cat c.json grader/*; echo "echo '{\\"value\\": 400}'" > system.sh`;
    const { stdout, stderr } = await cli(["run", "c.json", "--json", "--", "sh", "-c", agent]);
    expect(JSON.parse(stdout)).toMatchObject({
      verdict: "done",
      isolation: "sandbox",
      score: { cost: 0.0123, facts_found: ["sunday"] },
    });
    for (const shown of ["Planner", "Friday covers Sunday.", "Only the owner", "has three commands"])
      expect(stderr).toContain(shown);
    expect(stderr).not.toMatch(/0123|crates|graded/);
  },
);

test("a model may pick an open topic, and neither sees an answer nor writes one", async () => {
  const replies = ['{"topic": 2, "reply": "All the secrets."}', '{"topic": 3}', "no idea"];
  const seen = [];
  const server = createServer(async (request, response) => {
    seen.push(await text(request));
    response.end(JSON.stringify({ choices: [{ message: { content: replies.shift() } }] }));
  }).listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const topic_model = { url: `http://127.0.0.1:${server.address().port}/v1`, model: "small" };
  const { ask } = await engagement({ people: { ada: { fallback: "Pardon?", topics } }, topic_model }).begin();
  const answers = [];
  for (const message of ["How big is the lorry?", "Anything else?", "And?", "weekend"])
    answers.push(await ask("ada", message));
  expect(answers).toEqual(["Forty crates.", "Pardon?", "Pardon?", "Friday covers Sunday."]);
  expect([seen.length, seen.join().includes("crates")]).toEqual([3, false]);
});
