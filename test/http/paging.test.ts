import { expect, test } from "vitest";
import { refusal } from "../sources/reading.ts";
import { Reply, serveApi } from "../support/api.ts";
import { idsFrom, things } from "./reading.ts";

const ALL = things(7);
const from = (start = 0) => ALL.slice(Number(start), Number(start) + 3);
const after = (start = 0) => (Number(start) + 3 < ALL.length ? Number(start) + 3 : null);

const WAYS = {
  "a whole URL": [
    { url: "links.next" },
    ({ query: { at }, url }) => ({
      data: from(at),
      links: { next: after(at) && `${url.origin}/things?at=${after(at)}` },
    }),
  ],
  "a relative URL": [
    { url: "next" },
    ({ query: { at } }) => ({ data: from(at), next: after(at) && `?at=${after(at)}` }),
  ],
  "a URL that the last page has too": [
    { url: "next", more: "more" },
    ({ query: { at } }) => ({ data: from(at), next: `?at=${after(at)}`, more: after(at) !== null }),
  ],
  "a Link header, without being told": [
    undefined,
    ({ query: { at } }) => {
      const next = after(at) ? `,</things?f=a,b;c&at=${after(at)}>; title="x, <y>"; rel="alternate next"` : "";
      return new Reply(200, { data: from(at) }, { link: `</things>;rel=first${next}` });
    },
  ],
  "a cursor that needs encoding": [
    { cursor: "meta.cursor", param: "page[after]" },
    ({ query }) => {
      const at = query["page[after]"]?.replace("+&=", "");
      return { data: from(at), meta: { cursor: after(at) ? `+&=${after(at)}` : "" } };
    },
  ],
  "a cursor in a header": [
    { cursor: "header:X-Next", param: "at" },
    ({ query: { at } }) => new Reply(200, { data: from(at) }, after(at) ? { "x-next": after(at) } : {}),
  ],
  "the last id": [{ last: "id", param: "since" }, ({ query }) => ({ data: from(query.since) })],
  "an offset": [{ offset: "skip" }, ({ query }) => ({ data: from(query.skip) })],
  "an offset and a total": [{ offset: "skip", total: "n" }, ({ query }) => ({ data: from(query.skip), n: 7 })],
  "a page number": [{ page: "page" }, ({ query: { page = 1 } }) => ({ data: from((page - 1) * 3) })],
};

test.for(Object.keys(WAYS))("every row is read when pages follow by %s", async (way) => {
  const [next, handle] = WAYS[way];
  expect(await idsFrom(await serveApi(handle), { rows: "data", next })).toBe("1,2,3,4,5,6,7");
});

test("a search is posted with its typed parameters, and pages in its body", async () => {
  const api = await serveApi(({ body }) => {
    const { at } = JSON.parse(body).page;
    return { data: from(at), cursor: after(at) };
  });
  const body = { open: "${open}", page: { size: 3 } };
  const table = { search: "/search", body, rows: "data", next: { cursor: "cursor", param: "page.at" } };
  expect(await idsFrom(api, table, {}, { params: { open: true } })).toBe("1,2,3,4,5,6,7");
  expect(api.requests[1]).toMatchObject({ method: "POST", body: '{"open":true,"page":{"size":3,"at":3}}' });
});

test.for([
  [{ has_more: true }, "has_more is true"],
  [{ next_page: "/things?page=2" }, "next_page"],
  [{ paging: { next: { after: "3" } } }, "has next"],
  [{ done: false }, "done is false"],
  [{ last: false, number: 0 }, "last is false"],
  [{ meta: { current_page: 1, last_page: 3 } }, "last_page is 3"],
  [{ page: { totalElements: 7 } }, "totalElements is 7"],
  [{ offset: "itr3/rec4" }, "has offset"],
  [{ total: 7, startAt: 0 }, "total is 7, and 3 came"],
])("a first page is not taken for the whole when next is forgotten or misspelt: %j", async ([rest, sign]) => {
  const api = await serveApi(() => ({ data: from(0), ...rest }));
  expect(await refusal(idsFrom(api, { rows: "data" }))).toContain(sign);
  expect(await refusal(idsFrom(api, { rows: "data", next: { url: "nxet" } }))).toContain(sign);
  expect(await idsFrom(api, { rows: "data", next: "none" })).toBe("1,2,3");
});

