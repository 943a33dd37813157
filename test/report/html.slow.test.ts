import { once } from "node:events";
import { writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { loadEval, summariseEval } from "../../src/eval/summary.ts";
import { formatReport } from "../../src/report/format.ts";
import { SCRIPT } from "../../src/report/html/script.ts";
import { STYLE } from "../../src/report/html/style.ts";
import { Home } from "../../src/store/home.ts";
import { launchChromium } from "../support/chromium.js";
import { lacks } from "../support/programs.ts";
import { temporaryFolder } from "../support/systems.ts";
import { AUDIT, MARKUP, markupEval } from "./samples.ts";

describe.skipIf(lacks("chromium"))("the HTML report in Chromium", () => {
  let [browser, sample] = [undefined, undefined];
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function evalReport() {
    if (sample !== undefined) return sample;
    const { home: folder, summary } = await markupEval();
    const home = await Home.open(folder);
    sample = { kind: "eval", ...(await loadEval(home.ledger, summary.eval)) };
    await home.close();
    return sample;
  }

  /** Fails the test on any error or refusal by the page's policy. */
  async function visit(url, options = {}) {
    const [page, faults, requests] = [await browser.newPage(options), [], []];
    page.on("console", (message) => faults.push(message.text())).on("pageerror", (error) => faults.push(error));
    page.on("request", (request) => requests.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url, { timeout: 0 });
    return { page, requests, shown: () => page.locator(".run.shown").count() };
  }

  function show(report, options = {}) {
    const file = join(temporaryFolder(), "report.html");
    writeFileSync(file, formatReport(report, "html"));
    return visit(pathToFileURL(file).href, { offline: true, ...options });
  }

  test("it loads nothing, and shows the claim beside the record with markup as text", async () => {
    const { page, requests } = await show(await evalReport());
    const run = page.locator(".run[open]");
    expect(await page.locator("h1").textContent()).toBe(MARKUP);
    expect(await run.locator("blockquote").innerText()).toContain(MARKUP);
    const [field, before, after] = await run.locator(".changes td").allInnerTexts();
    expect([field, before, after]).toEqual(["status", '"open"', `${JSON.stringify(MARKUP)} expected "hold"`]);
    expect(await page.locator(".figures .value").allInnerTexts()).toEqual(["0", "67%", "0%", "50%"]);
    expect(await page.locator(".curve circle").count()).toBe(3);
    expect([requests.length, await page.locator("img, body script").count(), await page.title()]).toEqual([
      1,
      0,
      `Eval: ${MARKUP} · donewhen`,
    ]);
  });

  test("filters narrow the runs, and the keyboard leads from the grid to a run", async () => {
    const { page, shown } = await show(await evalReport());
    await page.selectOption("[name=result]", "Done");
    expect(await shown()).toBe(4);
    await page.selectOption("[name=task]", "hold / b");
    expect(await shown()).toBe(2);
    await page.locator("h1").click();
    await page.keyboard.type("/no luck");
    expect(await page.locator("#shown").innerText()).toBe("No run matches");

    await page.locator(".heading .legend .term").last().focus();
    for (const key of ["Tab", "ArrowDown", "ArrowRight", "Enter"]) await page.keyboard.press(key);
    expect(await page.locator(".run[open]:has(> :focus) blockquote").innerText()).toContain("No luck.");
  });

  test("it follows the system's theme until the button is pressed, and fits a phone", async () => {
    const { page } = await show(await evalReport(), { colorScheme: "dark", viewport: { width: 340, height: 700 } });
    const red = () => page.evaluate(() => Number(/\d+/.exec(getComputedStyle(document.body).backgroundColor)));
    expect(await red()).toBeLessThan(50);
    await page.locator("#theme").press("Space");
    expect(await red()).toBeGreaterThan(200);
    await page.locator(".more summary").first().click();
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(340);
  });

  test("every run can be read without the script", async () => {
    const { page } = await show(await evalReport(), { javaScriptEnabled: false });
    expect([await page.locator(".run:visible").count(), await page.locator("[name=search]").isVisible()]).toEqual([
      6,
      false,
    ]);
  });

  test("an audit shows what was claimed beside what was found", async () => {
    const { page, shown } = await show({ kind: "audit", audit: AUDIT });
    expect(await page.locator(".run[open] td").allInnerTexts()).toEqual(["status", "hold", MARKUP]);
    expect([await shown(), await page.locator("img").count()]).toEqual([3, 0]);
  });

  test("the views work from a server whose policy allows nothing inline", async () => {
    const head =
      '<!doctype html><meta charset="utf-8"><link rel="stylesheet" href="/css"><script src="/javascript"></script>';
    const body = formatReport(await evalReport(), "html").split("</head>")[1];
    const files = { css: STYLE, javascript: SCRIPT, html: head + body };
    const server = createServer(({ url }, response) => {
      const type = url.slice(1) in files ? url.slice(1) : "html";
      response
        .writeHead(200, { "content-type": `text/${type}`, "content-security-policy": "default-src 'self'" })
        .end(files[type]);
    }).listen(0, "127.0.0.1");
    onTestFinished(() => server.close().closeAllConnections());
    await once(server, "listening");
    const { page, shown } = await visit(`http://127.0.0.1:${server.address().port}/`);
    await page.selectOption("[name=result]", "Admitted");
    expect(await shown()).toBe(1);
  });

  test("of ten thousand runs a page is laid out, and any one can be found", { timeout: 180_000 }, async () => {
    const {
      summary: head,
      tasks: [task],
      records: real,
    } = await evalReport();
    const tasks = Array.from({ length: 500 }, (_, index) => ({ ...task, name: `task ${index}` }));
    const records = Array.from({ length: 10_000 }, (_, index) => {
      return {
        ...real[index % real.length],
        run: `run-${index}x`,
        task: `task ${Math.floor(index / 20)}`,
        repeat: (index % 20) + 1,
      };
    });
    const summary = summariseEval({ ...head, repeat: 20 }, tasks, records);
    const { page } = await show({ kind: "eval", summary, tasks, records });
    const status = () => page.evaluate(() => document.getElementById("shown").textContent);
    expect(await status()).toBe("25 of 10,000 shown");
    await page.keyboard.type("/run-9999x");
    expect(await status()).toBe("1 of 1 shown");
  });
});
