import { pathToFileURL } from "node:url";
import type { Browser } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";
import { launchChromium } from "../support/chromium.js";

export const HOSTILE = `"><img src=x onerror=alert(1)></textarea></details><script>alert(1)</script>`;

export const user = (content) => ({ role: "user", content });
export const agent = (content) => ({ role: "assistant", content });

let calls = 0;

/** A tool call and its answer, as OpenAI's chat messages. */
export function call(name, given, answer) {
  const id = `call_${calls++}`;
  const content = typeof answer === "string" ? answer : JSON.stringify(answer);
  return [
    { role: "assistant", tool_calls: [{ id, type: "function", function: { name, arguments: JSON.stringify(given) } }] },
    { role: "tool", tool_call_id: id, content },
  ];
}

/** One Chromium for the tests of a `describe`. A test fails on any script's error, or refusal by a page's policy. */
export function chromiumPages() {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  async function open(url, options = {}) {
    const context = await browser.newContext(options);
    const page = await context.newPage();
    const faults = [];
    page.on("console", (message) => /Content Security Policy/.test(message.text()) && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error)).on("dialog", (dialog) => faults.push(dialog.message()));
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url, { timeout: 0 });
    return page;
  }

  return {
    /** The HTML report of a run or an eval. */
    async report(place, subject, options = {}) {
      const donewhen = await place.library();
      place.write("../report.html", await donewhen.report(subject, { format: "html" }));
      return open(pathToFileURL(place.path("../report.html")).href, options);
    },
    open,
    /** A page of a service, by way of its sign-in. */
    async visit(url, token, options = {}) {
      const page = await open(url, options);
      await page.getByLabel("Token").fill(token);
      await page.getByRole("button", { name: "Sign in" }).click();
      await page.waitForURL(url);
      return page;
    },
  };
}

/** The text of each element that a person can see, on one line. */
export async function linesIn(page, selector) {
  const texts = await page.locator(selector).filter({ visible: true }).allInnerTexts();
  return texts.map((text) => text.replace(/\s+/g, " ").trim());
}
