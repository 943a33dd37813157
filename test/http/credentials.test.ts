import { expect, test } from "vitest";
import { compileContract } from "../../src/core/contract/compile/contract.ts";
import { compileSource } from "../../src/core/contract/compile/sources.ts";
import { parseJson } from "../../src/core/values/json.ts";
import { readHistory } from "../../src/run/history.ts";
import { variablesOf } from "../../src/sources/environment.ts";
import { Home } from "../../src/store/home.ts";
import { refusal } from "../sources/reading.ts";
import { Reply, serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";
import { idsFrom, sealApi, things } from "./reading.ts";

const SECRET = "zq9/Xw+v7-k3y";
const ENCODED = encodeURIComponent(SECRET);
const BASIC = btoa(`ann:${SECRET}`);
const CREATED = { done: [{ record: "api.things", change: "created" }] };

const WAYS = {
  "a header from a variable": () => ({ headers: { Authorization: "Bearer ${env.THE_PASS_WORD}" } }),
  "a header of any name": () => ({ headers: { "X-Who": SECRET } }),
  "a cookie": () => ({ headers: { Cookie: `a=1; sid=${SECRET}` } }),
  "a basic header": () => ({ headers: { Authorization: `Basic ${BASIC}` } }),
  "auth.bearer": () => ({ auth: { bearer: SECRET } }),
  "auth.basic": () => ({ auth: { basic: { user: "ann", password: SECRET } } }),
  "a key as the user": () => ({ auth: { basic: { user: SECRET } } }),
  "the URL's user part": (url) => ({ http: url.replace("//", `//ann:${ENCODED}@`) }),
  "the URL's query": (url) => ({ http: `${url}?api_key=${ENCODED}` }),
  "a table's query": () => ({ tables: { things: { get: `/things?access_token=${ENCODED}` } } }),
  "a search's body": () => ({ tables: { things: { search: "/things", body: { secret: SECRET } } } }),
  "a list in a search's body": () => ({
    tables: { things: { search: "/things", body: { params: ["all", { api_key: SECRET }] } } },
  }),
};

test.for(Object.keys(WAYS))("a credential in %s is sent, and never kept or shown though echoed", async (way) => {
  const echo = ({ headers, url, body }) => {
    const login = headers.authorization?.startsWith("Basic") ? atob(headers.authorization.slice(6)) : "";
    return { headers, url: url.search, body, login, bare: SECRET };
  };
  const api = await serveApi((request) => [{ id: 1, bare: SECRET, login: echo(request).login }]);
  await withEnv({ THE_PASS_WORD: SECRET }, async () => {
    const run = await sealApi(api, { tables: { things: { get: "/things" } }, ...WAYS[way](api.url) }, CREATED);
    api.handle = (request) => [{ id: 2, ...echo(request) }];
    const stray = await run.check();
    expect(JSON.stringify({ ...echo(api.requests.at(-1)), bare: "" })).toContain("v7-k3y");
    api.handle = (request) => new Reply(401, JSON.stringify({ bare: SECRET, ...echo(request) }).replaceAll("/", "\\/"));
    const refused = await run.check();
    expect([stray.verdict, refused.verdict]).toEqual(["not_done", "unknown"]);
    expect(JSON.stringify([stray, refused]) + run.stored()).not.toMatch(new RegExp(`v7-k3y|${BASIC.slice(8, 20)}`));

    const home = await Home.open(run.home);
    const { seal } = await readHistory(home.ledger, run.id).finally(() => home.close());
    expect(compileContract(parseJson(seal.body.contract.document)).sources[0].kind).toBe("http");
  });
});

test.for([
  { auth: `Bearer ${SECRET}` },
  { headers: `X: ${SECRET}` },
  { auth: { basic: `ann:${SECRET}` } },
  { headers: { X: `${SECRET}\nY: 1` } },
])("a credential in the wrong shape is not quoted back", async (settings) => {
  const sealing = sealApi(await serveApi(() => []), { tables: { things: { get: "/" } }, ...settings }, CREATED);
  const { message } = await sealing.catch((error) => error);
  expect(message).toMatch(/expected keys|line break/);
  expect(message).not.toContain("v7-k3y");
});

test("a key written out for the sandbox is not stored either", async () => {
  const sandbox = { agent: { env: { MODEL_API_KEY: SECRET, DB: `postgres://ann:${ENCODED}@db/x`, MODE: "quick" } } };
  const run = await sealApi(await serveApi(() => []), { tables: { things: { get: "/" } } }, { ...CREATED, sandbox });
  expect(run.stored()).toContain("quick");
  expect(run.stored()).not.toContain("v7-k3y");
  expect((await run.check()).verdict).toBe("not_done");
});

test.for([`https://chat.example/hooks/${ENCODED}`, [`https://a.example/?k=${ENCODED}`, "https://b.example/"]])(
  "the path of a webhook is not stored by a seal outside the service",
  async (notify) => {
    const run = await sealApi(await serveApi(() => []), { tables: { things: { get: "/" } } }, { ...CREATED, notify });
    expect(run.stored()).toContain(".example/(encrypted)");
    expect(run.stored()).not.toContain("v7-k3y");
    expect((await run.check()).verdict).toBe("not_done");
  },
);

test("a parent's id stays in its children, though it is sent under a credential's name", async () => {
  const messages = [];
  const api = await serveApi(({ path }) => (path === "/chats" ? [{ id: "chat-0042" }] : messages));
  const tables = { chats: { get: "/chats" }, messages: { each: "chats", get: "/messages?session_id=${parent.id}" } };
  const done = [
    { record: "api.chats", as: "chat" },
    { record: "api.messages", change: "created", expect: { session_id: "${chat.id}" } },
  ];
  const run = await sealApi(api, { tables }, { done });
  messages.push({ id: 1, session_id: "chat-0042" });
  expect((await run.check()).verdict).toBe("done");
});

test("a receipt holds no credential, and gives its verdict again without them", async () => {
  const api = await serveApi(() => []);
  const source = { auth: { bearer: SECRET }, tables: { things: { get: `/things?api_key=${ENCODED}` } } };
  const { id, check, cli, write } = await sealApi(api, source, { done: "nothing" });
  expect((await check()).verdict).toBe("unknown");
  const { stdout: receipt } = await cli(["receipt", "export", id]);
  const payload = atob(JSON.parse(receipt).payload);
  expect(payload).toContain("/things?api_key=(encrypted)");
  expect(payload).not.toContain("v7-k3y");
  write("r.json", receipt);
  write("key.pem", (await cli(["key"])).stdout);
  expect((await cli(["receipt", "verify", "r.json", "--key", "key.pem"])).code).toBe(4);
}, 60_000);

test("a URL from a variable is not stored with the rows that link to it", async () => {
  const api = await serveApi(() => [{ id: 1, self: `${api.url}/things/1` }]);
  const source = { http: "${env.THINGS_URL}", tables: { things: { get: "/things" } } };
  const { stored } = await withEnv({ THINGS_URL: api.url }, () => sealApi(api, source, CREATED));
  expect(stored()).toContain("${env.THINGS_URL}/things/1");
  expect(stored()).not.toContain(api.url);
});

test("a header's value that checks compare stays in the rows", async () => {
  const api = await serveApi(() => []);
  const done = [{ record: "api.things", change: "created", expect: { tenant: "north-west" } }];
  const run = await sealApi(api, { headers: { "X-Tenant": "north-west" }, tables: { things: { get: "/" } } }, { done });
  api.handle = () => [{ id: 1, tenant: "north-west" }];
  expect((await run.check()).verdict).toBe("done");
});

test("nothing is sent to another origin, by a redirect, a next URL, a Link or the contract", async () => {
  const other = await serveApi(() => things(1));
  const replies = [
    new Reply(302, "", { location: other.url }),
    { data: things(1), next: other.url.replace("http:", "") },
    new Reply(200, { data: things(1) }, { link: `<${other.url}>; rel="next"` }),
  ];
  for (const reply of replies) {
    const table = { rows: "data", next: reply.next && { url: "next" } };
    expect(await refusal(idsFrom(await serveApi(() => reply), table, { auth: { bearer: SECRET } }))).toContain(
      "origin",
    );
  }
  expect(await refusal(idsFrom(await serveApi(() => []), { get: other.url }))).toContain("another origin");
  expect(other.requests).toEqual([]);
});

test("a redirect within the origin keeps the credentials, and a search is never posted elsewhere", async () => {
  const api = await serveApi(({ path }) =>
    path === "/moved" ? things(1) : new Reply(307, "", { location: "/moved" }),
  );
  expect(await idsFrom(api, {}, { auth: { bearer: SECRET } })).toBe("1");
  expect(api.requests[1].headers.authorization).toBe(`Bearer ${SECRET}`);
  expect(await refusal(idsFrom(api, { search: "/things" }))).toContain("redirected");
});

test("every variable of an API is listed, so that it can be kept from the agent", () => {
  const oauth2 = { token_url: "${env.C}", client_id: "${env.D}", client_secret: "${env.E}", refresh_token: "${env.F}" };
  const tables = { t: { search: "/?k=${env.H}", body: { a: ["${env.I}"] }, by_key: "/${row.id}?${env.J}" } };
  const written = { http: "${env.A}", headers: { X: "${env.B}" }, auth: { oauth2 }, probe: "/${env.G}", tables };
  expect(variablesOf(compileSource("api", written, { params: [] })).join("")).toBe("ABCDEFGHIJ");
});

/** Each refresh token is good once. */
async function oauthServers() {
  const state = { issued: 0, refresh: "refresh-0" };
  const issuer = await serveApi(({ body, headers }) => {
    const form = Object.fromEntries(new URLSearchParams(body));
    const isClient = form.client_secret === SECRET || headers.authorization === `Basic ${btoa(`app:${ENCODED}`)}`;
    if (!isClient || (form.grant_type === "refresh_token" && form.refresh_token !== state.refresh)) {
      return new Reply(400, { error: "invalid_grant", sent: body });
    }
    state.refresh = `refresh-${++state.issued}`;
    return { access_token: `access-${state.issued}`, refresh_token: state.refresh, expires_in: 3600 };
  });
  const api = await serveApi(({ headers }) =>
    headers.authorization === `Bearer access-${state.issued}` ? [{ id: headers.authorization }] : new Reply(401),
  );
  return { state, issuer, api, oauth2: { token_url: `${issuer.url}/token`, client_id: "app", client_secret: SECRET } };
}

test.for(["body", "basic"])("client credentials in the %s go to the token URL alone", async (client_auth) => {
  const { api, issuer, oauth2 } = await oauthServers();
  const settings = { headers: { "X-Key": "only-for-the-api" }, auth: { oauth2: { ...oauth2, client_auth } } };
  expect(await idsFrom(api, {}, settings)).toBe("Bearer ***");
  expect(JSON.stringify(api.requests)).not.toContain("v7-k3y");
  expect(JSON.stringify(issuer.requests)).not.toContain("only-for-the-api");
});

test("runs share one token, and renew a revoked one with the latest refresh token", async () => {
  const { api, issuer, oauth2, state } = await oauthServers();
  const { home, stored, library } = project();
  await library();
  const read = () => idsFrom(api, {}, { auth: { oauth2: { ...oauth2, refresh_token: "refresh-0" } } }, { home });
  await Promise.all([read(), read(), read()]);
  state.issued++;
  await Promise.all([read(), read(), read()]);
  expect(issuer.requests).toHaveLength(2);
  expect(stored()).not.toMatch(/access-\d|refresh-\d/);

  Object.assign(state, { issued: 9, refresh: "revoked" });
  const message = await refusal(read());
  expect(message).toContain("the OAuth token request: the server answered 400");
  expect(message).not.toMatch(/v7-k3y|refresh-\d/);
});
