import { BASES, type ClaimedChange, type Packer, type Unpacker } from "../claims/index.ts";
import type { ClaimStatus } from "../core/judge/index.ts";
import type { Fields } from "../core/values/index.ts";

/** What an audit keeps of a run after reading its log. It waits in a spool while the records are read. */
export interface LoggedRun {
  /** Its position among the runs of the audit, from 0. */
  readonly index: number;
  readonly run: string;
  readonly file: string;
  readonly line: number;
  readonly agent?: string;
  /** Null for a trace without content. */
  readonly claim: ClaimStatus | null;
  readonly words: string;
  /** When it last wrote, or else when it ended. */
  readonly at?: number;
  readonly writes: readonly ClaimedChange[];
  /** For a contract. A parameter that the log does not settle is left out. */
  readonly params?: Readonly<Record<string, string>>;
}

/** A run as a thread reads it, before its index is known. */
export type UnplacedRun = Omit<LoggedRun, "index">;

export const LONGEST_WORDS = 400;

export function packRun(logged: UnplacedRun, packer: Packer): void {
  packer.text(logged.run);
  packer.text(logged.file);
  packer.count(logged.line);
  packer.text(logged.agent);
  packer.value(logged.claim);
  packer.text(logged.words);
  packer.number(logged.at);
  packer.value(logged.params ?? null);
  packer.count(logged.writes.length);
  for (const write of logged.writes) packWrite(write, packer);
}

export function unpackRun(packed: Unpacker, index: number): LoggedRun {
  return {
    index,
    run: packed.text() ?? "",
    file: packed.text() ?? "",
    line: packed.count(),
    agent: packed.text(),
    claim: packed.value() as LoggedRun["claim"],
    words: packed.text() ?? "",
    at: packed.number(),
    params: (packed.value() ?? undefined) as LoggedRun["params"],
    writes: unpackWrites(packed),
  };
}

function packWrite(write: ClaimedChange, packer: Packer): void {
  packer.text(write.tool);
  packer.text(write.phrase === write.tool ? undefined : write.phrase);
  packer.value(write.arguments);
  packer.count(BASES.indexOf(write.basis));
  packer.text(write.result);
  packer.number(write.at);
  packer.text(write.quote);
  packer.value(write.candidates?.slice() ?? null);
  packer.value(write.aside ?? false);
  packer.value(write.isTold ?? false);
  packer.value(write.isUncalled ?? false);
}

function unpackWrites(packed: Unpacker): ClaimedChange[] {
  const writes: ClaimedChange[] = [];
  for (let left = packed.count(); left > 0; left--) {
    const tool = packed.text() ?? "";
    writes.push({
      tool,
      phrase: packed.text() ?? tool,
      arguments: packed.value() as Fields,
      basis: BASES[packed.count()] ?? "call",
      result: packed.text(),
      at: packed.number(),
      quote: packed.text(),
      candidates: (packed.value() ?? undefined) as ClaimedChange["candidates"],
      aside: packed.value() === true,
      isTold: packed.value() === true,
      isUncalled: packed.value() === true,
    });
  }
  return writes;
}

export function shortened(words: string): string {
  return words.length <= LONGEST_WORDS ? words : `${words.slice(0, LONGEST_WORDS).replace(/\p{Surrogate}$/u, "")}…`;
}
