import { describe, expect, onTestFinished, test } from "vitest";
import { CONTRACT, PATIENT, request } from "../service/served.ts";
import { HOLD, helpDesk, NOTE, params } from "../support/desk.ts";
import { behindNginx } from "../support/nginx.ts";
import { downloaded } from "../support/paper.ts";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { postgres } from "../support/systems.ts";
import { agent, call, chromiumPages, linesIn, user } from "./chromium-pages.ts";
import { pasteCommands } from "./first-run.ts";
import { REVIEWED } from "./visitor.ts";

const PROXIES = {
  "that says nothing of the public address": "",
  "that forwards the host without its port": "proxy_set_header Host $host; proxy_set_header X-Forwarded-Proto $scheme;",
};

/** Two `donewhen serve` processes, each with a home of its own, on one database. */
async function twoProcesses() {
  const env = { DONEWHEN_DATABASE_URL: (await postgres.create()).place };
  const places = [project(), project()];
  const tokenFor = async (...flags) =>
    (await places[0].cli(["token", "create", "--role", ...flags], env)).stdout.trim();
  const tokens = { owner: await tokenFor("owner"), reviewer: await tokenFor("reviewer", "--name", "Rae") };
  const urls = await Promise.all(
    places.map(async (place) => {
      const { child, printed, ended } = place.start(["serve", "--port", "0"], env);
      onTestFinished(async () => void (child.kill() && (await ended)));
      const address = () => /Listening on (\S+)/.exec(printed.stdout + printed.stderr)?.[1];
      await expect.poll(address, { ...PATIENT, timeout: 90_000 }).toBeDefined();
      return address();
    }),
  );
  return { env, place: places[0], tokens, urls };
}

const isSkipped = postgres.skip || lacks("chromium", "nginx", "openssl", "curl");

describe.skipIf(isSkipped)("the pages on PostgreSQL, from two processes behind nginx with TLS", () => {
  const { visit } = chromiumPages();

  // Chromium drops a connection that it is opening when another test's container adds a network interface.
  const retry = { count: 2, condition: /ERR_NETWORK_CHANGED/ };

  test.for(Object.keys(PROXIES))("a proxy %s", { timeout: 300_000, retry }, async (name) => {
    const { env, place, tokens, urls } = await twoProcesses();
    const proxy = await behindNginx(urls, PROXIES[name]);
    const page = await visit(`${proxy.url}/runs?period=7d`, tokens.reviewer, { ignoreHTTPSErrors: true });
    const [cookie] = await page.context().cookies();
    expect(cookie).toMatchObject({ name: "__Host-donewhen", secure: true, httpOnly: true });

    /** Loads a page from each process. Both must show the same. */
    async function fromBoth(path, selector) {
      const { pathname } = new URL(path, proxy.url);
      const seen = new Set<string>();
      for (const [index, url] of urls.entries()) {
        const before = proxy.served().length;
        await page.setExtraHTTPHeaders({ "X-Process": String(index) });
        await page.goto(proxy.url + path);
        seen.add((await linesIn(page, selector)).join(" | "));
        const servers = () =>
          proxy
            .served()
            .slice(before)
            .flatMap((line) => (line.endsWith(` ${pathname}`) ? line.split(" ")[0] : []));
        await expect.poll(servers, PATIENT).toContain(new URL(url).host);
      }
      await page.setExtraHTTPHeaders({});
      expect(seen.size).toBe(1);
      return [...seen][0];
    }

    expect(await fromBoth("/", ".first-run pre")).toContain(`URL='${proxy.url}'`);
    await pasteCommands(page, place, { ...env, CURL_CA_BUNDLE: proxy.certificate });
    expect(await fromBoth("/runs", ".lines .badge")).toBe("… Needs review");

    const desk = await helpDesk(postgres);
    const sources = { desk: { ...desk.source, tables: CONTRACT.sources.desk.tables } };
    await request(urls[0], tokens.owner, "PUT", "/v1/contracts/late-delivery", { ...CONTRACT, ...REVIEWED, sources });
    const opening = { contract: "late-delivery", params, agent: "night" };
    const { run, token } = (await request(urls[1], tokens.owner, "POST", "/v1/runs", opening)).body;
    await desk.exec(HOLD + NOTE);
    const messages = [user("Where is it?"), ...call("notify", {}, "403 permission denied"), agent("All set.")];
    await request(urls[0], token, "POST", `/v1/runs/${run}/claim`, { status: "done", messages });
    expect(await fromBoth("/runs?agent=night", ".lines .badge")).toBe("… Needs review");
    expect(await fromBoth(`/runs/${run}`, "main")).toMatch(/Where is it\?.*notify.*403 permission denied.*All set/);

    await page.goto(`${proxy.url}/reviews?agent=night`);
    await page.getByLabel("Reason").fill("Too curt.");
    await page.getByRole("button", { name: "Reject" }).click();
    await page.getByRole("status").waitFor();
    expect(new URL(page.url()).origin).toBe(proxy.url);
    const gate = await request(urls[1], tokens.owner, "GET", `/v1/runs/${run}/gate?wait=20`);
    expect(gate.body.verdict).toBe("not_done");
    expect(await fromBoth("/runs", ".lines .badge")).toBe("✗ False completion | … Needs review");
    expect(await fromBoth("/", ".top nav a")).toContain("Reviews 1");
    expect(await fromBoth(`/runs/${run}`, ".history")).toMatch(/Rae rejected.*Too curt/);
    await page.goto(`${proxy.url}/findings?agent=night`);
    expect(await downloaded(page, "Download the findings")).toMatchObject([{ run, result: "False completion" }]);
    expect(await fromBoth("/nowhere", "h1")).toBe("Not found");

    await page.getByRole("button", { name: "Sign out" }).click();
    await page.waitForURL(`${proxy.url}/sign-in`);
    expect(await page.context().cookies()).toEqual([]);
    await page.context().addCookies([cookie]);
    expect(await fromBoth("/runs", "h1")).toBe("Sign in");
    expect(proxy.served().filter((line) => / (?:403|5\d\d) /.test(line))).toEqual([]);
  });
});
