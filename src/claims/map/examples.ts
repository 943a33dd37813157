import { textOf } from "../../core/values/index.ts";
import { isScalar } from "../extract/answers.ts";
import { type ClaimedChange, partsOf, type WriteParts } from "../extract/claimed-change.ts";
import { meaningOf } from "../extract/tool-meaning.ts";
import type { AuditMap } from "./audit-map.ts";

export interface Example {
  readonly write: ClaimedChange;
  readonly parts: WriteParts;
}

const ENOUGH = 300;
const MOST_FORMS = 100;

/** The first changes of each tool, and later ones with other arguments. The map is inferred from these. */
export class Examples {
  readonly byTool = new Map<string, Example[]>();
  /** The kinds of record that tools and ids are named for. */
  readonly nouns = new Set<string>();
  /** What the examples send, in lower case, to be looked for in every column. */
  readonly values = new Set<string>();
  private readonly forms = new Map<string, Set<string>>();
  private readonly given: AuditMap["tools"];

  constructor(given: AuditMap["tools"] = {}) {
    this.given = given;
  }

  /** Gives the change's parts, which every caller needs too. */
  add(write: ClaimedChange): WriteParts {
    const parts = partsOf(write, this.given[write.tool]?.id);
    const examples = this.byTool.get(write.tool) ?? [];
    const forms = this.forms.get(write.tool) ?? new Set();
    const form = parts.given.reduce((paths, { path }) => `${paths} ${path}`, write.basis as string);
    if (examples.length >= ENOUGH && (forms.has(form) || forms.size >= MOST_FORMS)) return parts;
    this.forms.set(write.tool, forms.add(form));
    this.byTool.set(write.tool, examples);
    examples.push({ write, parts });
    for (const noun of meaningOf(write.phrase).nouns) this.nouns.add(noun);
    for (const { noun, inResult, isGuess } of parts.ids) if (!inResult && !isGuess && noun !== "") this.nouns.add(noun);
    for (const value of parts.given.flatMap((leaf) => leaf.value))
      if (isScalar(value)) this.values.add(textOf(value).toLowerCase());
    return parts;
  }
}

/** True if only the records can show that a tool writes. They need not, once it answers `true` to a change that is told. */
export function mayOnlyRead(examples: readonly Example[]): boolean {
  return examples.every(
    ({ write, parts }) => write.mayRead && !(write.quote && Object.values(parts.echo ?? {})[0] === true),
  );
}
