import { realpathSync } from "node:fs";
import type { TestCase } from "../../src/core/judge/index.ts";
import { chooseSandbox, runStep, SandboxCopy, trustedTools, UNSANDBOXED } from "../../src/sandbox/index.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";
import { temporaryFolder } from "../support/systems.ts";

/** Runs a command as a check does, in bubblewrap where there is one, and gives its result with the tests by name. */
export async function runTests(folder, command, options = {}) {
  const { isSandboxed = !lacksBubblewrap, env = {}, read = [], hidden, ...step } = options;
  const workspace = realpathSync(folder);
  const tools = trustedTools(workspace);
  const environment = {
    sandbox: isSandboxed ? (await chooseSandbox(["bubblewrap"], { tools })).sandbox : UNSANDBOXED,
    tools,
    workspace,
    secrets: [],
    grants: { read, write: [], env: new Map(Object.entries(env)) },
    run: "run",
    params: {},
    secretParams: [],
    folders: {},
    scratch: realpathSync(temporaryFolder()),
  };
  const copy = new SandboxCopy(environment);
  try {
    copy.populate(environment);
    let named: TestCase[] | undefined;
    const whole = { command, timeout: 240_000, network: false, produces: [], ...step };
    const result = await runStep(environment, copy, whole, { hidden, onTests: (tests) => (named = tests) });
    return { ...result, named, statuses: Object.fromEntries((named ?? []).map(({ name, status }) => [name, status])) };
  } finally {
    copy.remove();
  }
}
