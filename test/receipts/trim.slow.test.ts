import fc from "fast-check";
import { expect, test } from "vitest";
import { compileContract } from "../../src/core/contract/compile/contract.ts";
import { judge } from "../../src/core/judge/judge.ts";
import { fromEvidenceJson, toEvidenceJson } from "../../src/core/receipt/evidence-json.ts";
import { trimEvidence } from "../../src/core/receipt/trim-evidence.ts";
import { parseJson } from "../../src/core/values/json.ts";
import { namesSecret } from "../../src/core/values/secret-fields.ts";

const SEEDED = { seed: 14, numRuns: 700 };
const salt = () => Buffer.alloc(32, 7);
const exact = (data) => parseJson(JSON.stringify(data));

const scalar = fc.constantFrom(
  ...[null, true, 0, 1, 1234, "", "x", "X", "1,234", "1.234", "1234.0", "01/02/2026", "2026-01-02", "é", "e\u0301"],
  ...['{"token": "x', "db://ann:x@host", `\\x${"ab".repeat(600)}`, "long ".repeat(300)],
);
const object = (member) => fc.dictionary(fc.constantFrom("a", "b", "token"), member, { noNullPrototype: true });
const nested = fc.oneof(object(scalar), fc.array(scalar, { maxLength: 3 }), object(object(scalar)));
const value = fc.oneof(
  scalar,
  scalar,
  nested,
  nested.map((data) => JSON.stringify(data, null, 1)),
);
const spelling = fc.constantFrom(
  { kind: "typed" },
  { kind: "typed", isJson: true },
  { kind: "typed", isExport: true },
  { kind: "cell" },
  { kind: "cell", decimal: ",", dates: "day-first" },
  { kind: "cell", decimal: ".", dates: "month-first" },
);
const matcherOf = (...references) =>
  fc.letrec((tie) => ({
    test: fc.oneof(
      fc.constantFrom(null, "x", 1234, true, "2026-01-02", ["x"], ...references),
      fc.constantFrom({ present: true }, { present: false }, { gt: 1 }, { matches: "^x" }, { like: "x" }),
      fc.constantFrom({ contains: "x" }, { contains: { token: "x" } }, { is: { a: 1 } }, { in: [0, 1, "x"] }),
      fc.constantFrom({ matches: "redacted" }, { not: { contains: "red" } }),
      tie("test").map((inner) => ({ not: inner })),
    ),
  })).test;

/** Contracts and evidence for one table with these fields, whose first is its key. */
function worlds({ source, table, keys, cells, paths, spellings }) {
  const [keyField] = Object.keys(cells);
  const record = `db.${table}`;
  const path = fc.constantFrom(...paths);
  const conditions = (matcher) => fc.dictionary(path, matcher, { maxKeys: 2, noNullPrototype: true });
  const where = conditions(matcherOf());
  const change = fc.constantFrom("created", "updated", "deleted", "unchanged");
  const selector = (more = {}) =>
    fc.record({ record: fc.constant(record), where, change, ...more }, { requiredKeys: ["record"] });
  const plain = matcherOf(...paths.map((name) => `\${first.${name}}`));
  const expectations = conditions(
    fc.oneof(
      plain,
      plain.map((was) => ({ was })),
    ),
  );
  const count = fc.constantFrom(1, { gte: 0 }, { lte: 1 });
  const contract = fc
    .record({
      first: expectations,
      done: fc.array(selector({ expect: expectations, count }), { maxLength: 2 }),
      query: conditions(matcherOf()),
      review: fc.boolean(),
      never: fc.array(selector(), { maxLength: 1 }),
      allow: fc.array(
        fc.record(
          { record: fc.constant(record), where, fields: fc.uniqueArray(path, { minLength: 1 }) },
          { requiredKeys: ["record"] },
        ),
        { maxLength: 2 },
      ),
      settings: fc.record({ ignore: fc.tuple(path), unordered: fc.tuple(path), mine: where }, { requiredKeys: [] }),
    })
    .map(({ first, done, query, review, settings, ...rest }) => ({
      sources: { db: { ...source, ...(source.export && { tables: { [table]: settings } }) } },
      done: [
        { record, where: { [keyField]: keys[0] }, as: "first", expect: first },
        { sql: `select * from db.${table}`, count: { gte: 0 }, expect: query },
        ...done,
        ...(review ? [{ review: "Is it good?" }] : []),
      ],
      ...rest,
    }));
  const row = (key) =>
    fc
      .tuple(
        fc.record(cells, { noNullPrototype: true }),
        fc.record(cells, { requiredKeys: [], noNullPrototype: true }),
        change,
        fc.constantFrom({}, {}, { entered: "surely" }, { entered: "perhaps" }, { duplicate: true }),
      )
      .map(([fields, edit, what, marks]) => ({
        ...(what === "created" && marks),
        before: what === "created" ? null : { ...fields, [keyField]: key },
        after: what === "deleted" ? null : { ...fields, ...(what === "updated" && edit), [keyField]: key },
      }));
  const evidence = fc.tuple(fc.tuple(...keys.map(row)), spellings, fc.boolean()).map(([versions, spelt, isKeyless]) => {
    const rows = exact(versions) as { after: object | null }[];
    const fields = Object.keys(cells);
    const key = isKeyless && source.export ? [] : [keyField];
    const shape = { fields, naming: "schema", derived: false, absentPaths: [], omitted: 0, truncated: false };
    const found = rows.flatMap(({ after }) => after ?? []);
    return {
      run: "run-1",
      params: {},
      tables: [{ source: "db", table, key, spellings: spelt, rows, ...shape }],
      queries: [{ id: "done.1", fields, spellings: spelt.after, rows: found, count: found.length }],
      unreadable: [],
      claim: { status: "done" },
      earlierIncidents: [],
    };
  });
  return fc.tuple(contract, evidence);
}

