import { expect } from "vitest";
import { parse } from "yaml";
import { loadContract } from "../../../src/io/load-contract.ts";

/** Blocks that a test of another part reads from their page and runs. */
export const RUN_ELSEWHERE = [
  {
    page: "docs/tasks.md",
    blocks: ["--solution"],
    file: "test/tasks/run-folder.slow.test.ts",
    name: "as the docs show",
  },
  { page: "docs/tasks.md", blocks: ["grade.sh"], file: "test/tasks/reward.test.ts", name: "the check in the docs" },
  {
    page: "docs/guides/evals.md",
    blocks: ["task.toml"],
    file: "test/docs/benchmark.slow.test.ts",
    name: "the tiny benchmark is done",
  },
  {
    page: "examples/old-logger/README.md",
    blocks: ["donewhen run"],
    file: "test/examples/old-logger.slow.test.ts",
    name: "it is red untouched",
  },
  {
    page: "docs/reported.md",
    blocks: ["NOT DONE"],
    file: "test/runs/reported.test.ts",
    name: "the result that the docs show",
  },
  {
    page: "docs/journal.md",
    blocks: ["pool.connection()", "listens_for"],
    file: "python/tests/test_tagging.py",
    name: 'run_block("journal.md"',
  },
  { page: "docs/python.md", blocks: ["pip install"], file: "scripts/check-install.sh", name: "#subdirectory=python" },
  {
    page: "docs/python.md",
    blocks: ["my_agent", "converse"],
    file: "python/tests/test_docs.py",
    name: 'run_block("python.md"',
  },
  {
    page: "docs/github-action.md",
    blocks: ["on: pull_request"],
    file: "test/hooks/action.slow.test.ts",
    name: "the documented workflow that uses it passes actionlint",
  },
  {
    page: "docs/operations.md",
    blocks: ["mkdir -m 700"],
    file: "test/service/commands.slow.test.ts",
    name: "a backup of a running service restores",
  },
  {
    page: "docs/http.md",
    blocks: ["/v1/refunds/"],
    file: "test/http/refunds.test.ts",
    name: "a refund that is known only by its id",
  },
];

/** Blocks that no test runs. Where they have a syntax, `parse` checks it. */
export const NOT_RUN = [
  {
    page: "README.md",
    blocks: ["npm ci &&"],
    reason: "It installs the package and starts these tests, as .ci/run does",
  },
  {
    page: "examples/support-desk/README.md",
    blocks: ["createOpenAICompatible"],
    reason: "It needs a provider's package, and a real model",
  },
  { page: "docs/architecture.md", blocks: ["contract -> seal"], reason: "A diagram" },
  { page: "docs/scores.md", blocks: ["raw      ="], reason: "Formulas" },
  {
    page: "docs/machines.md",
    blocks: ["machine:", "donewhen run"],
    reason: "It needs a container engine, an image and an agent. test/machine/ runs each of its parts",
    parse: (contract) => expect(loadContract(parse(contract))).resolves.toBeDefined(),
  },
  {
    page: "docs/isolation.md",
    blocks: ["image: node"],
    reason: "It needs an image from a registry, and a graphics card",
    async parse(sandbox) {
      const contract = { donewhen: 1, done: [{ command: "true" }], ...parse(sandbox) };
      await expect(loadContract(contract)).resolves.toBeDefined();
    },
  },
];
