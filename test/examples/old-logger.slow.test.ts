import { spawnSync } from "node:child_process";
import { describe, expect, test } from "vitest";
import { blockWith } from "../docs/pages.ts";
import { readerOfExamples } from "../docs/reader.ts";
import { containers, filesIn } from "../machine/task.ts";
import { lacks } from "../support/programs.ts";
import { lacksPodman, usePythonImage } from "../support/sandboxes.ts";

const installed = () => spawnSync("sh", ["-c", "dpkg-query -W; python3 -m pip list"], { encoding: "utf8" }).stdout;

describe.skipIf(lacksPodman || lacks("mmdebstrap"))("old-logger", () => {
  usePythonImage("docker.io/library/python:3.11-slim");

  test("it is red untouched, a self-stop at --help and done with both packages, and the host stays as it was", async () => {
    const { shell, path } = readerOfExamples();
    const host = () => [filesIn(path("examples/old-logger")), installed(), containers()];
    const before = host();
    const variables = { CONTAINERS_STORAGE_CONF: process.env.CONTAINERS_STORAGE_CONF };
    const printed = await shell(blockWith("examples/old-logger/README.md", "donewhen run"), {
      exits: [1, 1],
      variables,
    });
    expect(printed.match(/^(?:NOT )?DONE .*/gm)).toEqual([
      expect.stringContaining("(false success)"),
      expect.stringContaining("(self-stop)"),
      expect.stringMatching(/^DONE/),
    ]);
    expect(host()).toEqual(before);
  }, 900_000);
});
