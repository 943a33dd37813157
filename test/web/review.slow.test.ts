import { renameSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { CONTRACT, PATIENT, served } from "../service/served.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { chromiumPages, HOSTILE, linesIn } from "./chromium-pages.ts";
import { TONE } from "./visitor.ts";

const FACTS = { name: "the facts are right", review: "Are the facts right?" };

describe.skipIf(lacks("chromium"))("a review in Chromium", { timeout: 120_000 }, () => {
  const { visit } = chromiumPages();

  async function inReview({ questions = [TONE], work = NOTE, path = "", message = undefined } = {}) {
    const service = await served();
    const contract = { done: [CONTRACT.done[0], ...questions], allow: [{ record: "desk.comments" }], attempts: 2 };
    const run = await service.seal(contract);
    await service.exec(HOLD + work);
    await run.claim({ message });
    const page = await visit(service.url() + (path || `/runs/${run.id}`), service.tokens.reviewer);
    const question = (index = 0) => page.locator(".review").nth(index);
    const press = (name, index = 0) =>
      Promise.all([page.waitForEvent("load"), question(index).getByRole("button", { name }).click()]);
    const answers = async () => (await run.history()).answers;
    return { ...service, contract, run, page, question, press, answers };
  }

  test.for(["", "/reviews"])("every row and every word stands open above Accept %s", async (path) => {
    const long = (end) => `${"We are sorry. ".repeat(2000)}${end}`;
    const rows = Array.from({ length: 120 }, (_, index) => `(${100 + index}, 20, 'agent', 'Note ${index}')`);
    const work = `INSERT INTO comments VALUES ${rows}, (300, 20, 'agent', '${long("Yours, the desk")}')`;
    const { page } = await inReview({ work, path, message: long("Goodbye").slice(-5000) });
    expect(await linesIn(page, ".changes tbody th")).toHaveLength(122);
    expect(await page.locator("main").innerText()).toMatch(/Goodbye.*Note 119.*Yours, the desk.*Accept/s);
  });

  test("where more changed than a page can show, it offers no Accept", async () => {
    const work = `WITH RECURSIVE n(i) AS (SELECT 100 UNION ALL SELECT i + 1 FROM n WHERE i < 10200)
      INSERT INTO comments SELECT i, 20, NULL, NULL FROM n`;
    const { page, question } = await inReview({ work, path: "/reviews" });
    await page.getByRole("link", { name: "Review it on its own page" }).click();
    await question().waitFor();
    expect(await question().innerText()).toContain("changed than the receipt had room for");
    expect(await question().locator("button").allInnerTexts()).toEqual(["Reject"]);
  });

  test("a double click records one answer, and shows no error", async () => {
    const { page, question, answers, url, run } = await inReview();
    await question().getByLabel("Reason").fill("Too curt.");
    // The first click has reached the service when the second leaves.
    await page.route(`${url()}/runs/${run.id}`, async (route) => {
      await Promise.all([route.fetch({ maxRedirects: 0 }), route.fetch({ maxRedirects: 0 })]);
      await route.continue();
    });
    await question().getByRole("button", { name: "Reject" }).click();
    await page.getByRole("status").waitFor();
    expect(await page.getByRole("alert").count()).toBe(0);
    expect(await answers()).toMatchObject([{ by: "Rae", accepted: false, reason: "Too curt." }]);
  });

  test("an ended session keeps the reason through a new sign-in, and a mistyped token too", async () => {
    const { page, question, press, answers, tokens } = await inReview();
    await question().getByLabel("Reason").fill(`Too curt.\n${HOSTILE}`);
    await page.context().clearCookies();
    await press("Reject");
    for (const token of ["wrong", tokens.reviewer]) {
      expect(await answers()).toEqual([]);
      await page.getByLabel("Token").fill(token);
      await Promise.all([page.waitForEvent("load"), page.getByRole("button", { name: "Sign in and reject" }).click()]);
    }
    expect(await answers()).toMatchObject([{ by: "Rae", accepted: false, reason: `Too curt.\n${HOSTILE}` }]);
    expect(await page.getByRole("status").innerText()).toContain("is not done");
  });

  test("answering one question keeps what was typed for another, and for another run", async () => {
    const { page, question, press, answers, seal, contract } = await inReview({
      questions: [TONE, FACTS],
      path: "/reviews",
    });
    await (await seal({ ...contract, done: [TONE] })).claim();
    await page.reload();
    for (const [index, reason] of ["Kind.", "Wrong case.", "Later."].entries())
      await question(index).getByLabel("Reason").fill(reason);
    await press("Accept");
    const typed = () => page.locator("textarea").evaluateAll((fields) => fields.map(({ value }) => value));
    expect(await typed()).toEqual(["Wrong case.", "Later."]);
    await press("Reject");
    expect(await typed()).toEqual(["Later."]);
    expect(await answers()).toMatchObject([{ reason: "Kind." }, { reason: "Wrong case." }]);
  });

  test("a refused answer leaves its reason on the page", async () => {
    const { page, question, press, reviewer, owner, run, exec } = await inReview();
    await question().getByLabel("Reason").fill("Too curt.");
    await exec("UPDATE comments SET body = 'Bye' WHERE id = 10");
    await owner("POST", `${run.path}/check`);
    await press("Reject");
    expect(await page.getByRole("alert").innerText()).toContain("has changed since you saw it");
    expect(await question().getByLabel("Reason").inputValue()).toBe("Too curt.");
    await reviewer("POST", `${run.path}/reviews`, { check: TONE.name, accepted: true });
    await press("Reject");
    expect(await page.getByRole("alert").innerText()).toContain("Rae has accepted this already");
    expect(await page.locator(".unsent").innerText()).toContain("Too curt.");
  });

  test.for([
    ["the same", "", "done"],
    ["changed", "UPDATE comments SET body = 'Bye' WHERE id = 10", "needs_review"],
  ])(
    "an answer given in an outage is judged, across a restart, when the source is back and %s",
    async ([, edit, verdict]) => {
      const { page, press, place, run, owner, restart, exec, answers } = await inReview();
      renameSync(place.path("desk.db"), place.path("away.db"));
      expect((await owner("POST", `${run.path}/check`)).body.verdict).toBe("unknown");
      await press("Accept");
      expect(await page.getByRole("status").innerText()).toContain("Your answer is kept");
      await expect.poll(async () => (await run.gate(0)).body.state, PATIENT).toBe("unreadable");
      await restart();
      await exec(edit, "away.db");
      renameSync(place.path("away.db"), place.path("desk.db"));
      await expect.poll(async () => (await run.gate(0)).body.verdict, PATIENT).toBe(verdict);
      expect(await answers()).toHaveLength(1);
    },
  );
});
