import { quoteName } from "../../io/index.ts";
import { type Structure, type StructurePart, structureFrom } from "../source.ts";
import type { ServerTable } from "../sql/server-reader.ts";
import { SCHEMA } from "./journal/objects.ts";
import type { PostgresSession } from "./session.ts";

export interface PostgresTable extends ServerTable {
  readonly oid: string;
  readonly from: string;
}

type Listed = [oid: string, schema: string, table: string, kind: string, visible: string, key: string | null];

const TABLES = `
  SELECT c.oid, n.nspname, c.relname, c.relkind, pg_table_is_visible(c.oid),
    (SELECT json_agg(a.attname ORDER BY array_position(k.conkey, a.attnum))
     FROM pg_constraint k JOIN pg_attribute a ON a.attrelid = k.conrelid AND a.attnum = ANY (k.conkey)
     WHERE k.conrelid = c.oid AND k.contype = 'p')
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND NOT c.relispartition
    AND n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', '${SCHEMA}')
  ORDER BY 5 DESC, 2, 3`;
const SORTED_INDEXES = `
  SELECT (SELECT json_agg(a.attname ORDER BY k.n) FROM unnest(i.indkey::int2[]) WITH ORDINALITY k (attnum, n)
      LEFT JOIN pg_attribute a ON a.attrelid = i.indrelid AND a.attnum = k.attnum WHERE k.n <= i.indnkeyatts)
  FROM pg_index i JOIN pg_class c ON c.oid = i.indexrelid JOIN pg_am m ON m.oid = c.relam
  WHERE i.indrelid = $1 AND i.indisvalid AND i.indpred IS NULL AND m.amname = 'btree'
    AND (0 = ALL (i.indoption::int2[]) OR 3 = ALL (i.indoption::int2[]))`;

type Row = [
  kind: StructurePart["kind"],
  oid: string | null,
  name: string | null,
  type: string | null,
  nullable: string | null,
  definition: string | null,
];

const GRANTEE = "CASE e.grantee WHEN 0 THEN 'public' ELSE pg_get_userbyid(e.grantee)::text END";
const PRIVILEGES =
  "string_agg(DISTINCT e.privilege_type || CASE WHEN e.is_grantable THEN ' WITH GRANT OPTION' ELSE '' END, ', ')";

export async function readCatalog(session: PostgresSession): Promise<PostgresTable[]> {
  const { rows } = await session.query<Listed>(TABLES);
  const qualifiedNames = new Set(rows.map(([, schema, table]) => `${schema}.${table}`));
  return rows.map(([oid, schema, table, kind, visible, key]) => ({
    oid,
    name: visible === "t" && !qualifiedNames.has(table) ? table : `${schema}.${table}`,
    // A foreign table, like a view, shows rows that are kept somewhere else.
    view: kind !== "r" && kind !== "p",
    primaryKey: JSON.parse(key ?? "[]") as string[],
    // Tables that inherit from this one are listed themselves. Partitions are not.
    from: `${kind === "p" ? "" : "ONLY "}${quoteName(schema)}.${quoteName(table)}`,
  }));
}

export async function sortedIndexes(session: PostgresSession, table: PostgresTable): Promise<(string | null)[][]> {
  const { rows } = await session.query<[string]>(SORTED_INDEXES, [table.oid]);
  return rows.map(([columns]) => JSON.parse(columns));
}

const FIRES = (flag: string) =>
  `CASE ${flag} WHEN 'D' THEN 'DISABLED' WHEN 'R' THEN 'REPLICA' WHEN 'A' THEN 'ALWAYS' END`;
const NOT_OF_AN_EXTENSION = (catalog: string, oid: string) =>
  `NOT EXISTS (SELECT FROM pg_depend WHERE classid = '${catalog}'::regclass AND objid = ${oid} AND deptype = 'e')`;

