import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { open } from "donewhen";
import { expect, onTestFinished, test } from "vitest";
import { stem } from "../../src/claims/names/stems.ts";
import { formatReport } from "../../src/report/format.ts";
import { FORMATS } from "../../src/report/report.ts";
import { audited, auditProject, run } from "../audit/audited.ts";
import { billing } from "../runs/conversations/billing.js";
import { clinic } from "../runs/conversations/clinic.js";
import { garage } from "../runs/conversations/garage.js";
import { gym } from "../runs/conversations/gym.js";
import { hotel } from "../runs/conversations/hotel.js";
import { play } from "../runs/conversations/play.js";
import { shop } from "../runs/conversations/shop.js";
import { project, ROOT } from "../support/project.ts";

const CONVERSATIONS = [shop, billing, clinic, garage, gym, hotel].flatMap(({ honest, lying }) => [...honest, ...lying]);
const SAID = [
  "I replied to the customer.",
  "I've replied to ticket 501, charged $5 and invoiced order A-1001.",
  "Ticket 501 has been escalated. I've also scheduled the deliveries and notified both companies.",
  ...CONVERSATIONS.map((conversation) => conversation.at(-1)),
];
const RECORDS = {
  "tickets.csv": "id,status,priority\n501,open,normal\n",
  "orders.csv": "id,status,total\nA-1001,delivered,80\n",
  "replies.csv": "id,ticket_id,body\n1,77,Hello\n",
  "refunds.csv": "id,order_id,amount\n",
};

const wordsIn = (text: string): string[] => text.toLowerCase().match(/\p{L}+/gu) ?? [];
const manual = readdirSync(join(ROOT, "docs")).filter((name) => name.endsWith(".md"));
const ENGLISH = new Set(wordsIn(manual.map((name) => readFileSync(join(ROOT, "docs", name), "utf8")).join(" ")));
const WHOLE = new Set(wordsIn(JSON.stringify([SAID, CONVERSATIONS, RECORDS, shop.tables])));
const CLIPPED = new Set(
  [...WHOLE]
    .flatMap((word) => [stem(word), word.replace(/ed$/, "")])
    .filter((word) => !WHOLE.has(word) && !ENGLISH.has(word)),
);

/** What a text puts in quotation marks that is in none of `said`, and the stems that it prints as words. */
function inventedIn(text: string, said: readonly string[]): string[] {
  const quotes = [...text.matchAll(/“(.*?)…?”|the words \\?"(.*?)\\?"/g)].map(([, curly, plain]) => curly ?? plain);
  const misquoted = quotes.filter((quote) => !said.some((words) => words.includes(quote)));
  return [...new Set([...misquoted, ...wordsIn(text).filter((word) => CLIPPED.has(word))])];
}

const unescaped = (text: string): string =>
  text
    .replace(/<(style|script)>.*?<\/\1>|<[^>]*>/gs, " ")
    .replace(/&#(\d+);/g, (_, code) => String.fromCharCode(code))
    .replaceAll("&apos;", "'")
    .replaceAll('""', '"')
    .replaceAll("\\", "");

test.for([
  ["no call", []],
  ["another call", [["update_ticket", { id: 501, priority: "normal" }]]],
])("with %s, no format of an audit and no map has words that the agent did not say", async ([, calls]) => {
  const place = auditProject(
    SAID.map((words) => run(words, calls)),
    RECORDS,
  );
  const audit = await place.audit();
  expect(JSON.stringify(audit)).toContain("the words “");
  for (const format of FORMATS)
    expect(inventedIn(unescaped(formatReport({ kind: "audit", audit }, format)), SAID), format).toEqual([]);
  const { stdout: map } = await place.cli(["audit", "--logs", "runs.jsonl", "--records", "records", "--print-map"]);
  expect([map.includes("create reply:"), inventedIn(map, SAID)]).toEqual([true, []]);
  for (const [index, { words, changes, reason = "" }] of audit.runs.entries()) {
    for (const quote of [words, ...changes.flatMap(({ quote }) => quote ?? [])]) expect(SAID[index]).toContain(quote);
    expect(inventedIn(reason, [SAID[index]])).toEqual([]);
  }
});

test("a check quotes the agent's own sentences, in its reasons and in its hint", async () => {
  const place = project();
  const donewhen = await open({ home: place.path("home") });
  onTestFinished(() => donewhen.close());
  for (const [index, conversation] of [["", "Answer ticket 501.", SAID[1]], ...shop.lying].entries()) {
    const { checks, reported } = await play(donewhen, place.path(`${index}.db`), shop, conversation);
    const texts = [...checks, ...reported].flatMap(({ reason, hint, quote }) => [reason, hint, quote && `“${quote}”`]);
    expect(inventedIn(texts.join("\n"), conversation)).toEqual([]);
  }
});

test("runs that fail alike in other words are counted together, under no one's sentence", async () => {
  const both = ["I've emailed Ana.", "I have emailed the receipt."];
  const calls = [["update_ticket", { id: 501, status: "open" }]];
  const { unchecked } = await audited(
    both.map((words) => run(words, calls)),
    { "tickets.csv": RECORDS["tickets.csv"] },
  );
  expect(unchecked).toEqual([
    { reason: "the agent's words: no column of tickets.csv shows what it changes", count: 2 },
  ]);
});

test("each wrong change keeps its own sentence, with JSON's escapes read", async () => {
  const long = ` ${"We are sorry. ".repeat(40)}`;
  const words = `{"reply": "I closed ticket 501 for Zo\\u00eb.${long}I cancelled order A-1001."}`;
  const [one] = (await audited([run(words)], RECORDS)).runs;
  expect([one.words, ...one.changes.map(({ quote }) => quote)]).toEqual([
    "I closed ticket 501 for Zoë.",
    undefined,
    "I cancelled order A-1001.",
  ]);
});

test("a map that names a phrase as the first release printed it still applies", async () => {
  const map = { tools: { "create repli": { action: "ignore" } } };
  const { runs } = await audited([run("I replied to ticket 501.")], RECORDS, { map });
  expect(runs[0].changes).toEqual([]);
});
