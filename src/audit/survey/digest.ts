import type { AuditMap } from "../../matching/audit-map.ts";
import { Packer } from "../../matching/packer.ts";
import { addWants, noWants, type Wants } from "../../matching/wants.ts";
import { type LoggedRun, packRun } from "../logged-run.ts";

/** All that an audit keeps of a batch of runs, as plain data that can cross between threads. */
export interface Digest {
  /** The packed runs, and where each ends. */
  readonly bytes: Uint8Array;
  readonly ends: readonly number[];
  readonly wants: Wants;
  /** Set by a thread, which cannot note the guess itself. */
  readonly hasZonelessTimes?: boolean;
}

export class Digester {
  private readonly tools: AuditMap["tools"];
  private readonly packer = new Packer();
  private ends: number[] = [];
  private wants = noWants();

  constructor(tools: AuditMap["tools"]) {
    this.tools = tools;
  }

  add(run: Omit<LoggedRun, "index">): void {
    for (const write of run.writes) addWants(this.wants, write, this.ends.length, this.tools[write.tool]?.id);
    packRun(run, this.packer);
    this.ends.push(this.packer.length);
  }

  /** Of the runs that were added since the last time. */
  take(): Digest {
    const { packer, ends, wants } = this;
    const bytes = new Uint8Array(packer.bytes.subarray(0, packer.length));
    [packer.length, this.ends, this.wants] = [0, [], noWants()];
    return { bytes, ends, wants };
  }
}