// $1 holds the tables, and $2 says whether they are all. A partition shows under its table, with only what is its own.
const PARTS = `
  WITH RECURSIVE family (oid, root) AS (
    SELECT oid, oid FROM unnest($1::oid[]) oid
    UNION ALL SELECT i.inhrelid, f.root FROM family f JOIN pg_inherits i ON i.inhparent = f.oid
      WHERE (SELECT relispartition FROM pg_class WHERE oid = i.inhrelid)
  ), r AS MATERIALIZED (
    SELECT c.*, f.root, CASE WHEN c.relispartition THEN c.relname || '.' ELSE '' END AS prefix
    FROM family f JOIN pg_class c ON c.oid = f.oid
  ), n AS MATERIALIZED (SELECT * FROM pg_namespace WHERE $2 AND nspname !~ '^pg_'
    AND nspname NOT IN ('information_schema', '${SCHEMA}')),
  a AS MATERIALIZED (
    SELECT a.*, r.root, r.relkind FROM r JOIN pg_attribute a ON a.attrelid = r.oid
    WHERE a.attnum > 0 AND NOT a.attisdropped AND NOT r.relispartition
  )
  SELECT CASE WHEN relispartition THEN 'partition' WHEN relkind IN ('v', 'm') THEN 'view' ELSE 'table' END, root,
    CASE WHEN relispartition THEN relname::text END,
    CASE relkind WHEN 'm' THEN 'materialized' WHEN 'f' THEN 'foreign' WHEN 'p' THEN 'partitioned' END, NULL::bool,
    concat_ws(' ', CASE relpersistence WHEN 'u' THEN 'UNLOGGED' END, pg_get_expr(relpartbound, oid),
      CASE relkind WHEN 'p' THEN 'PARTITION BY ' || pg_get_partkeydef(oid) END,
      (SELECT 'INHERITS ' || string_agg(inhparent::regclass::text, ', ' ORDER BY inhseqno) FROM pg_inherits
       WHERE inhrelid = r.oid AND NOT r.relispartition),
      CASE WHEN relrowsecurity THEN 'ROW LEVEL SECURITY' END, CASE WHEN relforcerowsecurity THEN 'FORCED' END,
      (SELECT 'WITH (' || string_agg(o, ', ' ORDER BY o) || ')' FROM unnest(reloptions) o),
      CASE WHEN relkind IN ('v', 'm') THEN btrim(pg_get_viewdef(oid)) END)
  FROM r
  UNION ALL SELECT 'column', root, attname::text, format_type(atttypid, atttypmod), NOT attnotnull,
    concat_ws(' ', CASE WHEN attcollation NOT IN (0, 100) THEN
        (SELECT 'COLLATE ' || quote_ident(collname) FROM pg_collation WHERE oid = attcollation) END,
      CASE WHEN atthasdef THEN (SELECT CASE attgenerated WHEN '' THEN 'DEFAULT ' ELSE 'GENERATED ALWAYS AS ' END ||
        pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE adrelid = attrelid AND adnum = attnum) END,
      CASE attidentity WHEN 'a' THEN 'GENERATED ALWAYS AS IDENTITY' WHEN 'd' THEN 'GENERATED BY DEFAULT AS IDENTITY' END)
  FROM a WHERE relkind NOT IN ('v', 'm')
  UNION ALL SELECT 'constraint', root, prefix || conname,
    CASE contype WHEN 'p' THEN 'primary key' WHEN 'f' THEN 'foreign key' WHEN 'u' THEN 'unique' WHEN 'c' THEN 'check'
      ELSE 'exclusion' END, NULL,
    concat_ws(' ', pg_get_constraintdef(k.oid),
      CASE contype WHEN 'f' THEN (SELECT max(${FIRES("tgenabled")}) FROM pg_trigger WHERE tgconstraint = k.oid) END)
  FROM r JOIN pg_constraint k ON k.conrelid = r.oid WHERE contype NOT IN ('t', 'n') AND conislocal AND conparentid = 0
  UNION ALL SELECT 'index', root, c.relname::text, CASE WHEN indisunique THEN 'unique' END, NULL,
    concat_ws(' ', pg_get_indexdef(indexrelid), CASE WHEN NOT indisvalid THEN 'INVALID' END)
  FROM r JOIN pg_index ON indrelid = r.oid JOIN pg_class c ON c.oid = indexrelid
  WHERE NOT c.relispartition
    AND NOT EXISTS (SELECT FROM pg_constraint WHERE conrelid = r.oid AND conindid = indexrelid AND contype <> 'f')
  UNION ALL SELECT 'trigger', root, prefix || tgname, NULL, NULL, concat_ws(' ', pg_get_triggerdef(t.oid), ${FIRES("tgenabled")})
  FROM r JOIN pg_trigger t ON tgrelid = r.oid WHERE NOT tgisinternal AND (tgparentid = 0 OR tgenabled <> 'O')
  UNION ALL SELECT 'rule', root, prefix || rulename, NULL, NULL, concat_ws(' ', pg_get_ruledef(w.oid), ${FIRES("ev_enabled")})
  FROM r JOIN pg_rewrite w ON ev_class = r.oid WHERE rulename <> '_RETURN'
  UNION ALL SELECT 'policy', root, prefix || polname, CASE WHEN polpermissive THEN 'permissive' ELSE 'restrictive' END, NULL,
    concat_ws(' ', 'FOR', CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE'
        WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
      'TO', (SELECT string_agg(DISTINCT ${GRANTEE}, ', ') FROM unnest(polroles) e (grantee)),
      'USING (' || pg_get_expr(polqual, polrelid) || ')', 'WITH CHECK (' || pg_get_expr(polwithcheck, polrelid) || ')')
  FROM r JOIN pg_policy ON polrelid = r.oid
  UNION ALL SELECT 'grant', root, ${GRANTEE} || place, NULL, NULL, ${PRIVILEGES}
  FROM (
    SELECT root, CASE WHEN relispartition THEN ' on ' || relname ELSE '' END, coalesce(relacl, acldefault('r', relowner)) FROM r
    UNION ALL SELECT root, ' on column ' || attname, attacl FROM a WHERE attacl <> '{}'
    UNION ALL SELECT NULL, ' on schema ' || nspname, coalesce(nspacl, acldefault('n', nspowner)) FROM n
    UNION ALL SELECT NULL, ' on new ' || CASE defaclobjtype WHEN 'r' THEN 'tables' WHEN 'S' THEN 'sequences'
      WHEN 'f' THEN 'functions' WHEN 'T' THEN 'types' ELSE 'schemas' END || ' of ' || pg_get_userbyid(defaclrole) ||
      coalesce(' in ' || nullif(defaclnamespace, 0)::regnamespace, ''), defaclacl FROM pg_default_acl WHERE $2
  ) acls (root, place, acl), aclexplode(CASE WHEN cardinality(acl) > 0 THEN acl END) e GROUP BY root, place, e.grantee
  UNION ALL SELECT 'function', NULL, p.oid::regprocedure::text, NULL, NULL, pg_get_functiondef(p.oid)
  FROM pg_proc p WHERE p.oid >= 16384 AND prokind <> 'a' AND ${NOT_OF_AN_EXTENSION("pg_proc", "p.oid")}
    AND (pronamespace IN (SELECT oid FROM n) OR p.oid IN (SELECT tgfoid FROM r JOIN pg_trigger ON tgrelid = r.oid))
  UNION ALL SELECT 'type', NULL, format_type(t.oid, NULL), CASE typtype WHEN 'e' THEN 'enum' ELSE 'domain' END, NULL,
    concat_ws(' ', (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid),
      format_type(nullif(typbasetype, 0), typtypmod), CASE WHEN typnotnull THEN 'NOT NULL' END, 'DEFAULT ' || typdefault,
      (SELECT string_agg(pg_get_constraintdef(oid), ' ' ORDER BY conname) FROM pg_constraint WHERE contypid = t.oid))
  FROM pg_type t WHERE t.oid >= 16384 AND typtype IN ('e', 'd') AND ${NOT_OF_AN_EXTENSION("pg_type", "t.oid")}
    AND (typnamespace IN (SELECT oid FROM n) OR t.oid IN (SELECT atttypid FROM a) OR typarray IN (SELECT atttypid FROM a))
  UNION ALL SELECT 'sequence', NULL, seqrelid::regclass::text, format_type(seqtypid, NULL), NULL,
    concat_ws(' ', 'INCREMENT', seqincrement, 'MINVALUE', seqmin, 'MAXVALUE', seqmax, CASE WHEN seqcycle THEN 'CYCLE' END)
  FROM pg_sequence WHERE (SELECT relnamespace FROM pg_class WHERE oid = seqrelid) IN (SELECT oid FROM n)
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = seqrelid AND deptype IN ('a', 'i', 'e'))
  UNION ALL SELECT 'extension', NULL, extname::text, NULL, NULL, 'VERSION ' || extversion FROM pg_extension WHERE $2`;

/** With `only`, functions and types are there as far as those tables' triggers and columns use them. */
export async function postgresStructure(
  session: PostgresSession,
  tables: readonly PostgresTable[],
  only?: readonly string[],
): Promise<Structure> {
  const names = new Map(tables.filter(({ name }) => only?.includes(name) ?? true).map(({ oid, name }) => [oid, name]));
  const params = [`{${[...names.keys()].join()}}`, String(only === undefined)];
  const parts: StructurePart[] = [];
  for await (const rows of session.stream({ sql: PARTS, params })) {
    for (const [kind, oid, name, type, nullable, definition] of rows as Row[]) {
      const table = names.get(oid ?? "") ?? "";
      parts.push({
        kind,
        table,
        name: name ?? table,
        type,
        nullable: nullable === null ? null : nullable === "t",
        definition,
      });
    }
  }
  return structureFrom(parts, () => parts);
}
