import { type Contract, type Rule, type RuleList, selectorNamed } from "../../core/contract/index.ts";
import { nearest } from "../../core/errors.ts";
import { namesSecret, show } from "../../core/values/index.ts";
import { knownWords, type SourceStates } from "../../observe/index.ts";
import type { Warning } from "./validate.ts";

/** Text that a rule compares a field with. */
type Comparison = Pick<Rule["reads"][number], "name" | "path" | "at" | "words">;

/** `row.status == "canceled"` is never true where the record spells it "cancelled", and so turns its rule off. */
export function warnOfMisspeltValues({ rules }: Contract, states: readonly SourceStates[]): Warning[] {
  return rules.flatMap((rule) =>
    [...rule.reads, ...rule.with.flatMap(comparisonsIn)].flatMap(({ name, path, at, words = [] }) => {
      const selector = selectorNamed(rule, name);
      const file = states.find(({ source }) => source.name === selector?.source)?.beforeFile;
      // Text with digits is an id or a time, of which the next one differs by a character.
      const plain = words.filter((word) => /^\D{3,60}$/.test(word));
      if (selector === undefined || file === undefined || plain.length === 0 || namesSecret(path)) return [];
      const known = knownWords(file, selector.table, path);
      return plain.flatMap((word) => {
        const meant = known.includes(word)
          ? undefined
          : nearest(
              word,
              known.filter((one) => !words.includes(one)),
            );
        if (meant === undefined) return [];
        return {
          at,
          message: `${path} of ${selector.record} is never ${show(word)} so far. Did you mean ${show(meant)}?`,
        };
      });
    }),
  );
}

function comparisonsIn({ name, where }: RuleList): Comparison[] {
  const wordsOf = (matcher: RuleList["where"][number][number]["matcher"]): string[] =>
    matcher.flatMap((test) => {
      if ("matcher" in test) return wordsOf(test.matcher);
      const values = test.operator === "is" || test.operator === "in" ? [test.operand].flat() : [];
      return values.filter((value) => typeof value === "string").filter((value) => !value.includes("${"));
    });
  return where.flat().map(({ field, matcher, at }) => ({ name, path: field, at, words: wordsOf(matcher) }));
}
