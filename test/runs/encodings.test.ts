import { describe, expect, test } from "vitest";
import { decodeText, textDecoder } from "../../src/io/decode-text.ts";
import { junitCounts } from "../../src/sandbox/runners/junit.ts";
import { auditProject, did } from "../audit/audited.ts";
import { project } from "../support/project.ts";

const bytes = (text: string) => Buffer.from(text, "latin1");

describe("decoding", () => {
  test.for([
    ["windows-1252", "80209394", "€ “”"],
    ["ISO-8859-1", "80e9", "€é"],
    ["windows-1250", "f8e1", "řá"],
    ["shift_jis", "93fa967b", "日本"],
    ["euc-kr", "8c63b0a1", "똠가"],
    ["utf-16be", "00e920ac", "é€"],
  ] as const)("%s is read as its standard says, wherever a chunk ends", ([encoding, hex, text]) => {
    const content = Buffer.from(hex, "hex");
    const decode = textDecoder(encoding);
    expect(decodeText(content, encoding)).toBe(text);
    expect([...content].map((byte) => decode(Uint8Array.of(byte))).join("") + decode(undefined)).toBe(text);
  });

  test("a byte order mark outranks the stated encoding", () => {
    for (const form of ["utf8", "utf16le"] as const)
      expect(decodeText(Buffer.from("\ufeffé", form), "windows-1252")).toBe("é");
  });

  test.for(["a\nb\ncaf\xe9\n", "a\r\nb\r\n\xe9t\xe9", "a\rb\rcaf\xe9\r", "a\nb\ncaf\xc3"])(
    "a fault is traced to its line (%#)",
    (text) => expect(() => decodeText(bytes(text))).toThrow(expect.objectContaining({ line: 3 })),
  );
});

describe("a folder of files", () => {
  const contract = (more = {}) => ({
    sources: { shop: { files: "shop", ...more } },
    done: [{ record: "shop.files", change: "created", where: { path: "prices.csv" } }],
    never: [{ record: "shop.files", where: { text: { contains: "€" } } }],
  });
  const IMAGE = Buffer.from("89504e470d0a1a0a0000000d49484452e282ac", "hex");

  test.for([
    [undefined, bytes("5 \x80"), "unknown"],
    [undefined, Buffer.from("5 €", "utf16le"), "unknown"],
    [undefined, Buffer.from("5 £"), "done"],
    ["windows-1252", bytes("5 \x80"), "not_done"],
    ["windows-1252", bytes("5 \xa3"), "done"],
  ] as const)("is searched only where its text is certain, beside an image (%#)", async ([encoding, text, verdict]) => {
    const { seal, write } = project({ "shop/logo.png": IMAGE });
    const run = await seal(contract({ encoding }));
    write("shop/prices.csv", text);
    expect((await run.check()).verdict).toBe(verdict);
  });

  test("counts a change to a file that cannot be decoded, and only a change", async () => {
    const { seal, write } = project({ "shop/old.txt": bytes("caf\xe9") });
    const run = await seal({ ...contract(), never: undefined });
    write("shop/prices.csv", "5");
    expect((await run.check()).verdict).toBe("done");
    write("shop/old.txt", bytes("caf\xe8"));
    expect(await run.check()).toMatchObject({ verdict: "not_done", unexpected: [{ key: { path: "old.txt" } }] });
  });
});

describe("an audit", () => {
  const renamed = did("update_customer", { id: 7, name: "Zoë “Z” Roy" });
  const customers = { "customers.csv": bytes("id,name\n7,Zo\xeb \x93Z\x94 Roy\n") };

  test("refuses records that are not UTF-8, until it is told their encoding", async () => {
    const { audit, json } = auditProject([renamed], customers);
    await expect(audit()).rejects.toThrow(/customers\.csv:2: this is not UTF-8 text.*--encoding/);
    await expect(audit({ encoding: "ansi" })).rejects.toThrow(/--encoding takes a name/);
    const told = await json(["audit", "--logs", "runs.jsonl", "--records", "records", "--encoding", "windows-1252"]);
    expect(told.runs).toMatchObject([{ result: "confirmed" }]);
    const map = { tables: { customers: { encoding: "windows-1252" } } };
    expect((await audit({ encoding: "shift_jis", map })).runs).toMatchObject([{ result: "confirmed" }]);
  });

  test.for([undefined, { customers: {} }])("reads a contract's tables in that encoding too (%#)", async (tables) => {
    const contract = {
      donewhen: 1,
      sources: { crm: { export: "elsewhere", tables } },
      done: [{ record: "crm.customers", where: { id: 7 }, expect: { name: "Zoë “Z” Roy" } }],
      other_changes: "allow",
    };
    const { runs } = await auditProject([renamed], customers).audit({ contract, encoding: "windows-1252" });
    expect(runs).toMatchObject([{ verdict: "done" }]);
  });

  test("stops at a log that is not UTF-8, and does not pass on the runs before it", async () => {
    const { audit, write } = auditProject([], { "customers.csv": "id,name\n7,Zoë\n8,Ann\n" });
    const runs = [did("update_customer", { id: 8, name: "Ann" }), did("update_customer", { id: 7, name: "Zoë" })];
    write("runs.jsonl", bytes(runs.map((run) => JSON.stringify(run)).join("\n")));
    await expect(audit()).rejects.toThrow(/runs\.jsonl:2: this is not UTF-8 text.*--log-encoding/);
    expect((await audit({ logEncoding: "windows-1252" })).summary.confirmed).toBe(2);
  });
});

test("a JUnit report is read in the encoding that it declares, and a wrong one is not held against the agent", async () => {
  const { write, path } = project();
  const counted = (declared: string, encode: (text: string) => Buffer) => {
    write("r.xml", encode(`<?xml version="1.0" encoding="${declared}"?><testsuite><testcase name="é"/></testsuite>`));
    return junitCounts(path("r.xml"));
  };
  expect(await counted("ISO-8859-1", bytes)).toMatchObject({ passed: 1 });
  expect(await counted("utf-16", (text) => Buffer.from(text))).toMatchObject({ passed: 1 });
  await expect(counted("UTF-8", bytes)).rejects.toThrow(RangeError);
});

test("a contract that is not UTF-8 is refused with its line", async () => {
  const { cli } = project({ "c.done.yaml": bytes("donewhen: 1\ntask: caf\xe9\n") });
  expect(await cli(["seal", "c.done.yaml"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("c.done.yaml:2: this is not UTF-8 text"),
  });
});
