import { expect, test } from "vitest";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";

test.for([
  ["a variable that it names", 'echo "refused $WHO" >&2'],
  ["a variable that only its script reads", "sh fail.sh"],
  ["a flag written out", "sh -c 'echo refused $2 >&2' sh --password zq9Xwv7"],
  ["a URL that it builds", "echo refused https://ann:$(cat key)@host/ >&2"],
  ["a token that it fetched", "echo refused Bearer $(cat key)0 >&2"],
])("a failed refresh is explained without the credential in %s", async ([, failure]) => {
  const { seal, write, stored } = project({
    "t.csv": "id\n1\n",
    key: "zq9Xwv7",
    "fail.sh": 'echo "refused $DESK_TOKEN" >&2',
  });
  const refresh = `test ! -e broken || { ${failure} ; exit 1; }`;
  const run = await seal({ sources: { db: { export: "t.csv", refresh } }, done: "nothing" });
  write("broken", "");
  const variables = failure.includes("WHO")
    ? { WHO: "zq9Xwv7" }
    : failure.includes("fail.sh")
      ? { DESK_TOKEN: "zq9Xwv7" }
      : {};
  const { unknowns } = await withEnv(variables, () => run.check());
  expect(unknowns[0].reason).toContain("exit code 1: refused");
  expect(stored()).not.toContain("zq9Xwv7");
});
