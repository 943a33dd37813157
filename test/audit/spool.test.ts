import { expect, onTestFinished, test } from "vitest";
import { Spool } from "../../src/claims/records/spool.ts";
import { parseJson, stringifyJson } from "../../src/core/values/json.ts";

test("texts come back whole and in any order, after they have moved to a file", () => {
  const spool = new Spool();
  onTestFinished(() => spool.close());
  const textAt = (index: number) => (index === 500 ? "ü".repeat(5_000_000) : `${index}é`.repeat(index % 2000));
  const indexes = Array.from({ length: 4000 }, (_, index) => spool.push(textAt(index)));
  const isWhole = (index: number) => spool.get(index) === textAt(index);
  expect([indexes.every(isWhole), indexes.map((index) => (index * 7919) % 4000).every(isWhole)]).toEqual([true, true]);
});

test("packed values come back as they were, whatever they hold", () => {
  const spool = new Spool();
  const texts = ["", "a\u0000b", "café", "half \ud83d", "whole \u{1f600}", `${"long ".repeat(50)}\ud83d`];
  const json = `{"texts":${JSON.stringify(texts)},"n":[12345678901234567890.5,-1],"__proto__":{"a":true},"z":[null,false,{}]}`;
  spool.packer.value(parseJson(json));
  spool.packer.count(2 ** 32 - 1);
  spool.packer.number(-1_750_000_000_000);
  spool.packer.number(undefined);
  spool.packer.text(undefined);
  const packed = spool.open(spool.endItem());
  expect([stringifyJson(packed.value()), packed.count(), packed.number(), packed.number(), packed.text()]).toEqual([
    json,
    2 ** 32 - 1,
    -1_750_000_000_000,
    undefined,
    undefined,
  ]);
});
