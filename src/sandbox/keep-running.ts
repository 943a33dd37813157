import { randomUUID } from "node:crypto";
import type { SandboxKind } from "./sandbox.ts";

/** A command that tells of its end while its sandbox, and so whatever it has started, lives on. */
export interface KeptCommand {
  readonly command: readonly string[];
  /** The exit code, once all that the command printed has been passed on. */
  readonly exit: Promise<number>;
  /** Takes a chunk of stdout, and gives the part of it that is the command's. */
  read(chunk: Buffer): Buffer;
}

const SEPARATOR = 0x1e;
const CODE_DIGITS = 3;

/** A sandbox ends with its first process. So a shell prints the exit code behind a mark, and then stays. */
export function keptCommand(command: readonly string[], kind: SandboxKind): KeptCommand {
  const id = randomUUID();
  const mark = Buffer.concat([Buffer.of(SEPARATOR), Buffer.from(id)]);
  const afterwards = kind === "none" ? 'exit "$code"' : "while sleep 3600; do :; done";
  const script = `"$@"; code=$?; printf '\\036${id}%03d' "$code"; ${afterwards}`;
  let onExit = (_code: number): void => {};
  const exit = new Promise<number>((resolve) => {
    onExit = resolve;
  });
  let held: Buffer | undefined = Buffer.alloc(0);
  return {
    command: ["/bin/sh", "-c", script, "sh", ...command],
    exit,
    read(chunk) {
      if (held === undefined) return Buffer.alloc(0);
      const bytes = Buffer.concat([held, chunk]);
      const end = bytes.indexOf(mark);
      const length = mark.length + CODE_DIGITS;
      if (end >= 0 && end + length <= bytes.length) {
        held = undefined;
        onExit(Number(bytes.toString("latin1", end + mark.length, end + length)));
        return bytes.subarray(0, end);
      }
      // The chunk may end inside the mark.
      const last = bytes.lastIndexOf(SEPARATOR);
      const passed = last >= 0 && last + length > bytes.length ? last : bytes.length;
      held = bytes.subarray(passed);
      return bytes.subarray(0, passed);
    },
  };
}
