import { expect, onTestFinished, test, vi } from "vitest";
import { startService } from "../../src/front/service/start.ts";
import { revokeToken } from "../../src/front/service/tokens.ts";
import { verifyLedger } from "../../src/run/verify-ledger.ts";
import { Home } from "../../src/store/home.ts";
import { PATIENT, served } from "../service/served.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { postgres, sqlite, temporaryFolder } from "../support/systems.ts";
import { REVIEWED, signedIn, visitor } from "./visitor.ts";

async function inReview(changes = {}) {
  const service = await served();
  const run = await service.seal({ ...REVIEWED, ...changes });
  await service.exec(HOLD + NOTE);
  await run.claim();
  const page = `/runs/${run.id}`;
  return { ...service, run, page, rae: await signedIn(service.url(), service.tokens.reviewer) };
}

test("every page needs a session, every role may read, and only a reviewer or an owner may answer", async () => {
  const { url, tokens, run, page, rae } = await inReview();
  const pages = ["/", "/runs", "/reviews", page, `${page}/receipt`];
  for (const path of pages) {
    const bearer = await visitor(url()).send(path, undefined, { authorization: `Bearer ${tokens.owner}` });
    expect([bearer.status, bearer.to]).toEqual([303, expect.stringMatching("^/sign-in")]);
    expect((await visitor(url(), "donewhen=made-up").send(path)).status).toBe(303);
  }
  for (const token of Object.values(tokens)) {
    const person = await signedIn(url(), token);
    for (const path of pages) {
      const { status, headers } = await person.send(path);
      expect([status, headers.get("cache-control")]).toEqual([200, "no-store"]);
      expect(headers.get("content-security-policy")).toMatch(/^default-src 'none';.*frame-ancestors 'none'/);
    }
    expect((await person.send(run.path)).status).toBe(401);
  }
  expect(await visitor(url()).send("/sign-in", { token: run.token })).toMatchObject({ status: 403, set: undefined });
  expect(await visitor(url()).send("/sign-in", { token: "wrong" })).toMatchObject({ status: 401, set: undefined });

  const form = await rae.answer(page, "accept");
  const reader = await signedIn(url(), tokens.reader);
  const owner = await signedIn(url(), tokens.owner);
  expect((await reader.send(page)).text).not.toContain("Accept");
  expect((await visitor(url()).send(page, form)).status).toBe(401);
  expect((await reader.send(page, { ...form, ...(await reader.fields("/")) })).status).toBe(403);
  expect((await run.result()).verdict).toBe("needs_review");
  await owner.send(page, { ...form, ...(await owner.fields("/")) });
  expect((await run.gate()).status).toBe(200);
});

test("a form from another site or another session does nothing", async () => {
  const { url, tokens, run, page, rae } = await inReview();
  const form = await rae.answer(page, "accept");
  const { proof } = await (await signedIn(url(), tokens.reviewer)).fields("/");
  for (const headers of [{ origin: "https://example.com" }, { origin: "null" }, { "sec-fetch-site": "same-site" }]) {
    expect((await rae.send(page, form, headers)).status).toBe(403);
    expect((await visitor(url()).send("/sign-in", { token: tokens.owner }, headers)).status).toBe(403);
  }
  for (const wrong of [proof, ""]) {
    expect((await rae.send(page, { ...form, proof: wrong })).status).toBe(403);
    expect((await rae.send("/sign-out", { proof: wrong })).status).toBe(403);
  }
  expect((await run.history()).answers).toEqual([]);
  expect((await rae.send(page, form, { origin: url() })).to).toBe(`${page}?answered=${run.id}`);
});

