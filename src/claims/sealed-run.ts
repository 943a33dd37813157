import { isStructure } from "../core/contract/index.ts";
import { type Fields, fieldOf, textOf } from "../core/values/index.ts";
import { SnapshotPair } from "../observe/index.ts";
import { withRefusals } from "./extract/answers.ts";
import { claimedChanges } from "./extract/claimed-changes.ts";
import type { Trajectory } from "./logs/trajectory.ts";
import { assertionsOf } from "./logs/words/message.ts";
import type { NamedId } from "./names/ids.ts";
import { stem, wordsOf } from "./names/stems.ts";
import { ownerOfId } from "./names/vocabulary.ts";
import type { ReportedChange } from "./snapshot-match.ts";

interface States {
  readonly beforeFile: string;
  readonly afterFile: string;
}

const MOST_CHANGED = 20;

/** Tests each change that an agent reports, in a log or in a bare message, against the snapshots of a sealed run. */
export async function reportedChanges(
  said: Pick<Trajectory, "turns"> | string,
  states: readonly States[],
  params: Fields = {},
): Promise<ReportedChange[]> {
  const run =
    typeof said === "string" ? { turns: [{ role: "agent", text: said, calls: [] } as const] } : withRefusals(said);
  const assertions = assertionsOf(run);
  if (assertions.length === 0 && run.turns.every(({ calls }) => calls.length === 0)) return [];
  const changed = new Map(states.flatMap(changedRows));
  const named = Object.entries(params).map(([name, value]) => namedId(ownerOfId(name) || name, textOf(value)));
  const about = [...named, ...[...changed.values()].flat()];
  const writes = claimedChanges(run, { assertions, saidDone: true, actionFor: () => undefined, about });
  if (writes.length === 0) return [];
  // Most runs report no change, and a stop hook should not pay for loading the matcher then.
  const { checkWrites } = await import("./snapshot-match.ts");
  return checkWrites(
    writes,
    states.map(({ afterFile }) => afterFile),
    changed,
    typeof said !== "string",
  );
}

/** The ids of the rows that changed in each table. They say which row is meant by "I put the ticket on hold". */
function changedRows({ beforeFile, afterFile }: States): [table: string, ids: NamedId[]][] {
  const pair = new SnapshotPair(beforeFile, afterFile);
  try {
    const structure = pair.tables.find(({ name, after }) => isStructure(name, after?.fields ?? []));
    const parts = [...(structure?.differing([], false) ?? [])];
    const altered = new Set(parts.map(({ before, after }) => fieldOf(after ?? before ?? {}, "table_name")));
    return pair.tables.flatMap((table): [string, NamedId[]][] => {
      const [key = ""] = table.after?.key ?? [];
      const ids: NamedId[] = [];
      for (const { before, after } of table.differing([], false)) {
        if (ids.push(namedId(table.name, textOf(fieldOf(after ?? before ?? {}, key)))) >= MOST_CHANGED) break;
      }
      // A table whose structure changed is left out, so that it is not taken for an idle one.
      return table === structure || (ids.length === 0 && altered.has(table.name)) ? [] : [[table.name, ids]];
    });
  } finally {
    pair.close();
  }
}

function namedId(name: string, id: string): NamedId {
  const word = wordsOf(name).at(-1) ?? "";
  return { noun: stem(word), word, id };
}
