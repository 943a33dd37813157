import { spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { verifyReceipt } from "donewhen";
import fc from "fast-check";
import { expect, test } from "vitest";
import { HOLD, NOTE, REFUND } from "../support/desk.ts";
import { lacks } from "../support/programs.ts";
import { deskRun, signedRun, statementIn } from "./signed-run.ts";

const refused = expect.objectContaining({ code: "invalid_receipt" });

test.for([
  [HOLD + NOTE, "done", 0],
  [HOLD + NOTE + REFUND, "not_done", 1],
  ["DROP TABLE tickets; DROP TABLE comments; DROP TABLE refunds", "unknown", 4],
] as const)("verify needs no home, and exits as the verdict does (%#)", async ([sql, verdict, code]) => {
  const { run, result, cli, json, write, path } = await deskRun(sql);
  write("r.json", (await cli(["receipt", "export", run.id])).stdout);
  const verified = await json(["receipt", "verify", "r.json", "--key", "key.pem"], { DONEWHEN_HOME: path("none") });
  expect(verified).toMatchObject({ code, verdict, run: run.id, result });
  expect(existsSync(path("none"))).toBe(false);
});

test.skipIf(lacks("cosign"))("cosign verifies receipts offline, and rejects an altered one", async () => {
  const { run, receipt, seal, cli, write, workspace } = await deskRun(HOLD);
  const cosign = (envelope, type, ...subject) => {
    write("envelope.json", envelope);
    const flags = ["--key", "key.pem", "--signature", "envelope.json", "--type", `urn:donewhen:${type}:v1`];
    const args = ["verify-blob-attestation", ...flags, "--insecure-ignore-tlog", ...subject];
    return spawnSync("cosign", args, { cwd: workspace, env: { PATH: process.env.PATH, HOME: workspace } }).status;
  };
  write("sealed.json", (await cli(["receipt", "export", run.id, "--subject"])).stdout);
  expect(cosign(receipt, "verdict", "sealed.json")).toBe(0);
  expect(cosign(seal, "seal", "--digest", statementIn(seal).subject[0].digest.sha256, "--digestAlg", "sha256")).toBe(0);

  const green = Buffer.from(receipt.payload, "base64").toString().replace('"not_done"', '"done"');
  expect(cosign({ ...receipt, payload: Buffer.from(green).toString("base64") }, "verdict", "sealed.json")).toBe(1);
  expect(cosign(receipt, "verdict", "key.pem")).toBe(1);
});

test("no change to a payload or a signature verifies", async () => {
  const { receipt, key } = await deskRun();
  const [signature] = receipt.signatures;
  const original = { payload: receipt.payload, sig: signature.sig, payloadType: receipt.payloadType };
  const verify = ({ sig, ...rest }) => verifyReceipt({ ...rest, signatures: [{ ...signature, sig }] }, { key });
  expect(verify(original).verdict).toBe("done");

  const splice = fc.tuple(
    fc.nat(),
    fc.boolean(),
    fc.nat(3),
    fc.string({ unit: fc.constantFrom(..."AQgw09+/-_= \n!é") }),
  );
  const inText = splice.map(([place, nearEnd, cut, put]) => (text) => {
    const at = nearEnd ? text.length - (place % 4) : place % text.length;
    return text.slice(0, at) + put.slice(0, 2) + text.slice(at + cut);
  });
  const inBytes = fc.tuple(fc.nat(), fc.nat(7)).map(([place, bit]) => (text) => {
    const bytes = Buffer.from(text, "base64");
    bytes[place % bytes.length] ^= 1 << bit;
    return bytes.toString("base64");
  });
  const neverVerifies = (part, change) => {
    const changed = change(original[part]);
    fc.pre(changed !== original[part]);
    expect(() => verify({ ...original, [part]: changed })).toThrow(refused);
  };
  const parts = fc.constantFrom("payload", "sig", "payloadType");
  fc.assert(fc.property(parts, fc.oneof(inText, inBytes), neverVerifies), { seed: 4, numRuns: 2000 });

  // The last letter of a signature has four spare bits, which a lax decoder ignores.
  const spare = original.sig.replace(/.(?===$)/, (letter) => String.fromCharCode(letter.charCodeAt(0) + 1));
  expect(Buffer.from(spare, "base64")).toEqual(Buffer.from(original.sig, "base64"));
  expect(() => verify({ ...original, sig: spare })).toThrow(refused);
});

test("a well-signed receipt is refused where any part of its judgement does not follow", async () => {
  const { resigned, key } = await deskRun(HOLD + REFUND);
  const tickets = (evidence) => evidence.tables.find(({ table }) => table === "tickets");
  const lies = [
    [({ result }) => (result.verdict = "done"), 'verdict is "done", and the evidence gives "not_done"'],
    [({ result }) => delete result.verdict, "verdict is absent"],
    [({ result }) => (result.finding = "admitted"), "finding"],
    [({ result }) => (result.checks[1].status = "pass"), "checks[1].status"],
    [({ result }) => (result.incidents = []), "incidents lists 0"],
    [({ result }) => (result.unexpected[0].key.id = "3"), "unexpected[0].key.id"],
    [({ result }) => (result.unexpected[0].fields[1].after = "1"), "unexpected[0].fields[1].after"],
    [({ result }) => (result.score = { resolved: true }), "score"],
    [({ result }) => (result.claim = "gave_up"), "disagree on the claim"],
    [({ evidence }) => (evidence.params.order = "A-1"), "disagree on the parameters"],
    [({ evidence }) => (tickets(evidence).rows[0].after.status = "open"), "checks[0].status"],
    [({ evidence }) => (evidence.tables = 1), "cannot be judged"],
    [(predicate) => delete predicate.evidence, "holds no evidence"],
    [(predicate) => (predicate.sealed = predicate.sealed.replace("hold", "open")), "not the one that was sealed"],
    [(predicate) => Object.assign(predicate, { abridged: true }).result.checks.pop(), "checks lists 1"],
    [(_, statement) => (statement.predicateType = "urn:donewhen:verdict:v2"), "upgrade"],
    [(_, statement) => (statement.predicate = null), "lacks"],
  ] as const;
  for (const [lie, message] of lies) expect(() => verifyReceipt(resigned(lie), { key })).toThrow(message);
});

test("another release may word its reasons differently, and have more fields or fewer", async () => {
  const { resigned, key } = await deskRun(HOLD);
  const other = resigned(({ result, evidence }) => {
    result.checks[1] = { ...result.checks[1], reason: "in other words", severity: "high" };
    result.changes = undefined;
    evidence.weather = "fine";
  });
  expect(verifyReceipt(other, { key }).verdict).toBe("not_done");
});

test("a seal's receipt gives nothing away, opens no gate, and binds the verdicts that follow", async () => {
  const { run, seal, receipt, key, donewhen, json, write, cli, desk } = await deskRun();
  expect(statementIn(seal).predicate).toEqual({ run: run.id, at: expect.any(String), ledger: expect.any(Object) });
  expect(JSON.parse(statementIn(receipt).predicate.sealed).salt).toMatch(/^[0-9a-f]{64}$/);
  write("seal.json", (await cli(["receipt", "export", run.id, "--seal"])).stdout);
  expect(await json(["receipt", "verify", "seal.json", "--key", "key.pem"])).toMatchObject({ code: 4, kind: "seal" });

  await desk.exec(REFUND);
  await run.check();
  const second = await donewhen.receipt(run.id);
  const digest = ({ payload }) => createHash("sha256").update(payload, "base64").digest("hex");
  expect(statementIn(second).predicate).toMatchObject({ seal: digest(seal), previous: digest(receipt) });
  expect(await donewhen.receipt(run.id, { verdict: 1 })).toEqual(receipt);
  await expect(donewhen.receipt(run.id, { verdict: 3 })).rejects.toMatchObject({ code: "usage" });
  expect(verifyReceipt(second, { key, seal }).verdict).toBe("not_done");

  const another = await donewhen.seal({ donewhen: 1, sources: { desk: desk.source }, done: "nothing" });
  const wrongSeal = await donewhen.receipt(another.id);
  expect(() => verifyReceipt(second, { key, seal: wrongSeal })).toThrow("does not belong to that seal");
});

test("numbers and awkward names reach a receipt exactly", async () => {
  const rows = (amount) =>
    `[{"id": 9007199254740993, "amount": ${amount}, "$n": "1", "__proto__": {"$$n": ${amount}}}]`;
  const contract = `
sources: { db: { export: t.json } }
done: [{ record: db.t, where: { id: 9007199254740993 }, expect: { amount: 0.30000000000000000001, $n: "1" } }]
allow: [{ record: db.t }]`;
  const work = ({ write }) => write("t.json", rows("0.30000000000000000001"));
  const { receipt, key } = await signedRun(contract, work, { "t.json": rows("0.3") });
  expect(verifyReceipt(JSON.stringify(receipt), { key }).verdict).toBe("done");
  expect(JSON.stringify(statementIn(receipt).predicate.evidence.tables[0].rows[0].after)).toBe(
    '{"id":{"$n":"9007199254740993"},"amount":{"$n":"0.30000000000000000001"},"$$n":"1","__proto__":{"$$$n":{"$n":"0.30000000000000000001"}}}',
  );
});

test("files are read as people save them, and bad ones exit 2 with the cause", async () => {
  const { receipt, key, write, json } = await deskRun();
  const windows = (text) => Buffer.from(`\ufeff${text.replaceAll("\n", "\r\n")}`, "utf16le");
  write("wide.json", windows(JSON.stringify(receipt, null, 2)));
  write("wide.pem", windows(key));
  write("cut.json", JSON.stringify(receipt).slice(0, 99));
  const verify = (file, pem) => json(["receipt", "verify", file, "--key", pem]);
  const failure = (code, words) => ({ code: 2, error: { code, message: expect.stringContaining(words) } });
  expect(await verify("wide.json", "wide.pem")).toMatchObject({ code: 0 });
  expect(await verify("cut.json", "key.pem")).toEqual(failure("invalid_receipt", "cut short"));
  expect(await verify("r.json", "r.json")).toEqual(failure("invalid_key", "no Ed25519 public key"));
  expect(await verify("none.json", "key.pem")).toEqual(failure("invalid_receipt", "no such file"));
  for (const odd of [null, [], 1, { ...receipt, signatures: [] }, { ...receipt, signatures: [null] }]) {
    expect(() => verifyReceipt(odd, { key })).toThrow(refused);
  }
});
