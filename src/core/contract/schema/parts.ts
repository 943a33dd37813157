import { z } from "zod";
import { suggest } from "../../errors.ts";
import { DURATION } from "../../values/time.ts";
import { CHANGES } from "../selector.ts";

/** An object whose unknown keys are refused, each with the nearest valid one. */
export function section<Shape extends z.ZodRawShape>(shape: Shape, advice = "") {
  return z.strictObject(shape, {
    error: (issue) => {
      const [key] = issue.code === "unrecognized_keys" ? issue.keys : [];
      return key === undefined ? undefined : `unknown key "${key}".${suggest(key, Object.keys(shape))}${advice}`;
    },
  });
}

export function optional<Schema extends z.ZodType>(schema: Schema, description: string) {
  return schema.optional().describe(description);
}

export function oneOrMore<Schema extends z.ZodType>(schema: Schema) {
  return z.union([schema, z.array(schema).min(1)]);
}

export const text = z.string().min(1);
export const fieldList = z.union([text, z.array(text)]);
export const identifier = z
  .string()
  .regex(/^[A-Za-z_]\w*$/, "a name takes letters, digits and _, and starts with a letter");
export const sourceName = z
  .string()
  .regex(/^[\p{L}_][\p{L}\p{N}_-]*$/u, "a source's name takes letters, digits, _ and -");
export const duration = z.string({ error: "write a duration with its unit, such as 5s, 10m or 24h" }).regex(DURATION);
const bound = z.union([z.number(), z.string()]);
export const scalar = z.union([z.string(), z.number(), z.boolean()]);

const digest = z.string().regex(/^[0-9a-f]{64}$/, "write 64 hex digits, in lower case");

const tests = {
  is: optional(z.unknown(), "Equals this literal, which may be an object."),
  in: optional(z.union([z.array(z.unknown()), z.string()]), "Equals one of these."),
  like: optional(bound, "The same text, ignoring case and spacing."),
  contains: optional(z.unknown(), "Text that holds this text, or a list that holds this item or these items."),
  matches: optional(z.string(), "An RE2 pattern, found anywhere in the text."),
  glob: optional(z.string(), "A glob that the whole text fits."),
  sha256: optional(
    oneOrMore(digest),
    "Text with this SHA-256, or one of these, for a value that is not to be written down.",
  ),
  gt: optional(bound, "More than this number, or after this time."),
  gte: optional(bound, "At least this number or time."),
  lt: optional(bound, "Less than this number, or before this time."),
  lte: optional(bound, "At most this number or time."),
  near: optional(bound, "No further than `within` from this number or time."),
  within: optional(bound, "The absolute tolerance of `near`: a number, or a duration."),
  present: optional(z.boolean(), "Is not null."),
  unordered: optional(z.union([z.array(z.unknown()), z.string()]), "These items, in any order."),
};

/** Written out, since the type of a schema that refers to itself cannot be inferred. */
type MatcherDocument =
  | string
  | number
  | boolean
  | null
  | Date
  | unknown[]
  | (z.infer<z.ZodObject<typeof tests>> & { not?: MatcherDocument; was?: MatcherDocument });

const matcher: z.ZodType<MatcherDocument> = z
  .lazy(() => z.union([scalar, z.null(), z.array(z.unknown()), operators]))
  .meta({ id: "matcher", description: "A literal, a list, or an object of tests that must all hold." });

export const operators = section(
  {
    ...tests,
    not: optional(matcher, "Does not match."),
    was: optional(matcher, "The value at the seal matches."),
  },
  " To look inside a field, write a dotted path; to compare a whole object, put it under is.",
);

export const conditions = z.record(text, matcher);
export const where = oneOrMore(conditions).meta({ id: "where" });

export const recordSelector = {
  record: optional(text, "SOURCE.TABLE"),
  where: optional(where, "Which rows. A list means any of them."),
  change: optional(oneOrMore(z.enum(CHANGES)), "What happened to them. Default: any row that exists now."),
};
