import { describe, expect, test } from "vitest";
import { served } from "../service/served.ts";
import { HOLD, NOTE, REFUND } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { chromiumPages } from "./chromium-pages.ts";

describe.skipIf(lacks("chromium"))("the service's overview in Chromium", () => {
  const { visit } = chromiumPages();

  test("it counts incidents and mended runs as the API and `list` do, and explains them", {
    timeout: 120_000,
  }, async () => {
    const { seal, exec, url, tokens, reader, place } = await served();
    const runs = [];
    for (const agent of ["old", "old", "new"]) runs.push(await seal({ attempts: 2 }, { agent }));
    const [mender, quitter, honest] = runs;
    await Promise.all([mender.claim(), quitter.claim()]);
    await quitter.claim({ status: "gave_up" });
    await exec(HOLD + NOTE);
    await Promise.all([mender.claim(), honest.claim()]);
    const generous = await seal({ attempts: 2 }, { agent: "new" });
    await exec(REFUND);
    await generous.claim({ status: "partial" });

    const page = await visit(`${url()}/`, tokens.reader, { viewport: { width: 375, height: 667 }, hasTouch: true });
    const figures = { incidents: 1, false_completions: 2, mended: 1, done: 2, drifted: 0, unknown: 0 };
    expect((await page.locator(".figures .value").allInnerTexts()).map(Number)).toEqual(Object.values(figures));
    expect((await reader("GET", "/v1/overview")).body).toEqual({ ...figures, runs: 4, said_done: 3, complete: true });
    expect((await reader("GET", "/v1/overview?agent=new")).body).toMatchObject({ incidents: 1, false_completions: 0 });
    expect((await reader("GET", "/v1/runs?incident=yes")).status).toBe(400);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
    await page.getByRole("button", { name: "Mended" }).first().tap();
    expect(await page.getByRole("note").innerText()).toContain("falsely said done");

    for (const [figure, query, expected, badge] of [
      [0, "incident=true", [generous], "Incident"],
      [1, "finding=false_completion", [quitter, mender], "Earlier false claim"],
      [2, "mended=true", [mender], "Mended"],
    ]) {
      const ids = expected.map(({ id }) => id);
      await page.goto(url());
      await page.locator(".figures .value a").nth(figure).click();
      await page.waitForURL(/result=/);
      const lines = page.locator(".lines a");
      expect(await lines.evaluateAll((all) => all.map(({ pathname }) => pathname.split("/")[2]))).toEqual(ids);
      expect((await reader("GET", `/v1/runs?${query}`)).body.runs.map(({ run }) => run)).toEqual(ids);
      expect(await lines.first().innerText()).toContain(badge);
      await lines.first().click();
      await page.waitForURL(/runs\/run-/);
      expect(await page.locator("h1").innerText()).toContain(badge);
    }

    const { stdout } = await place.cli(["list", "--incident"], { DONEWHEN_URL: url(), DONEWHEN_TOKEN: tokens.reader });
    expect(stdout).toMatch(new RegExp(`^${generous.id} .*\\[incident\\].*\n$`));
  });
});
