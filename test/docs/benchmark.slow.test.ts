import { describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { lacksMachines, useMachineImage } from "../support/sandboxes.ts";
import { blockWith } from "./pages.ts";
import { reader, swap } from "./reader.ts";

describe.skipIf(lacksMachines || lacks("bash"))("docs/guides/evals.md", { timeout: 180_000 }, () => {
  const image = useMachineImage({ programs: ["bash"] });

  test("the tiny benchmark is done by its solution, and not by an idle agent", async () => {
    const { shell, script } = reader();
    const variables = { CONTAINERS_STORAGE_CONF: process.env.CONTAINERS_STORAGE_CONF };
    const commands = swap(blockWith("docs/guides/evals.md", "task.toml"), {
      "docker.io/library/debian:stable-slim": image,
    });
    expect(await shell(commands, { variables })).toContain("1 of 1 run done");

    script("install.sh", "echo '#!/bin/sh' > /bin/my-agent && chmod +x /bin/my-agent");
    const own = "donewhen eval benchmark --agent-setup ./install.sh -- my-agent";
    expect(await shell(own, { variables })).toMatch(/0 of 1 run done.*the agent said done/);
  });
});
