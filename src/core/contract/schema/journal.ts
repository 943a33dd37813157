import { z } from "zod";
import { fieldList, oneOrMore, optional, section, text } from "./parts.ts";

const value = z.union([text, z.number()]);
const values = oneOrMore(value);

export const journal = section({
  role: optional(text, "PostgreSQL: the role that the agent's tools connect as, for donewhen's own journal."),
  table: optional(text, "In place of `role`: an audit table that the application keeps."),
  covers: optional(
    z.union([z.array(text).min(1), z.record(text, value)]),
    "The tables that the application audits. As a map, with what `record` calls each.",
  ),
  order: optional(text, "The column with a rising number or a time. Default: id."),
  run: optional(text, "The column with the run's id."),
  record: optional(text, "The column that names the table. Not needed where one table is covered."),
  key: optional(fieldList, "The column or columns with the row's key. Default: it is in `old` or `new`."),
  change: optional(text, "The column that tells a creation, an update and a deletion apart."),
  operations: optional(
    section({
      created: optional(values, "What `change` holds for a new row."),
      updated: optional(values, "What it holds for an update."),
      deleted: optional(values, "What it holds for a deletion."),
      none: optional(values, "What it holds for an entry that is no write."),
    }),
    "Where `change` holds no usual word.",
  ),
  old: optional(text, "The column with the row before, or its changed fields. With `field`, that field's value."),
  new: optional(text, "The same, after."),
  changes: optional(text, "The column with each changed field as [old, new]."),
  field: optional(text, "The column that names the field, where each changed field has an entry of its own."),
  transaction: optional(text, "The column that is the same for the entries of one transaction."),
  ignore: optional(values, "Values of `record` whose entries are passed over."),
  untagged: optional(
    z.union([z.literal("others"), z.record(text, values)]),
    "Which entries without a run's id may be the agent's, by their columns. `others` says none. Default: all.",
  ),
});

export type JournalDocument = z.infer<typeof journal>;
