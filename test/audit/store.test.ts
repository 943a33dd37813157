import fc from "fast-check";
import { expect, onTestFinished, test } from "vitest";
import { ScratchStore, TokenIndex } from "../../src/claims/index.ts";

test("a stored list gives back each item, also while it grows", () => {
  const store = new ScratchStore();
  onTestFinished(() => store.close());
  const list = store.list();
  const items = Array.from({ length: 100 }, (_, number) => JSON.stringify(`line\n${number}\0\ud800é`));
  for (const [number, item] of items.entries()) {
    list.push(item);
    expect([list.get(number >> 1), list.get(number)]).toEqual([items[number >> 1], item]);
  }
  expect([...list.pages()].flat()).toEqual(items);
});

test("an index finds the last items with a token, and no others", () => {
  const tokens = fc.array(fc.string({ maxLength: 2 }), { maxLength: 1500, size: "max" });
  const finds = (all: string[]) => {
    const index = new TokenIndex();
    for (const [number, token] of all.entries()) index.add(token, number);
    for (const token of ["absent", ...all.slice(0, 20)]) {
      expect(index.find(token, 3)).toEqual(all.flatMap((other, number) => (other === token ? number : [])).slice(-3));
    }
  };
  fc.assert(fc.property(tokens, finds), { seed: 1, numRuns: 20 });
});
