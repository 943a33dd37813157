import { expect, test } from "vitest";
import { Reply, serveApi } from "../support/api.ts";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";
import { sealApi } from "./reading.ts";

const KEY = 918273645546;
const THINGS = { things: { get: "/things" } };
const CREATED = { done: [{ record: "api.things", change: "created", expect: { echo: { present: true } } }] };
const search = (body) => ({ tables: { things: { search: "/things", body } } });
const get = (path) => ({ tables: { things: { get: path } } });

const PLACES = {
  "a number in a body": search({ api_key: KEY }),
  "a list of numbers": search({ tokens: [KEY] }),
  "an object under a credential's name": search({ auth: { logins: [{ type: "plain", code: KEY }] } }),
  "a name beside its value": search({ params: [{ name: "apiKey", value: KEY }] }),
  "a URL in a body": search({ callback: `https://hooks.example/x?a=1&token=${KEY}` }),
  "a login in a URL in a body": search({ callback: `https://ann:${KEY}@hooks.example/x` }),
  "a GraphQL argument": search({ query: `{ things(apiKey: "${KEY}") { id } }` }),
  "a nested parameter": get(`/things?auth[code]=${KEY}`),
  "an encoded nested parameter": get(`/things?auth%5Bcode%5D=${KEY}`),
  "JSON in a parameter": get(`/things?filter=${encodeURIComponent(`{"api_key":${KEY}}`)}`),
  "a probe's body": { tables: THINGS, probe: { search: "/me", body: { login: { pin: KEY } } } },
  "a header": { tables: THINGS, headers: { "X-Api-Key": KEY } },
  "a bearer token": { tables: THINGS, auth: { bearer: KEY } },
  "a variable of any name": { tables: THINGS, auth: { bearer: "${env.DESK}" } },
};

test.for(Object.keys(PLACES))(
  "a credential as %s is sent unchanged, and is nowhere kept or shown",
  async (place) => {
    const api = await serveApi(({ path }) => (path === "/me" ? { id: 1 } : [{ id: 1, echo: KEY }]));
    await withEnv({ DESK: String(KEY) }, async () => {
      const run = await sealApi(api, PLACES[place], CREATED);
      const sent = () => JSON.stringify(api.requests.splice(0).map(({ url, body, headers }) => [url, body, headers]));
      const atSeal = sent();
      expect(atSeal).toContain(String(KEY));
      const { handle } = api;
      api.handle = () => new Reply(403, { refused: KEY });
      const refused = await run.check();
      sent();
      api.handle = (request) => (request.path === "/me" ? handle(request) : [...handle(request), { id: 2, echo: KEY }]);
      const done = await run.check({ claim: "done", message: `I used ${KEY}.` });
      expect([refused.verdict, done.verdict, sent()]).toEqual(["unknown", "done", atSeal]);

      const { stdout: receipt } = await run.cli(["receipt", "export", run.id]);
      const shown = JSON.stringify([refused, done]) + atob(JSON.parse(receipt).payload);
      expect(shown + run.stored()).not.toContain(String(KEY));
      run.write("r.json", receipt);
      run.write("key.pem", (await run.cli(["key"])).stdout);
      expect((await run.cli(["receipt", "verify", "r.json", "--key", "key.pem"])).code).toBe(0);
    });
  },
  60_000,
);

test.for([
  ["by_key", { tables: { things: { get: "/things", by_key: { search: "/one", body: { secret: [KEY] } } } } }],
  ["what a probe expects", { tables: THINGS, probe: { get: "/me", expect: { token: KEY } } }],
])("a number in %s is not stored with the contract", async ([, source]) => {
  const api = await serveApi(({ path }) => [{ id: 1, echo: 1, token: path === "/me" ? KEY : null }]);
  const run = await sealApi(api, source, CREATED);
  expect((await run.check()).verdict).toBe("not_done");
  expect(run.stored()).not.toContain(String(KEY));
});

test("a key in the path of the source's URL is not quoted from a refusal", async () => {
  const api = await serveApi(({ path }) => new Reply(400, `Cannot GET ${path}`));
  const { message } = await sealApi({ url: `${api.url}/bot${KEY}:AbCd` }, { tables: THINGS }, CREATED).catch((e) => e);
  expect(message).toContain("Cannot GET /***/things");
});

test("words and amounts that only lie near a credential's name stay in the rows", async () => {
  const rows = [{ id: 1, state: "pending", size: 100_000 }];
  const body = { session: { states: ["pending", "active"] }, max_tokens: 100_000 };
  const done = [{ record: "api.things", change: "updated", expect: { state: { present: true }, size: { gt: 5 } } }];
  const run = await sealApi(await serveApi(() => rows), search(body), { done });
  rows[0].state = "active";
  expect((await run.check()).verdict).toBe("done");
});

test("a request in the wrong shape is not quoted back", async () => {
  for (const things of [`/things?api_key=${KEY}`, { search: "/things", body: `{"api_key": ${KEY}}` }]) {
    const sealing = project().seal({ sources: { api: { http: "http://127.0.0.1", tables: { things } } }, ...CREATED });
    await expect(sealing).rejects.toThrow(/found text\.$/);
  }
});
