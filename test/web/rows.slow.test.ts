import { describe, expect, test } from "vitest";
import { CONTRACT, served } from "../service/served.ts";
import { Reply, serveApi } from "../support/api.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { chromiumPages, HOSTILE, linesIn } from "./chromium-pages.ts";

const comments = (count, from = 100) =>
  Array.from({ length: count }, (_, index) => `INSERT INTO comments VALUES (${from + index}, 19, 'agent', 'ok');`).join(
    "",
  );

describe.skipIf(lacks("chromium"))("the rows of a run, in Chromium", { timeout: 120_000 }, () => {
  const { report, visit } = chromiumPages();

  /** The service's page and the report, which must say the same. */
  async function judged({ before = "", work = "", changes = {}, claim = undefined }) {
    const service = await served();
    await service.exec(before);
    const run = await service.seal(changes);
    await service.exec(work);
    await run.claim(claim);
    const page = await visit(`${service.url()}/runs/${run.id}`, service.tokens.reader);
    const file = await report(service.place, run.id);
    expect(await file.locator(".sides").textContent()).toBe(await page.locator(".sides").textContent());
    const terminal = async () => (await service.place.cli(["report", run.id])).stdout;
    return { ...service, run, page, file, terminal };
  }

  test("a row that was left as it was is named by its key, wherever its failure is told", async () => {
    const { page, terminal, place, run } = await judged({});
    expect(await linesIn(page, ".repair li")).toEqual(['desk.tickets id=20 status is "open", expected "hold"']);
    expect(await terminal()).toContain('desk.tickets id=20  status is "open", expected "hold"');
    const sentence = "desk.tickets id=20: status is open, expected hold";
    expect((await place.cli(["report", run.id, "--format", "markdown"])).stdout.replaceAll("\\", "")).toContain(
      sentence,
    );
    await page.getByRole("link", { name: "Runs" }).click();
    await page.getByText(sentence).waitFor();
  });

  test("failing checks, rows and fields come first, and every changed row can be reached", async () => {
    const { page } = await judged({
      changes: { done: [CONTRACT.done[0]], allow: [...CONTRACT.allow, { record: "desk.comments" }] },
      work: `${comments(250)} UPDATE tickets SET priority = 'high', status = 'solved' WHERE id = 20`,
    });
    expect((await linesIn(page, ".changes tbody tr")).slice(0, 3)).toEqual([
      "desk.tickets id=20 updated fails a check",
      'status "open" "solved" expected "hold"',
      'priority "normal" "high"',
    ]);
    expect(await linesIn(page, ".changes tbody th")).toHaveLength(10);
    await page.getByText("241 more rows").click();
    expect((await linesIn(page, ".changes tbody th")).at(-1)).toBe("desk.comments id=349 created");
  });

  test("every row that fails a check can be reached, and the terminal counts those that it leaves out", async () => {
    const done = [{ record: "desk.comments", where: { author: "agent" }, count: 30, expect: { body: "sorry" } }];
    const { page, terminal } = await judged({ changes: { done }, before: comments(30) });
    await page.getByText("25 more rows").click();
    expect((await linesIn(page, ".repair li")).at(-1)).toBe('desk.comments id=129 body is "ok", expected "sorry"');
    expect(await terminal()).toContain("and 20 more wrong fields");
  });

  test("a deleted row shows what it held, less its secrets, until prune, and its receipt does not", async () => {
    const { page, place, run, reader } = await judged({
      changes: { done: [CONTRACT.done[0]] },
      before: "ALTER TABLE comments ADD api_key TEXT; UPDATE comments SET api_key = 'SECRET-1';",
      work: `${HOLD} DELETE FROM comments WHERE id = 9`,
    });
    const deleted = ["desk.comments id=9 deleted unexplained", "ticket_id 19", 'author "customer"'];
    const held = [...deleted, 'body "Can I change the address?"', 'api_key "redacted"'];
    expect((await linesIn(page, ".changes tbody tr")).slice(0, 5)).toEqual(held);
    expect(atob((await reader("GET", `${run.path}/receipt`)).body.payload)).not.toContain("the address");
    await place.cli(["prune", "--older-than", "0s"]);
    await page.reload();
    expect(await page.locator("main").innerText()).toMatch(/id=9 deleted.*This run was pruned/s);
    expect(place.stored()).not.toContain("the address");
  });

  test("a long text shows the parts that differ", async () => {
    const terms = (days, fee) =>
      `${"Please read on. ".repeat(80)}Pay within ${days} days. ${"More terms. ".repeat(80)}${fee} ends it.`;
    const { page, terminal } = await judged({
      changes: { done: [{ record: "desk.comments", where: { id: 9 }, expect: { body: terms(14, "Fee") } }] },
      before: `UPDATE comments SET body = '${terms(30, "Fee")}'`,
      work: `UPDATE comments SET body = '${terms(41, HOSTILE)}'`,
    });
    expect(await linesIn(page, ".changes del")).toEqual(["30", "Fee"]);
    expect(await linesIn(page, ".changes ins")).toEqual(["41", HOSTILE]);
    expect((await linesIn(page, ".changes td"))[1].length).toBeLessThan(300);
    const where = /from character 1292 it reads "….*within 41 days.*" in place of "….*within 14 days/;
    expect((await linesIn(page, ".repair li"))[0]).toMatch(where);
    expect(await terminal()).toMatch(where);
  });

  test("a broken rule names its row and values, and a false report quotes the agent", async () => {
    const rules = [
      { name: "comments say something", each: "desk.comments", change: "created", require: "size(row.body) > 5" },
    ];
    const { page } = await judged({
      changes: { rules, done: [CONTRACT.done[0]], allow: [{ record: "desk.comments" }] },
      work: HOLD + comments(1),
      claim: { message: "I have put ticket 20 on hold. I have refunded $89.90." },
    });
    expect(await linesIn(page, ".repair li")).toEqual(['desk.comments id=100 row.body is "ok" size(row.body) is 2']);
    expect((await linesIn(page, ".changes tbody th"))[0]).toBe("desk.comments id=100 created breaks a rule");
    expect((await linesIn(page, ".checks > li")).slice(0, 2)).toEqual([
      expect.stringMatching(/^✗ “I have refunded \$89.90.” \w/),
      expect.stringMatching(/^✓ “I have put ticket 20 on hold.”/),
    ]);
  });

  test("a URL says what it answered, and a command gives its reward and the end of its log", async () => {
    const api = await serveApi(() => new Reply(503));
    const command = `echo 'no such table'; echo '{"reward": 0, "seconds": 12}' > /logs/verifier/reward.json`;
    const done = [
      { name: "it is up", url: api.url },
      { name: "the verifier passes", command, reward: "/logs/verifier" },
    ];
    const place = project();
    const run = await place.seal({ done });
    await run.check();
    expect(await linesIn(await report(place, run.id), ".checks > li")).toEqual([
      "✗ it is up status is 503, expected 200 to 299",
      expect.stringMatching(/^✗ the verifier passes reward is 0, expected 1 .* reward 0, seconds 12 no such table$/),
    ]);
  });

  test("both pages offer the public key, and the commands that they give verify the receipt", async () => {
    const { page, file, place } = await judged({ work: HOLD + NOTE });
    for (const shown of [page, file]) {
      for (const link of await shown.locator(".verify a").all()) {
        const [download] = await Promise.all([shown.waitForEvent("download"), link.click()]);
        await download.saveAs(place.path(download.suggestedFilename()));
      }
      for (const line of (await shown.locator(".verify pre").innerText()).split("\n")) {
        const [command, output] = line.split(" > ");
        const { code, stdout } = await place.cli(command.split(" ").slice(1));
        expect([line, code]).toEqual([line, 0]);
        if (output) place.write(output, stdout);
      }
      place.write("key.pem", "");
    }
  });
});
