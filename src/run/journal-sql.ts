import type { Contract, Source } from "../core/contract/index.ts";
import { DonewhenError } from "../core/errors.ts";
import { loadContract } from "../io/load-contract.ts";
import { decoded, environment, journalSql, locationOf } from "../sources/index.ts";

export interface JournalSqlOptions {
  readonly remove?: boolean;
  readonly source?: string;
  readonly reader?: readonly string[];
}

const URL_USER = /^postgres(?:ql)?:\/\/([^:@/?]+)[^/?]*@/;
const NO_READER =
  "The source's URL names no user here, so this SQL lets nobody but its owner read the journal. Set the URL's variables, or pass --reader ROLE.";

/** The SQL that installs or removes the journal of a contract's source. Nothing is connected to. */
export async function journalSqlOf(
  input: string,
  options: JournalSqlOptions,
): Promise<{ sql: string; warnings: string[] }> {
  const { source, role } = journaledSource((await loadContract(input)).contract, options.source);
  const { installSql, removeSql } = await journalSql();
  if (options.remove) return { sql: removeSql(), warnings: [] };
  const readers = options.reader ?? usersOf(source);
  return { sql: installSql(role, readers), warnings: readers.length === 0 ? [NO_READER] : [] };
}

function journaledSource({ sources }: Contract, name: string | undefined): { source: Source; role: string } {
  const all = sources.flatMap((source) =>
    source.journal && "role" in source.journal ? { source, role: source.journal.role } : [],
  );
  const names = all.map(({ source }) => source.name).join(", ");
  if (all.length === 0)
    throw new DonewhenError(
      "usage",
      "No source of this contract has a journal to install. Add journal: { role: NAME } to a PostgreSQL source.",
    );
  const [chosen, other] = all.filter(({ source }) => source.name === (name ?? source.name));
  if (chosen === undefined || other !== undefined)
    throw new DonewhenError("usage", `Pass --source with one of: ${names}.`);
  return chosen;
}

/** Whoever applies the SQL often lacks the URL, and a URL with parameters is known only in a run. */
function usersOf(source: Source): string[] {
  try {
    const { target } = locationOf(source, { run: "", params: {} }, ".");
    const inUrl = URL_USER.exec(target)?.[1];
    const user =
      new URLSearchParams(target.split("?")[1]).get("user") ?? (inUrl && decoded(inUrl)) ?? environment().PGUSER;
    return user ? [user] : [];
  } catch {
    return [];
  }
}
