import { project } from "../support/project.ts";
import { runTests } from "./step.ts";

/** Runs a command on these files. `lines` has a sorted line for each test, and `messageOf` gives one's failure. */
export async function listTests(files, command, options = {}) {
  const result = await runTests(project(files).workspace, command, options);
  const lineOf = ({ file, name, status, isLoadFailure, isFlaky }) =>
    `${file}: ${name}: ${isLoadFailure ? "broken" : status}${isFlaky ? ", flaky" : ""}`;
  const messageOf = (name) => result.named?.find((test) => test.name === name)?.message;
  return { ...result, lines: result.named?.map(lineOf).sort(), messageOf };
}
