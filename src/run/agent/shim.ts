import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { shellWord } from "../../core/values/index.ts";
import { commandFile, type Mount, type SandboxKind } from "../../sandbox/index.ts";

/** What `donewhen mcp` knows inside a launched agent: nothing that the agent was not given already. */
export interface Brief {
  readonly run: string;
  readonly task: string;
  readonly attempt: number;
  readonly attempts: number;
  readonly feedback: string;
  readonly claimFile: string;
  readonly socket: string;
  readonly hasPeople: boolean;
  readonly hasUser: boolean;
}

const AGENTS_COMMANDS = `case "$1" in customer | turn | mcp | help | -h | --help | -V | --version) ;;
*) echo "error: an agent's donewhen has three commands: customer, turn and mcp." >&2; exit 2 ;;
esac`;
const NEEDS_NODE = `command -v node >/dev/null || {
echo "error: donewhen needs Node 20.19 or later, and this container has no node. Install it in the image." >&2; exit 2; }`;

/** Puts this installation on the agent's PATH as `donewhen`, however it was started. */
export function writeShim(
  folder: string,
  sandbox: SandboxKind,
  brief: Brief,
  seen: (path: string) => string,
): { bin: string; mounts: Mount[] } {
  const bin = join(folder, "bin");
  const briefFile = join(folder, "brief.json");
  const cli = commandFile();
  const node = sandbox === "container" ? "node" : shellWord(process.execPath);
  // Hosts start an MCP server with little more than PATH, so the shim itself says where the brief is.
  const start = `DONEWHEN_BRIEF=${shellWord(seen(briefFile))} exec ${node} ${shellWord(seen(cli))} "$@"`;
  const lines = [
    "#!/bin/sh",
    ...(sandbox === "none" ? [] : [AGENTS_COMMANDS]),
    ...(sandbox === "container" ? [NEEDS_NODE] : []),
    start,
    "",
  ];
  mkdirSync(bin);
  writeFileSync(briefFile, JSON.stringify(brief));
  writeFileSync(join(bin, "donewhen"), lines.join("\n"), { mode: 0o755 });
  writeFileSync(
    join(bin, "donewhen.cmd"),
    `@setlocal\r\n@set "DONEWHEN_BRIEF=${briefFile}"\r\n@"${process.execPath}" "${cli}" %*\r\n`,
  );
  const inImage: Mount = { path: "/usr/local/bin/donewhen", access: "read", from: join(bin, "donewhen") };
  return { bin, mounts: sandbox === "container" ? [inImage] : [] };
}
