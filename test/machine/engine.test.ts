import { chmodSync } from "node:fs";
import { join } from "node:path";
import { afterEach, expect, test, vi } from "vitest";
import { findEngine } from "../../src/sandbox/index.ts";
import { baseImages } from "../../src/sandbox/machine/image.ts";
import { folderOf } from "./engine.ts";

afterEach(() => vi.unstubAllEnvs());

test("a Dockerfile's bases are the images that it names, and not its own stages", () => {
  const dockerfile = [
    'ARG VERSION="3.12"',
    "FROM --platform=linux/amd64 python:${VERSION}-${KIND:-slim} AS Build",
    "COPY --chown=1 --from=example.test/uv:1 /uv /bin/",
    "from \\\n  scratch",
    "COPY --from=build /a /a",
    "COPY --from=0 /b /b",
    "RUN --mount=type=bind,from=tools,target=/t true",
    "# FROM nowhere",
  ];
  expect(baseImages(dockerfile.join("\n"))).toEqual(["python:3.12-slim", "example.test/uv:1", "tools"]);
});

test.skipIf(process.platform === "win32")("an engine that is missing, broken or misnamed is told apart", async () => {
  const tools = folderOf({ podman: "#!/bin/sh\necho 'Error: no subuid ranges' >&2; exit 125" });
  chmodSync(join(tools, "podman"), 0o755);
  expect(await findEngine([])).toEqual({ lack: "neither Podman nor Docker is installed" });
  expect(await findEngine([tools])).toEqual({ lack: "podman cannot start: Error: no subuid ranges" });
  vi.stubEnv("DONEWHEN_ENGINE", "docker");
  expect(await findEngine([tools])).toEqual({ lack: "docker is not installed" });
  vi.stubEnv("DONEWHEN_ENGINE", "doker");
  await expect(findEngine([tools])).rejects.toThrow('DONEWHEN_ENGINE cannot be "doker". Did you mean "docker"?');
});
