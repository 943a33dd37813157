import type { Browser } from "playwright-core";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { served } from "../service/served.ts";
import { launchChromium } from "../support/chromium.js";
import { HOLD, NOTE } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { REVIEWED } from "./visitor.ts";

const MARKUP = `"><img src=x onerror=alert(1)></title></option></textarea><script>alert(1)</script>`;

describe.skipIf(lacks("chromium"))("the pages in Chromium", () => {
  let browser: Browser;
  beforeAll(async () => {
    browser = await launchChromium();
  });
  afterAll(() => browser.close());

  /** Signs in on the way to `url`. Fails the test on any error, or refusal by the policy. */
  async function visit(url, token, options = {}) {
    const page = await browser.newPage(options);
    const faults = [];
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    await page.getByLabel("Token").fill(token);
    await page.getByRole("button", { name: "Sign in" }).click();
    await page.waitForURL(url);
    return page;
  }

  test("a reviewer signs in, reads the whole note and accepts the run, and a waiting gate opens", async () => {
    const { seal, exec, url, tokens, place } = await served();
    const run = await seal(REVIEWED, { agent: "support-v2" });
    await exec(HOLD + NOTE.replace("carrier", `carrier. ${"We are sorry. ".repeat(30)}Yours, the desk`));
    await run.claim({ message: "It is on hold." });
    const page = await visit(`${url()}/reviews`, tokens.reviewer);
    expect(await page.locator(".waiting").innerText()).toMatch(
      /It is on hold\..*Yours, the desk.*"hold".*fit to send/s,
    );

    expect((await run.gate(0)).status).toBe(409);
    const gate = run.gate(60);
    await page.getByRole("button", { name: "Accept" }).click();
    expect((await gate).body).toMatchObject({ verdict: "done", final: true });
    await page.getByRole("status").getByRole("link").click();
    expect(await page.locator(".history").innerText()).toContain("Rae accepted");

    const [download] = await Promise.all([page.waitForEvent("download"), page.getByText("Download receipt").click()]);
    await download.saveAs(place.path(download.suggestedFilename()));
    place.write("key.pem", (await place.cli(["key"])).stdout);
    expect((await place.cli(["receipt", "verify", `${run.id}.receipt.json`, "--key", "key.pem"])).code).toBe(0);

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL(`${url()}/sign-in`);
    expect(await page.context().cookies()).toEqual([]);
  }, 120_000);

  test("markup from an agent, a record or a reviewer stays text, and each page fits a phone", async () => {
    const { seal, exec, url, tokens } = await served();
    const run = await seal(REVIEWED, { agent: `${MARKUP}\t${"w".repeat(90)}` });
    await exec(HOLD + NOTE.replace("carrier", MARKUP.repeat(4)));
    await run.claim({ message: MARKUP });
    const page = await visit(`${url()}/reviews`, tokens.reviewer, { viewport: { width: 360, height: 700 } });
    async function expectInert() {
      expect(await page.locator("main").innerText()).toContain(MARKUP);
      expect(await page.locator("img, body script").count()).toBe(0);
      expect(await page.evaluate("document.documentElement.scrollWidth")).toBe(360);
    }
    await expectInert();
    await page.getByLabel("Reason").fill(MARKUP);
    await page.getByRole("button", { name: "Reject" }).click();
    await page.getByRole("status").waitFor();
    expect((await run.gate()).body.verdict).toBe("not_done");
    for (const path of [`/runs/${run.id}`, "/"]) {
      await page.goto(url() + path);
      await expectInert();
    }
    await page.getByLabel("Agent").selectOption({ index: 1 });
    await page.getByRole("button", { name: "Show" }).click();
    await page.waitForURL(/agent=/);
    await page.locator(".trend a").click();
    await page.waitForURL(/since=/);
    expect(await page.locator(".lines li").count()).toBe(1);
    await expectInert();
  }, 120_000);
});
