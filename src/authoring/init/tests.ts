import { join } from "node:path";
import { stringify } from "yaml";
import type { CheckResult } from "../../core/judge/index.ts";
import { loadContract } from "../../io/load-contract.ts";
import { localRuns, sealLoaded } from "../../run/index.ts";
import type { Home } from "../../store/index.ts";
import { type ImpliedContract, type ImpliedOptions, impliedContract } from "../implied-contract.ts";

/**
 * The text, from its task on, of the contract that `verify` goes by. The tests are tried first: where some fail, they
 * are most likely the task, and an agent that leaves them so must not pass.
 */
export async function testsContract(owner: Home, options: Pick<ImpliedOptions, "command">): Promise<string> {
  const implied = await impliedContract(".", options);
  const { status, tests } = await trial(owner, implied);
  const isGreen = status === "pass" && !tests?.noted.some(({ state }) => state === "known_failure");
  const [{ name, command }] = implied.done;
  const text = (value: string): string => stringify(value, { lineWidth: 0, blockQuote: false }).trim();
  return `task: Say here what the agent must do.   # all that the agent is shown
feedback: full   # it is told which tests are wrong, and why
attempts: 3
${implied.setup === undefined ? "" : `setup: ${text(implied.setup)}\n`}
done:
  - name: ${name}
    command: ${text(command)}
    tests:
      changes: review   # a person sees each test that was dropped or changed. Leave this out to fail the run
${
  isGreen
    ? "      old_failures: allow   # only new failures count. Leave this out when the task is to mend a failing test"
    : "      # old_failures: allow   # the tests fail now. With this line, those that do may go on failing"
}
      # may_fail: ["a test's name", "test/flaky/*"]
      # may_change: ["test/rewritten.test.js"]
`;
}

/** In a home of its own, so that the trial is no run of the owner's. */
function trial(owner: Home, contract: ImpliedContract): Promise<Partial<CheckResult>> {
  return owner.withScratch(async (scratch) => {
    const home = await owner.temporary(join(scratch, "home"));
    try {
      const run = await sealLoaded(home, await loadContract(contract), {});
      return (await localRuns(home).result(run.id)).checks[0] ?? {};
    } finally {
      await home.close();
    }
  });
}
