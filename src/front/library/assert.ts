import { AssertionError } from "node:assert";
import { DonewhenError } from "../../core/errors.ts";
import { PLAIN, resultText } from "../../report/index.ts";
import type { Result } from "../../run/index.ts";

/** For tests: throws unless the verdict is `done`, with the result as the command prints it. */
export function assertDone(result: Result): void {
  if (typeof result?.verdict !== "string") {
    throw new DonewhenError("usage", "assertDone takes a result, as in assertDone(await donewhen.check(run.id)).");
  }
  if (result.verdict === "done") return;
  const message = `${resultText(result, PLAIN)}\n`;
  throw new AssertionError({ message, actual: result.verdict, expected: "done", stackStartFn: assertDone });
}