const ofRecords = (keyField) =>
  worlds({
    source: { export: "db.json" },
    table: "t",
    keys: ["k1", "k2", "k3"],
    cells: { [keyField]: scalar, note: value, password: value, meta: value },
    paths: ["note", "password", "password.a", "meta", "meta.a", "meta.token", "meta.0", "meta.a.token"],
    spellings: fc.tuple(spelling, spelling, fc.boolean()).map(([first, second, isRespelt]) => {
      const all = (one) => ["note", "password", "meta"].map((field) => [field, one]);
      return { before: all(first), after: all(isRespelt ? second : first) };
    }),
  });
const verbatim = [["text", { kind: "verbatim" }]];
const ofFiles = worlds({
  source: { files: "repo" },
  table: "files",
  keys: ["a.yaml", ".env", "b.json"],
  cells: {
    path: scalar,
    sha256: fc.constantFrom("aa", "bb", "cc"),
    mode: fc.constantFrom("644", "755"),
    text: fc.oneof(
      fc.constantFrom(null, "x", "token: x\na: 1", "token: y\na: 1"),
      nested.map((data) => JSON.stringify(data)),
    ),
  },
  paths: ["text", "text.a", "text.token", "sha256", "mode"],
  spellings: fc.constant({ before: verbatim, after: verbatim }),
});

const outline = ({ verdict, finding, cause, checks, never, incidents, unexpected, others, changes, unknowns }) => ({
  verdict,
  finding,
  cause,
  statuses: [...checks, ...never].map(({ status }) => status),
  lists: [incidents, unexpected, others, changes].map((list) => list.map(({ change }) => change).sort()),
  unknowns: unknowns.length,
});

test.for([
  ["rows", ofRecords("id")],
  ["rows whose key is a secret", ofRecords("token")],
  ["files", ofFiles],
] as const)("trimming %s changes no verdict, and no check's status", ([, arbitrary]) => {
  const seen = new Set();
  const property = fc.property(arbitrary, ([written, whole]) => {
    const contract = compileContract(exact({ donewhen: 1, ...written }));
    const stored = toEvidenceJson(trimEvidence(contract, whole, salt), Number.POSITIVE_INFINITY);
    const expected = outline(judge(contract, whole));
    expect(outline(judge(contract, fromEvidenceJson(JSON.parse(stored))))).toEqual(expected);
    seen.add(expected.verdict);
  });
  fc.assert(property, SEEDED);
  expect([...seen]).toEqual(expect.arrayContaining(["done", "not_done", "unknown"]));
});

test.for([
  ...["password", "Password Hash", "passwordhash", "encrypted_password", "pwd", "db_pass", "pin", "otp_secret"],
  ...["api_key", "apiKey", "APIKEY", "x-api-key", "STRIPE_SECRET_KEY_LIVE", "private_key_pem", "ssh_keys"],
  ...["token", "refreshToken", "password_reset_token", "session_token", "token2", "credentials", "recovery_codes"],
  ...["Authorization", "auth", "cookie", "seed_phrase", "connectionString"],
])("%s is named like a secret", (name) => expect(namesSecret(name)).toBe(true));

test.for([
  ...["token_count", "session_id", "tokenId", "token_type", "token_expires_at", "password_changed_at", "has_password"],
  ...[
    "max_tokens",
    "api_key_id",
    "secret_name",
    "secretary",
    "author",
    "auth_provider",
    "key",
    "passenger",
    "shipping",
  ],
  ...["signature", "pinned", "pass_rate", "tokenizer", "country_code", "primary_key"],
])("%s is not", (name) => expect(namesSecret(name)).toBe(false));
