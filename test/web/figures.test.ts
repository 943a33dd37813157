import fc from "fast-check";
import { expect, test } from "vitest";
import { DAY, matching } from "../../src/front/service/web/run-filter.ts";
import { blankRun, noteEntry, RunIndex } from "../../src/front/service/web/run-index.ts";
import { barsOf, timelineOf } from "../../src/front/service/web/trend.ts";
import { record } from "../../src/run/history.ts";
import { PATIENT, served } from "../service/served.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { signedIn } from "./visitor.ts";

const words = (page) => page.text.replace(/<[^>]+>/g, " ").replace(/\s+/g, " ");
const listed = (page) => [...page.text.matchAll(/<li><a href="\/runs\/(run-\w+)"/g)].map(([, id]) => id);
const linkTo = (page, rel) => new RegExp(`rel="${rel}" href="([^"]+)"`).exec(page.text)?.[1].replaceAll("&#38;", "&");

test("a false completion counts once for its agent, also when a later attempt puts it right", async () => {
  const { seal, exec, url, tokens, owner } = await served();
  const runs = [];
  for (const agent of ["old", "old", "new", "new", undefined]) runs.push(await seal({ attempts: 2 }, { agent }));
  const [liar, mender, honest, checkedEarly, open] = runs;
  await Promise.all([liar.claim(), mender.claim(), honest.claim({ status: "gave_up" })]);
  await liar.claim({ message: "Really." });
  await owner("POST", `${checkedEarly.path}/check`);
  await exec(HOLD + NOTE);
  await Promise.all([mender.claim(), checkedEarly.claim()]);

  const { send } = await signedIn(url(), tokens.reader);
  const overview = words(await send("/"));
  expect(overview).toContain(
    "False completions 2 66.7% of 3 that said done Mended 1 False completions that were done later Done 2 of 5 runs",
  );
  expect(overview).toContain("Over time old 0 2 2 100.0% new 0 1 0 0.0% (unnamed) 0 0 0 By contract");
  const ids = async (query) => listed(await send(`/runs?${query}`));
  expect(await ids("result=ever_false")).toEqual([mender.id, liar.id]);
  expect(await ids("result=false_completion")).toEqual([liar.id]);
  expect(await ids("result=admitted&agent=new&contract=late-delivery&period=24h")).toEqual([honest.id]);
  expect(await ids("agent=(unnamed)&search=A-2")).toEqual([open.id]);
  expect(await ids(`search=${liar.id}`)).toEqual([liar.id]);
  expect(await ids("before=2020-01-01")).toEqual([]);
  for (const query of ["result=flase", "period=constructor", "since=yesterday", "at=x"])
    expect((await send(`/runs?${query}`)).status).toBe(400);
  expect((await send("/runs/run-0")).status).toBe(404);
});

test("a verdict that was withdrawn shows as drifted, and is no false completion", async () => {
  const { seal, exec, url, tokens } = await served();
  const run = await seal({ holds_for: "4s" });
  await exec(HOLD + NOTE);
  await run.claim();
  await exec("UPDATE tickets SET status = 'open'");
  await expect.poll(async () => (await run.result()).drifted, PATIENT).toBe(true);
  const { send } = await signedIn(url(), tokens.reader);
  expect(words(await send("/"))).toMatch(/False completions 0 0.0% of 1 that said done .* Done 0 of 1 run Drifted 1/);
  expect(words(await send(`/runs/${run.id}`))).toContain("Verdict Not done. It was done, and has since drifted");
});

test("pages go through every run once while new ones arrive, and the index reads each entry once", async () => {
  const { seal, url, tokens, home } = await served();
  const first = await seal();
  const body = JSON.parse((await home.ledger.history(first.id))[0].body);
  const ids = Array.from({ length: 120 }, (_, place) => `run-${place}`);
  await home.ledger.transaction(async (ledger) => {
    for (const id of ids) await record(ledger, id, "seal", body);
  });
  const { send } = await signedIn(url(), tokens.reader);
  const pages = [await send("/runs?contract=late-delivery")];
  await seal();
  while (linkTo(pages.at(-1), "next")) pages.push(await send(linkTo(pages.at(-1), "next")));
  expect(pages.flatMap(listed)).toEqual([...ids.reverse(), first.id]);
  expect(listed(await send(linkTo(pages[2], "prev")))).toEqual(listed(pages[1]));

  let read = 0;
  const scan = (after, limit) => {
    read += limit;
    return home.ledger.scan(after, limit);
  };
  const index = new RunIndex({ last: () => home.ledger.last(), scan }, new AbortController().signal);
  await Promise.all([index.listing(), index.listing()]);
  await seal();
  expect(await index.listing()).toMatchObject({ runs: { length: 123 }, isComplete: true });
  expect(read).toBe((await home.ledger.last()).seq);
});

test("each attempt's last verdict counts, in whatever order the entries are read", () => {
  const verdicts = fc.array(fc.record({ isFalse: fc.boolean(), isRetry: fc.boolean(), order: fc.nat() }), {
    minLength: 1,
  });
  const property = fc.property(verdicts, (all) => {
    let attempt = 1;
    const lastOf = new Map();
    const entries = all.flatMap(({ isFalse, isRetry, order }, place) => {
      attempt += Number(isRetry);
      const claim = { order: order % 7, seq: 2 * place + 1, kind: "claim", body: '{"by": "agent"}' };
      lastOf.set(attempt, isFalse);
      const result = {
        attempt,
        verdict: "not_done",
        finding: isFalse ? "false_completion" : "admitted",
        incidents: [],
      };
      const verdict = {
        order,
        seq: 2 * place + 2,
        kind: "verdict",
        body: JSON.stringify({ claim: "done", ...result }),
      };
      return isRetry || place === 0 ? [claim, verdict] : verdict;
    });
    const run = blankRun("run-1");
    for (const entry of entries.sort((a, b) => a.order - b.order)) noteEntry(run, entry);
    expect(run.marks).toMatchObject({
      ending: all.at(-1).isFalse ? "false_completion" : "admitted",
      ever_false: [...lastOf.values()].includes(true),
    });
  });
  fc.assert(property, { seed: 1 });
});

test("a run falls in the bar of its day, and a long history takes wider bars", () => {
  const now = Date.parse("2026-03-10T00:30Z");
  const falseAt = (sealedAt) => ({
    ...blankRun("run-1"),
    sealedAt,
    marks: { ending: "false_completion", ever_false: true },
  });
  const runs = [now, now - 3_600_000, now - 1000 * DAY].map(falseAt);
  const bars = (some, period) => barsOf(some, timelineOf(period, some, now)).map((bar) => bar.false_completions);
  expect(bars(runs.slice(0, 2), "7d")).toEqual([0, 0, 0, 0, 0, 1, 1]);
  expect(bars(runs, "all")).toEqual([1, ...Array(70).fill(0), 2]);
  expect(matching(runs, { period: "all", since: "2026-03-09", before: "2026-03-10" })).toEqual([runs[1]]);
});