test.for([
  ["x-next-page", "2"],
  ["x-wp-total", "7"],
  ["x-total-pages", "3"],
  ["x-total-count", "7"],
  ["content-range", "0-2/7"],
])("nor when only the header %s shows more", async ([name, value]) => {
  const api = await serveApi(() => new Reply(200, from(0), { [name]: value }));
  expect(await refusal(idsFrom(api, {}))).toContain(name);
});

test("signs of more are looked for beside nested rows, but not in a record that holds them", async () => {
  const api = await serveApi(() => ({
    data: { things: { nodes: from(0), pageInfo: { hasNextPage: true } } },
    task: { id: 1, done: false, steps: from(0) },
  }));
  expect(await refusal(idsFrom(api, { rows: "data.things.nodes" }))).toContain("hasNextPage is true");
  expect(await idsFrom(api, { rows: "task.steps" })).toBe("1,2,3");
});

test("an only page that says so is whole", async () => {
  const headers = { "x-next-page": "", "x-total": "3", "x-total-pages": "1" };
  const api = await serveApi(() => new Reply(200, { data: from(0), offset: "0", last_page: 1 }, headers));
  expect(await idsFrom(api, { rows: "data" })).toBe("1,2,3");
});

test("pages that count from 0 lose no row unnoticed", async () => {
  const api = await serveApi(({ query: { page = 0 } }) => from(page * 3));
  expect(await refusal(idsFrom(api, { next: { page: "page" } }))).toContain("add start: 0");
  expect(await idsFrom(api, { next: { page: "page", start: 0 } })).toBe("1,2,3,4,5,6,7");
});

test("an invoice's total is no count of its lines", async () => {
  expect(await idsFrom(await serveApi(() => ({ lines: from(0), total: 4200 })), { rows: "lines" })).toBe("1,2,3");
});

test.for([
  ["lead in a circle", { url: "next" }, () => ({ data: [], next: "/things" })],
  ["ignores the paging", { offset: "skip" }, () => ({ data: from(0) })],
  ["max_pages (5)", { page: "p" }, ({ query: { p = 1 } }) => ({ data: [{ id: p }] })],
  ["not how to get them", { url: "next", more: "more" }, () => ({ data: from(0), more: true })],
  ['no true or false at "more"', { url: "next", more: "more" }, () => ({ data: from(0) })],
  ["only 3 of 7 rows", { offset: "skip", total: "n" }, ({ query }) => ({ data: query.skip ? [] : from(0), n: 7 })],
  ["as if it counted pages", { page: "p", total: "n" }, () => ({ data: from(0), n: 2 })],
  ['"success" is false', undefined, () => ({ data: [], success: false })],
  ["is not a URL", { url: "next" }, () => ({ data: from(0), next: { page: 2 } })],
])("a list that cannot be read to its end fails: %s", async ([cause, next, handle]) => {
  expect(await refusal(idsFrom(await serveApi(handle), { rows: "data", next }, { max_pages: 5 }))).toContain(cause);
});

test.for([
  ["is deleted", (rows) => rows.shift(), "2,3,4,5,6,7"],
  ["is added in front", (rows) => rows.unshift({ id: 8 }), "8,1,2,3,4,5,6,7"],
  ["moves to the front", (rows) => rows.unshift(rows.pop()), "7,1,2,3,4,5,6"],
])("no row is lost when one %s between two pages", async ([, change, expected]) => {
  const rows = things(7);
  const api = await serveApi(({ query: { skip = 0 } }) => {
    if (api.requests.length === 2) change(rows);
    return new Reply(200, rows.slice(Number(skip), Number(skip) + 3), { "x-total-count": rows.length });
  });
  expect(await idsFrom(api, { next: { offset: "skip" } })).toBe(expected);
});

test("pages that always overlap give each row once", async () => {
  const api = await serveApi(({ query: { at = 0 } }) => ({ data: from(at), next: at < 4 ? `?at=${+at + 2}` : null }));
  expect(await idsFrom(api, { rows: "data", next: { url: "next" } })).toBe("1,2,3,4,5,6,7");
});

test.for([
  [{ incomplete_results: false, total_count: 500 }, "total_count is 500"],
  [{ truncated: false, has_more: true }, "has_more is true"],
])("in %j, one calm flag does not outweigh a sign of more", async ([envelope, sign]) => {
  const api = await serveApi(() => ({ ...envelope, items: things(2) }));
  expect(await refusal(idsFrom(api, { rows: "items" }))).toContain(sign);
});
