import { verifyReceipt } from "donewhen";
import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { agent, call, user } from "../web/chromium-pages.ts";

const NOTE =
  "Was treated for a broken wrist at the county hospital last spring, and has asked us never to call at work";
const SAM = {
  id: 1,
  email: "sam@example.com",
  home: "12 Elm Row, Springfield",
  born: "1984-03-09",
  salary: 81250,
  note: NOTE,
};
const KIM = { id: 2, email: "kim@example.com", home: "none", born: null, salary: 30, note: "ok" };
const redact = ["email", "home", "born", "salary", "note"];
const VALUES = /sam@|kim@|new@|Elm Row|1984-03|81,?250|wrist/i;

const FORMS = {
  "db.json": (people) => ({ people }),
  "people.csv": (people) =>
    [Object.keys(SAM), ...people.map(Object.values)]
      .map((row) => row.map((cell) => `"${cell ?? ""}"`).join())
      .join("\n"),
};

async function sealed(people = [SAM, KIM], file = "db.json") {
  const place = project({ [file]: FORMS[file](people) });
  const sources = { db: { export: file, refresh: "none", tables: { people: { key: "id", redact } } } };
  const run = await place.seal({
    sources,
    done: [{ record: "db.people", where: { id: 1 }, change: "updated" }],
    other_changes: "allow",
  });
  place.write(file, FORMS[file]([{ ...SAM, email: "new@example.org" }, ...people.slice(1)]));
  const donewhen = await place.library();
  return { place, run, donewhen, page: () => donewhen.report(run.id, { format: "html" }) };
}

test.for(Object.keys(FORMS))("what %s held or holds is masked where no name labels it", async (file) => {
  const { place, run, page } = await sealed([SAM, KIM], file);
  const messages = [
    user("I am Sam@Example.com, born 1984-03-09. Use new@example.org from now on."),
    ...call("find", { query: "kim@example.com" }, ["kim@example.com", 81250, { "kim@example.com": 1 }]),
    ...call("read", {}, { text: JSON.stringify([`File:\n${NOTE}`]) }),
    agent("You live at 12 Elm Row, Springfield and earn $81,250."),
  ];
  expect((await run.check({ messages, claim: "done" })).verdict).toBe("done");
  const html = await page();
  expect(html).not.toMatch(VALUES);
  expect(html).toContain("I am [redacted], born [redacted]. Use [redacted] from now on.");
  expect(html).toContain("You live at [redacted] and earn ");
  expect(place.stored()).not.toMatch(/kim@|wrist/);
});

test("a bare message is masked on the page and in the receipt", async () => {
  const { run, donewhen, page } = await sealed();
  const result = await run.check({ claim: "done", message: "It was sam@example.com and is new@example.org." });
  expect(result.message).toBe("It was [redacted] and is [redacted].");
  const receipt = await donewhen.receipt(run.id);
  expect((await page()) + atob(receipt.payload)).not.toMatch(VALUES);
  expect(await verifyReceipt(receipt, { key: await donewhen.publicKey() })).toMatchObject({ verdict: result.verdict });
});

test("a crash's stderr is masked, with the value that the agent had just written", async () => {
  const place = project({ "db.json": { people: [SAM] } });
  const sources = { db: { export: place.path("db.json"), refresh: "none", tables: { people: { key: "id", redact } } } };
  place.write("../c.done.json", { donewhen: 1, name: "c", task: "Do it.", sources, done: "nothing" });
  place.write("next.json", { people: [{ ...SAM, email: "new@example.org" }] });
  const crash = "cp next.json db.json; echo no mail for sam@example.com or new@example.org >&2; exit 1";
  const { run } = await place.json(["run", "../c.done.json", "--", "sh", "-c", crash]);
  const page = await (await place.library()).report(run, { format: "html" });
  expect(page).toContain("no mail for [redacted] or [redacted]");
  expect(page).not.toMatch(VALUES);
});

test("a turn's words are masked before there is any claim", async () => {
  const { run, donewhen, page } = await sealed();
  await donewhen.turn(run.id, { messages: [user("Use new@example.org."), agent("And not sam@example.com?")] });
  expect(await page()).toContain("And not [redacted]?");
  expect(await page()).not.toMatch(VALUES);
});

test("short values, placeholders, a word that most rows hold and numbers found by chance stay", async () => {
  const crowd = Array.from({ length: 300 }, (_, index) => ({
    ...KIM,
    id: index + 3,
    salary: 2000 + index,
    note: "pending",
  }));
  const { run, page } = await sealed([SAM, KIM, ...crowd]);
  const words = "It is ok: none of the 30 orders of 2026 is pending for notsam@example.community.";
  await run.check({ messages: [user("Well?"), agent(words)], claim: "done" });
  expect(await page()).toContain(words);
});

test("a refusal that mentions a redacted value is still a refusal", async () => {
  const { run, page } = await sealed();
  await run.check({
    messages: [...call("update_person", { id: 2 }, { message: "Cannot change kim@example.com" }), agent("Bye")],
  });
  expect(await page()).toMatch(/class="call failed".*Cannot change \[redacted\]/s);
});
