import { createScanner, getNodeValue, type Node, type ParseError, parseTree, printParseErrorCode } from "jsonc-parser";
import { DonewhenError } from "../../core/errors.ts";
import type { OwnEdit } from "../../run/index.ts";
import { idIn } from "./command.ts";
import type { Host, JsonObject, Moment } from "./hosts.ts";

interface InstalledHook {
  readonly id: string;
  readonly node: Node;
}

const MOMENTS = ["start", "stop"] as const;

type Inserted = NonNullable<OwnEdit["inserted"]>;

// The edits below touch only the member that they add or remove. jsonc-parser's `modify` would also reformat its
// neighbours.

type Insertion = readonly [offset: number, text: string];

/** Refuses settings that a hook cannot be added to without guessing what they mean. */
export function parseSettings(
  text: string,
  host: Host,
  file: string,
  moments: readonly Moment[] = ["stop"],
): JsonObject {
  const errors: ParseError[] = [];
  const root = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const refuse = (offset: number, fault: string): never => {
    const lines = text.slice(0, offset).split("\n");
    const place = `${file}:${lines.length}:${(lines.at(-1)?.length ?? 0) + 1}`;
    throw new DonewhenError("hook_unusable", `${place}: ${fault}. Mend the file and try again. It was not changed.`);
  };
  for (const { offset, error } of errors) {
    const fault = printParseErrorCode(error).replace(/\B(?=[A-Z])/g, " ");
    refuse(offset, `this is not JSON (${fault.toLowerCase()})`);
  }
  if (root === undefined) return {};
  if (root.type !== "object") refuse(root.offset, "the settings must be an object");
  const settings: JsonObject = getNodeValue(root);
  for (const path of moments.map((moment) => host.listPath(moment, settings))) {
    let node: Node | undefined = root;
    for (const [index, key] of path.entries()) {
      node = valueAt(node, key);
      const type = index === path.length - 1 ? "array" : "object";
      if (node !== undefined && node.type !== type) refuse(node.offset, `"${key}" must be an ${type}`);
    }
  }
  return settings;
}

/** Adds the hook by insertions alone, so that uninstalling can restore the file byte for byte. */
export function withHook(
  original: string,
  host: Host,
  entries: Partial<Record<Moment, JsonObject>>,
): { text: string; inserted: Inserted } {
  let text = original;
  const inserted: [number, number][] = [];
  const insert = (insertions: readonly Insertion[]): void => {
    for (const [offset, piece] of insertions) {
      text = text.slice(0, offset) + piece + text.slice(offset);
      inserted.push([offset, piece.length]);
    }
  };
  if (treeOf(text) === undefined) insert([[text.length, /(?:^|\n)$/.test(text) ? "{}\n" : "\n{}\n"]]);
  const root = (): Node => treeOf(text) as Node;
  for (const [key, value] of Object.entries(host.required ?? {})) {
    if (valueAt(root(), key) === undefined) insert(appending(text, root(), value, key));
  }
  for (const moment of MOMENTS) {
    const entry = entries[moment];
    if (entry !== undefined) insert(adding(text, root(), host.listPath(moment, getNodeValue(root())), entry));
  }
  return { text, inserted };
}

function adding(text: string, node: Node, [key, ...rest]: readonly string[], entry: JsonObject): Insertion[] {
  if (key === undefined) return appending(text, node, entry);
  const inner = valueAt(node, key);
  if (inner !== undefined) return adding(text, inner, rest, entry);
  const value = rest.reduceRight<unknown>((nested, name) => ({ [name]: nested }), [entry]);
  return appending(text, node, value, key);
}

export function withoutInsertions(text: string, inserted: Inserted): string {
  return inserted.reduceRight((rest, [offset, length]) => rest.slice(0, offset) + rest.slice(offset + length), text);
}

export function installedHooks(text: string, host: Host): InstalledHook[] {
  const root = treeOf(text);
  if (root?.type !== "object") return [];
  return MOMENTS.map((moment) => host.listPath(moment, getNodeValue(root)))
    .flatMap((path) => path.reduce<Node | undefined>(valueAt, root)?.children ?? [])
    .flatMap((entry) => valueAt(entry, "hooks")?.children ?? entry)
    .flatMap((node) => {
      const id = idIn(valueAt(node, "command")?.value, host);
      return id === undefined ? [] : { id, node };
    });
}

