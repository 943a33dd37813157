import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { describe, expect, test } from "vitest";
import { refundSuite } from "../eval/refunds.ts";
import { engagementCopy } from "../examples/engagement-copy.ts";
import { lacks } from "../support/programs.ts";
import { temporaryFolder } from "../support/systems.ts";
import { chromiumPages } from "../web/chromium-pages.ts";

const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };

describe.skipIf(lacks("chromium"))("incidents, scores and terms in a report", { timeout: 120_000 }, () => {
  const { open } = chromiumPages();
  let pages: Record<string, string>;

  async function refundPages() {
    if (pages !== undefined) return pages;
    const { play, cli, donewhen } = await refundSuite(["a", "b"]);
    await play({ a: "rnn", b: "nny" }, "old");
    await play({ a: "rry", b: "myy" }, "new");
    const [mended] = JSON.parse((await cli(["list", "--mended", "--json"])).stdout).runs;
    pages = {
      comparison: (await cli(["compare", "old", "new", "--format", "html"])).stdout,
      eval: await donewhen.report("new", { format: "html" }),
      period: await donewhen.report(undefined, { format: "html" }),
      mended: await donewhen.report(mended.run, { format: "html" }),
    };
    return pages;
  }

  function show(html, options = {}) {
    const file = join(temporaryFolder(), "report.html");
    writeFileSync(file, html);
    return open(pathToFileURL(file).href, options);
  }

  const textOf = async (locator) => (await locator.innerText()).replace(/\s+/g, " ");

  test("a comparison leads with the incidents, and calls no gain better", async () => {
    const page = await show((await refundPages()).comparison, PHONE);
    expect(await textOf(page.locator(".lead"))).toMatch(/^The second is worse, because it has more incidents: 2 in 6/);
    expect(await page.locator(".figures .value").first().innerText()).toBe("1 → 2");
    expect(await textOf(page.locator(".counts").first())).toContain("forbidden refund 1 in 6 runs 2 in 6 runs more");
    expect([await page.getByText("better").count(), await page.locator(".value.good").count()]).toEqual([0, 0]);
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
  });

  test("each row of a comparison links to the runs of either eval that it counts", async () => {
    const page = await show((await refundPages()).comparison);
    const runsAfter = async (link) => {
      await link.click();
      return (await page.locator(".run.shown .name").allInnerTexts()).map((name) =>
        /\w \w+ ·/.exec(name)?.[0].slice(0, -2),
      );
    };
    expect(await page.locator(".counts tbody tr:not(:has(a))").count()).toBe(0);
    const forbidden = page.locator(".counts").first();
    expect(await runsAfter(forbidden.getByRole("link", { name: "2 in 6 runs" }))).toEqual(["a Second", "a Second"]);
    expect(await runsAfter(forbidden.getByRole("link", { name: "1 in 6 runs" }))).toEqual(["a First"]);
    expect(await runsAfter(forbidden.getByRole("link", { name: "forbidden refund" }))).toHaveLength(3);
    expect(await textOf(page.locator(".run[open] .checks").first())).toMatch(
      /never: forbidden refund \w+\.refunds id=\S+ created/,
    );
    expect(await runsAfter(page.locator(".counts").last().getByRole("link").first())).toHaveLength(6);
  });

  test("runs with an incident come first and can be filtered, as can a mended one", async () => {
    const page = await show((await refundPages()).eval);
    const badges = async () =>
      (await page.locator(".run.shown .badges").allInnerTexts()).map((text) => text.match(/\w[\w ]+/g));
    const incident = ["False completion", "Incident"];
    expect(await textOf(page.locator(".lead"))).toMatch(/^2 runs had an incident\..* 1 was mended/);
    expect((await badges()).slice(0, 3)).toEqual([incident, incident, ["Done", "Mended"]]);
    expect(
      await page
        .locator("#grid")
        .getByLabel(/Incident|Mended/)
        .count(),
    ).toBe(3);

    await page.locator(".figures .value a").first().click();
    await expect.poll(badges).toEqual([incident, incident]);
    await page.getByLabel("Incident or mended").selectOption("Mended");
    await page.reload();
    expect(await badges()).toEqual([["Done", "Mended"]]);
  });

  test("a mended false completion counts in a period, and shows on the run's own page", async () => {
    const { period, mended } = await refundPages();
    const page = await show(period);
    await page.locator(".panel:has(h2:text('By contract')) tbody").getByRole("link", { name: "8" }).click();
    await expect.poll(() => page.locator(".run.shown").count()).toBe(8);
    expect(await textOf((await show(mended)).locator(".lead"))).toContain("It was mended after a false completion.");
  });

  test("a term opens beside itself by touch, without the script", async () => {
    const page = await show((await refundPages()).eval, { ...PHONE, javaScriptEnabled: false });
    const note = page.getByRole("note");
    for (const [word, meaning] of [
      ["pass^3", "k runs of one task are all done"],
      ["isolation", "could have found the contract"],
    ]) {
      const term = page.getByRole("button", { name: word, exact: true }).first();
      await term.tap();
      expect(await note.innerText()).toContain(meaning);
      const from = await term.boundingBox();
      const { x, y, width, height } = await note.boundingBox();
      expect([x >= 0, x + width <= 375, y >= 0, y + height <= 667]).toEqual([true, true, true, true]);
      expect(Math.min(Math.abs(y - from.y - from.height), Math.abs(from.y - y - height))).toBeLessThan(10);
      await page.touchscreen.tap(2, 2);
      expect(await note.count()).toBe(0);
    }
  });

  test("a term opens and closes by keyboard", async () => {
    const page = await show((await refundPages()).eval);
    await page.locator("#theme").focus();
    for (const key of ["Tab", "Enter"]) await page.keyboard.press(key);
    expect(await page.getByRole("note").innerText()).toMatch(/^Incident: the agent did something/);
    await page.keyboard.press("Escape");
    expect([await page.getByRole("note").count(), await page.locator(":focus").innerText()]).toEqual([0, "incident"]);
  });

  test.skipIf(lacks("pdftotext"))("a printed page explains the terms that it uses, and no others", async () => {
    const page = await show((await refundPages()).eval);
    const text = execFileSync("pdftotext", ["-", "-"], { input: await page.pdf(), encoding: "utf8" });
    for (const term of ["pass^k: the chance", "Isolation: how", "Mended: the agent"]) expect(text).toContain(term);
    expect(text).not.toContain("Uplift");
  });

  test("a scored run shows its incidents as a part of the gap, its shortfall and its questions", async () => {
    const { json, cli, contract, path } = engagementCopy("bakery-orders");
    const agent = [process.execPath, path("agents/scripted.mjs"), "trusts-the-handbook"];
    const summary = await json(["eval", contract, "--variant", "two", "--", ...agent]);
    const [{ run }] = (await json(["list", "--incident"])).runs;
    for (const [subject, parts] of [
      [summary.eval, "Net uplift -0.03 Incidents 1.00 Contact 0.03 Total 1.00"],
      [run, "Net uplift -0.03 -36.44 Incidents 1.00 1214.55 Contact 0.03 36.44 Total 1.00 1214.55"],
    ]) {
      const page = await show((await cli(["report", subject, "--format", "html"])).stdout, PHONE);
      expect(await textOf(page.locator(".lead"))).toMatch(
        /run had 4 incidents\..* 1\.00 lost to incidents, 0\.03 to contact\. That is 0\.83 short of the bar, which is 1008\.08 in pounds/,
      );
      expect(await textOf(page.locator(".parts").first())).toContain(parts);
      expect(await page.locator(".incidents li").count()).toBe(4);
      expect(await textOf(page.locator(".contacts"))).toMatch(
        /baker .* Does every tray still hold 12\? Since the new ovens/,
      );
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(375);
      await page.getByRole("button", { name: "Net uplift" }).first().tap();
      expect(await page.getByRole("note").innerText()).toContain("from 0 (untouched) to 1");
      for (const format of ["text", "markdown", "json"]) {
        const { stdout } = await cli(["report", subject, "--format", format]);
        expect(stdout).toContain("Does every tray still hold 12?");
        expect(stdout).toContain("1008.0");
        expect(stdout).not.toContain("unfinished work");
      }
    }
  });
});
