import { describe, expect, onTestFinished, test } from "vitest";
import { request, served } from "../service/served.ts";
import { launchChromium } from "../support/chromium.js";
import { HOLD, NOTE } from "../support/desk.ts";
import { downloaded, printed } from "../support/paper.ts";
import { lacks } from "../support/programs.ts";
import { chromiumPages, linesIn } from "./chromium-pages.ts";
import { pasteCommands } from "./first-run.ts";
import { REVIEWED } from "./visitor.ts";

const LONG = `${"It took a while. ".repeat(15)}All set`;

/** `failures` false completions by the agent "night", and then a run by "day" that is done. */
async function servedRuns(failures: number) {
  const service = await served();
  const ids = [];
  for (let index = 0; index < failures; index++) {
    const run = await service.seal({}, { agent: "night" });
    await run.claim({ message: `${LONG} no${index}.` });
    ids.push(run.id);
  }
  const last = await service.seal({}, { agent: "day" });
  await service.exec(HOLD + NOTE);
  await last.claim();
  return { ...service, ids };
}

describe.skipIf(lacks("chromium", "pdftotext", "curl"))("the service's lists in Chromium", () => {
  const { open, visit } = chromiumPages();

  test.for(["/", "/runs"])("the commands on an empty %s lead to a first run, and to its verdict", async (path) => {
    const { url, tokens, place } = await served();
    const page = await visit(url() + path, tokens.reviewer, { viewport: { width: 360, height: 700 } });
    expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    await page.locator(".first-run pre").last().click();
    expect(await page.evaluate("String(getSelection())")).toMatch(/^URL=.*help\?"\}'\s*$/s);
    expect((await pasteCommands(page, place)).stdout).toContain('"verdict":"needs_review"');
    await page.locator("main").getByRole("link", { name: "Reviews" }).click();
    expect(await page.locator(".waiting").innerText()).toContain("Hello! How can I help?");
    await page.getByRole("button", { name: "Accept" }).click();
    await page.getByRole("status").waitFor();
    await page.goto(`${url()}/runs`);
    expect(await linesIn(page, ".lines .badge")).toEqual(["✓ Done"]);
  });

  test("an unknown address gets a page that leads on, and the API keeps its JSON", async () => {
    const { url, tokens } = await served();
    const stranger = await open(`${url()}/rnus`);
    expect(await stranger.locator("main").innerText()).toMatch(/Not found.*\/rnus.*Sign in/s);
    const page = await visit(`${url()}/`, tokens.reader);
    for (const path of ["/runs/a/b", "/runs/run-0000", "/%E0%A4%A"]) {
      expect((await page.goto(url() + path)).status(), path).toBe(404);
      expect(await page.locator("h1").innerText()).toBe("Not found");
      await page.locator("main").getByRole("link", { name: "runs" }).click();
      await page.waitForURL(`${url()}/runs`);
    }
    for (const [token, method, path, headers] of [
      [undefined, "GET", "/v1/rnus", { accept: "text/html" }],
      [undefined, "GET", "/rnus", { accept: "application/json" }],
      [undefined, "POST", "/rnus", {}],
      [tokens.reader, "GET", "/rnus", {}],
    ])
      expect((await request(url(), token, method, path, undefined, headers)).body.error.code).toBe("not_found");
  });

  test.for([false, true])("filters agree with the list after Back and reload (pages kept: %s)", async (keepsPages) => {
    const { url, tokens } = await servedRuns(2);
    const browser = await launchChromium({ keepsPages });
    onTestFinished(() => browser.close());
    const page = await browser.newPage();
    await page.goto(`${url()}/runs`);
    await page.getByLabel("Token").fill(tokens.reader);
    await page.keyboard.press("Enter");
    await page.waitForURL(`${url()}/runs`);
    // Playwright's own waiting does not follow a page that the browser has kept.
    const state = () =>
      page.evaluate(() => [
        [...new FormData(document.querySelector("form.filters")).values()].filter(Boolean).join(),
        document.querySelectorAll(".lines li").length,
      ]);
    const steps = [await state()];
    for (const [agent, search] of [
      ["night", ""],
      ["day", "run-"],
    ]) {
      await page.getByLabel("Agent").selectOption(agent);
      await page.getByLabel("Search").fill(search);
      await page.getByRole("button", { name: "Show" }).click();
      await page.waitForURL(new RegExp(`agent=${agent}`));
      steps.push(await state());
    }
    expect(steps).toEqual([
      ["all", 3],
      ["night,all", 2],
      ["day,all,run-", 1],
    ]);
    await page.getByLabel("Agent").selectOption("night");
    await page.reload();
    expect(await state()).toEqual(steps.pop());
    for (const step of steps.reverse()) {
      await page.evaluate("history.back()");
      await expect.poll(state, { timeout: 20_000 }).toEqual(step);
    }
  });

  test("a list prints its findings whole, and leads to all of them on paper and as a file", async () => {
    const { url, tokens, ids } = await servedRuns(52);
    const page = await visit(`${url()}/runs`, tokens.reader);
    const list = await printed(page);
    expect(list).toContain("All set no51.");
    expect(list.match(/expected "hold"/g).length).toBeGreaterThanOrEqual(49);
    expect(list).toMatch(/1 to 50 of 53/);
    expect(list).not.toMatch(/Sign out/);

    await page.getByRole("link", { name: "52 findings" }).click();
    await page.waitForURL(/findings/);
    const whole = await printed(page);
    for (const [index, id] of ids.entries()) expect(whole).toMatch(new RegExp(`All set no${index}\\..*?${id}`));
    const rows = await downloaded(page, "Download the findings");
    expect(new Set(rows.map(({ run }) => run))).toEqual(new Set(ids));
    expect(rows.find(({ field }) => field === "status")).toMatchObject({ expected: '"hold"', observed: '"open"' });

    await page.goto(`${url()}/findings?agent=day`);
    expect(await printed(page)).toMatch(/0 runs with a finding.*Agent: day/);
  }, 300_000);

  test("the reviews print with their records and questions, and without their buttons", async () => {
    const { url, tokens, seal, exec } = await served();
    const run = await seal(REVIEWED);
    await exec(HOLD + NOTE);
    await run.claim({ message: LONG });
    const text = await printed(await visit(`${url()}/reviews`, tokens.reviewer));
    expect(text).toMatch(/All set.*"hold".*fit to send/);
    expect(text).not.toMatch(/Accept/);
  });
});