test("an answer needs a reason to reject, overrules no other, and covers no claim that was not seen", async () => {
  const { run, page, rae } = await inReview({ attempts: 2 });
  const accept = await rae.answer(page, "accept");
  const reject = await rae.answer(page, "reject", "Curt.");
  expect((await rae.send(page, await rae.answer(page, "reject", " "))).status).toBe(400);
  expect((await rae.send(page, { ...accept, answer: accept.answer.replace(":3:", ":1:") })).status).toBe(422);
  expect((await rae.send(page, reject)).status).toBe(303);
  expect((await rae.send(page, accept)).text).toContain("Rae has rejected this already");
  await run.gate(0);
  expect((await run.claim({ message: "Kinder now." })).body.verdict).toBe("needs_review");
  expect((await rae.send(page, accept)).status).toBe(409);
  expect((await run.history()).answers).toMatchObject([{ by: "Rae", accepted: false, reason: "Curt." }]);
});

test("an acceptance covers no change that was not on the page", async () => {
  const { run, page, rae, exec, owner } = await inReview();
  const reword = () => exec("UPDATE comments SET body = body || '!' WHERE id = 10");
  const accept = async (seen?) => rae.send(page, seen ?? (await rae.answer(page, "accept")));
  const seen = await rae.answer(page, "accept");
  await reword();
  await owner("POST", `${run.path}/check`);
  expect((await accept(seen)).text).toContain("has changed since you saw it");
  await reword();
  expect((await accept()).status).toBe(303);
  await expect.poll(async () => (await rae.send(page)).text, PATIENT).toContain("changed since the reviewer saw it");
  expect((await run.gate(0)).status).toBe(409);
  await accept();
  expect((await run.gate()).status).toBe(200);
});

test("the cookie hides the token, is kept to HTTPS where there is HTTPS, and expires", async () => {
  const { url, tokens } = await served();
  const plain = visitor(url());
  const secure = visitor(url());
  const { set } = await plain.send("/sign-in", { token: ` ${tokens.reader}\n` });
  expect(set).toMatch(/^donewhen=[^;]+; Max-Age=43200; Path=\/; HttpOnly; SameSite=Lax$/);
  expect(atob(decodeURIComponent(plain.cookie().slice("donewhen=".length)))).not.toContain(tokens.reader);
  const proxied = await secure.send("/sign-in", { token: tokens.reader }, { "x-forwarded-proto": "https" });
  expect(proxied.set).toMatch(/^__Host-donewhen=.*; Secure/);
  expect((await secure.send("/")).status).toBe(200);
  expect((await secure.send("/sign-out", await secure.fields("/"))).set).toMatch(/^__Host-donewhen=; Max-Age=0/);

  vi.useFakeTimers({ toFake: ["Date"], now: Date.now() + 12 * 3_600_000 });
  onTestFinished(() => void vi.useRealTimers());
  expect((await plain.send("/")).status).toBe(303);
});

test("signing in leads to the page that was asked for, and never to another site", async () => {
  const { url, tokens } = await served();
  const after = async (next) => (await visitor(url()).send("/sign-in", { token: tokens.reader, next })).to;
  expect(await after("/runs?result=done")).toBe("/runs?result=done");
  for (const next of ["//example.com", "/\\example.com", "https://example.com", "/runs\n"])
    expect(await after(next)).toBe("/");
});

test.for([sqlite, postgres])(
  "on $name, a session works in a second service, until sign-out or revocation",
  async (system, { skip }) => {
    if (system.skip) skip();
    const { url, tokens, home } = await served({ system });
    const other = await Home.open(
      system === sqlite ? home.path : temporaryFolder(),
      undefined,
      home.databaseUrl ?? null,
    );
    const second = await startService(other, { port: 0, duties: "api", logLevel: "silent" });
    onTestFinished(() => second.stop().then(() => other.close()));
    const one = await signedIn(url(), tokens.reader);
    const two = await signedIn(url(), tokens.reader);
    const copies = [one, two].map((person) => visitor(second.url, person.cookie()));
    const statuses = () => Promise.all(copies.map(async (copy) => (await copy.send("/runs")).status));
    expect(await statuses()).toEqual([200, 200]);
    await one.send("/sign-out", await one.fields("/"));
    expect(await statuses()).toEqual([303, 200]);
    await revokeToken(home.ledger, tokens.reader);
    expect(await statuses()).toEqual([303, 303]);
    expect(await verifyLedger(home.ledger, home.keys.publicKeys())).toMatchObject({ intact: true });
  },
);
