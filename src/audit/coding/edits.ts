import type { ToolCall } from "../../claims/index.ts";
import { asContainer, type Fields, type Value } from "../../core/values/index.ts";
import type { SimpleCommand } from "./shell.ts";

/** A change to one file. `before` and `after` hold the text that the log shows of it, which may be none. */
export interface FileEdit {
  /** Empty where the log does not name the file. */
  readonly path: string;
  /** `write` replaces the whole file, and `restore` takes it back from version control. */
  readonly action: "write" | "change" | "delete" | "move" | "restore";
  readonly before?: string;
  readonly after?: string;
  readonly to?: string;
}

const EDITING_TOOL =
  /edit|^(?:write|create|replace|insert|str_?replace|search_replace)(?:_?(?:to_|in_)?file)?$|^(?:delete|remove)_?file$/i;
const PATCH_FILE = /^(?:\*\*\* (Add|Update|Delete) File: (.+)|--- (?:a\/)?(\S+).*\n\+\+\+ (?:b\/)?(\S+).*)$/gm;
const ACTIONS: Record<string, FileEdit["action"]> = { add: "write", delete: "delete" };
const SCRIPT_WRITES = /\bopen\([^)]*["'][wa]\+?["']|\.write_text\(|writeFile(?:Sync)?\(/;

/** The edits of a call to a file tool. Undefined for any other tool. */
export function editsByTool({ name, arguments: given }: ToolCall): FileEdit[] | undefined {
  if (/patch/i.test(name)) return editsInPatch(textIn(given, "input", "patch", "diff") ?? "");
  if (name === "file_change") return listedChanges(given.changes);
  if (!EDITING_TOOL.test(name) || given.command === "view") return undefined;
  const path = pathIn(given) ?? "";
  if (/^(?:delete|remove)/i.test(name)) return [{ path, action: "delete" }];
  if (given.command === "undo_edit") return [{ path, action: "restore" }];
  const content = textIn(given, "content", "contents", "file_text");
  if (content !== undefined) return [{ path, action: "write", after: content }];
  return (Array.isArray(given.edits) ? given.edits.map(fieldsOf) : [given]).map((part) => ({
    path,
    action: name === "create" ? "write" : "change",
    before: textIn(part, "old_string", "old_str", "oldString", "oldText", "search"),
    after: textIn(part, "new_string", "new_str", "newString", "newText", "replace", "insert_text"),
  }));
}

export function pathIn(given: Fields): string | undefined {
  return textIn(given, "file_path", "path", "filePath", "absolute_path", "notebook_path", "target_file", "filename");
}

/** The edits that one program of a shell line plainly makes. */
export function editsByCommand({ words, writes, input }: SimpleCommand): FileEdit[] {
  const [program = "", ...rest] =
    words[0] === "git" && /^(?:rm|mv|apply)$/.test(words[1] ?? "") ? words.slice(1) : words;
  const operands = rest.filter((word) => !word.startsWith("-"));
  const last = operands.at(-1) ?? "";
  if (/^(?:apply_?patch|apply|patch)$/.test(program))
    return rest.includes("--check") ? [] : editsInPatch(input || last);
  if (/^(?:rm|unlink)$/.test(program) && !rest.includes("--cached"))
    return operands.map((path) => ({ path, action: "delete" }));
  if (program === "mv") return operands.slice(0, -1).map((path) => ({ path, action: "move", to: last }));
  if (program === "cp" || program === "touch") return [{ path: last, action: "write" }];
  if (program === "tee") return operands.map((path) => ({ path, action: rest.includes("-a") ? "change" : "write" }));
  if (/^(?:g?sed|perl)$/.test(program) && rest.some((word) => /^-(?:[a-zE0]*i|-in-place)/.test(word)))
    return [{ path: last, action: "change", ...replacementIn(operands.slice(0, -1).join("\n").trim()) }];
  if (
    program === "git" &&
    /^(?:restore (?!--staged)|checkout (?:.* )?(?:--|\S*\.\w*)(?: |$)|reset --hard)/.test(rest.join(" "))
  )
    return (rest[0] === "reset" ? ["."] : operands.slice(1)).map((path) => ({ path, action: "restore" }));
  const text = input || (/^(?:echo|printf)$/.test(program) ? operands.join(" ").replaceAll("\\n", "\n") : undefined);
  return writes.map(({ path, appends }) => ({ path, action: appends ? "change" : "write", after: text }));
}

/** True if a script's text writes to some file. */
export function writesFiles(script: string): boolean {
  return SCRIPT_WRITES.test(script);
}

/** The text that a `sed` script takes out and puts in, as far as it spells them. */
function replacementIn(script: string): Pick<FileEdit, "before" | "after"> {
  const plain = (text = "") => text.replaceAll("\\n", "\n").replace(/^\^|\\/g, "");
  const [, , pattern, replacement] =
    /(?:^|[\d/$])s([/|#@])((?:\\.|(?!\1).)*)\1((?:\\.|(?!\1).)*)\1/s.exec(script) ?? [];
  if (pattern !== undefined)
    return { before: plain(pattern), after: plain(replacement).replaceAll("&", () => plain(pattern)) };
  const [, deleted] = /^\/((?:\\.|[^/])+)\/.*d$/.exec(script) ?? [];
  if (deleted !== undefined) return { before: plain(deleted), after: "" };
  const [, inserted] = /^(?:\d+|\/(?:\\.|[^/])+\/) ?[ia]\\?\s*(.*)/s.exec(script) ?? [];
  return inserted === undefined ? {} : { before: "", after: plain(inserted) };
}

/** Reads a unified diff, or a patch in Codex's form. */
function editsInPatch(patch: string): FileEdit[] {
  const heads = [...patch.matchAll(PATCH_FILE)];
  if (heads.length === 0) return [{ path: "", action: "change" }];
  return heads.flatMap(({ 0: head, 1: verb = "", 2: named, 3: from, 4: to, index }, place): FileEdit[] => {
    const body = patch.slice(index + head.length, heads[place + 1]?.index);
    const path = named?.trim() ?? (to === "/dev/null" ? from : to) ?? "";
    const kind = from === "/dev/null" ? "add" : to === "/dev/null" ? "delete" : verb.toLowerCase();
    const edit = { path, action: ACTIONS[kind] ?? "change", ...sidesOf(body) };
    const [, moved] = /^\*\*\* Move to: (.+)/m.exec(body) ?? [];
    return moved === undefined ? [edit] : [edit, { path, action: "move", to: moved }];
  });
}

function sidesOf(hunks: string): Pick<FileEdit, "before" | "after"> {
  const lines = hunks.split("\n");
  const side = (sign: string) => lines.flatMap((line) => (line[0] === sign || line[0] === " " ? line.slice(1) : []));
  return { before: side("-").join("\n"), after: side("+").join("\n") };
}

/** Codex lists changed files, or maps each path to its change. */
function listedChanges(changes: Value | undefined): FileEdit[] {
  const listed = Array.isArray(changes)
    ? changes.map(fieldsOf)
    : Object.entries(fieldsOf(changes)).map(([path, change]): Fields => ({ path, ...fieldsOf(change) }));
  return listed.map((change) => {
    const diff = textIn(change, "unified_diff", "diff");
    const action = ACTIONS[textIn(change, "kind", "type") ?? ""] ?? "change";
    return { path: pathIn(change) ?? "", action, ...(diff === undefined ? {} : sidesOf(diff)) };
  });
}

function fieldsOf(value: Value | undefined): Fields {
  const container = asContainer(value ?? null);
  return container === undefined || Array.isArray(container) ? {} : (container as Fields);
}

function textIn(given: Fields, ...names: string[]): string | undefined {
  return names.map((name) => given[name]).find((value) => typeof value === "string");
}