/**
 * Removes donewhen's hooks by parsing. This is for a file that was edited after the install, where the recorded
 * insertions no longer fit.
 */
export function withoutHooks(text: string, host: Host): string {
  const [hook] = installedHooks(text, host);
  return hook === undefined ? text : withoutHooks(removing(text, withEmptiedParents(hook.node, text)), host);
}

/** The outermost member that holds nothing but this hook, not even a comment. */
function withEmptiedParents(member: Node, text: string): Node {
  const container = member.parent;
  if (container?.parent === undefined) return member;
  const around = (outer: Node): string =>
    text.slice(outer.offset, member.offset) + text.slice(member.offset + member.length, outer.offset + outer.length);
  const isProperty = container.parent.type === "property";
  // A `{ matcher, hooks }` group is useless without its `hooks`, so it goes too.
  const isGroup = !isProperty && container.type === "object";
  if (!isGroup && (container.children?.length !== 1 || /\/[/*]/.test(around(container)))) return member;
  return withEmptiedParents(isProperty ? container.parent : container, text);
}

function treeOf(text: string): Node | undefined {
  return parseTree(text, [], { allowTrailingComma: true });
}

/** Of two properties with one name, the last counts, as in every host. */
function valueAt(object: Node | undefined, key: string): Node | undefined {
  if (object?.type !== "object") return undefined;
  return object.children?.findLast(({ children }) => children?.[0]?.value === key)?.children?.[1];
}

/**
 * The insertions that append a member to an object (with a `key`) or a list, in the text's own layout. Later offsets
 * come first, so that applying one does not shift the next.
 */
function appending(text: string, container: Node, value: unknown, key?: string): Insertion[] {
  const last = container.children?.at(-1);
  const close = endOf(container) - 1;
  const inside = text.slice(container.offset, close);
  const isOneLine = last !== undefined && !inside.includes("\n");
  const newline = text.includes("\r\n") ? "\r\n" : "\n";
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? "  ";
  const outer = /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", container.offset) + 1))?.[0] ?? "";
  const label = key === undefined ? "" : `${JSON.stringify(key)}: `;
  const member = isOneLine
    ? ` ${label}${JSON.stringify(value)}`
    : `\n${label}${JSON.stringify(value, null, step)}`.replaceAll("\n", newline + outer + step);
  const closing = isOneLine || inside.includes("\n") ? "" : newline + outer;
  const offset = container.offset + inside.trimEnd().length;
  if (last === undefined) return [[offset, member + closing]];
  if (commaAfter(text, last) !== undefined) return [[offset, `${member},`]];
  return [
    [offset, member],
    [endOf(last), ","],
  ];
}

/** The text without one member of an object or a list. Comments around it stay. */
function removing(text: string, member: Node): string {
  const siblings = member.parent?.children ?? [];
  const previous = siblings[siblings.indexOf(member) - 1];
  const comma = commaAfter(text, member) ?? (previous && commaAfter(text, previous));
  // The line break before the member may end a `//` comment, so it is removed only if another line break follows.
  const endsItsLine = /^,?[ \t]*\r?\n/.test(text.slice(endOf(member)));
  const before = text.slice(0, member.offset);
  const start = (endsItsLine ? before.trimEnd() : before.replace(/[ \t]+$/, "")).length;
  const cuts: [number, number][] = [[start, endOf(member)]];
  if (comma !== undefined) cuts.push([comma, comma + 1]);
  return cuts.sort(([a], [b]) => b - a).reduce((rest, [from, to]) => rest.slice(0, from) + rest.slice(to), text);
}

function endOf({ offset, length }: Node): number {
  return offset + length;
}

function commaAfter(text: string, node: Node): number | undefined {
  const scanner = createScanner(text, true);
  scanner.setPosition(endOf(node));
  scanner.scan();
  return text[scanner.getTokenOffset()] === "," ? scanner.getTokenOffset() : undefined;
}
