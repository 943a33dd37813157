/** One program of a shell line, with its quotes removed. */
export interface SimpleCommand {
  /** Without assignments and launchers such as `npx`, and with the program's folder left off. */
  readonly words: readonly string[];
  /** Files that its output goes to. */
  readonly writes: readonly { readonly path: string; readonly appends: boolean }[];
  /** Its here-document. */
  readonly input: string;
  /** The operator that follows it. Empty at the end of the line. */
  readonly next: string;
}

const HERE_DOCUMENT = /(?<!<)<<-?[ \t]*\\?(["']?)(\w+)\1([^\n]*)\n(.*?)(?:^[ \t]*\2[ \t]*$|$(?!\n))/gms;
const TOKEN = /#[^\n]*|&&|\|\||\|&?|\d?>&[\d-]|[\d&]?>>?|[;&\n()]|(?:'[^']*'|"(?:[^"\\]|\\.)*"|\\.|[^\s'"\\;&|>()])+/gs;
const QUOTING = /'([^']*)'|"((?:[^"\\]|\\.)*)"|\\(.)/gs;
const OPERATOR = /^(?:&&|\|\||\|&?|[;&\n])$/;
const LAUNCHER =
  /^(?:\w+=\S*|[{}!]|do|done|then|else|fi|if|time|env|sudo|nice|nohup|exec|xvfb-run|timeout(?: -\S+)* \S+|[nb]u?[np]x(?: -\S+)*|(?:uv|poetry|pipenv|pdm|hatch|coverage) run(?: --(?:with|extra|group|project|python) \S+| -\S+)*|(?:bundle|pnpm|npm) exec(?: --)?|(?:\S*\/)?python[\d.]*(?: -[WX] \S+| -(?![mc])\S+)* -m)(?: |$)/;
const LONGEST_LAUNCHER = 12;
const LONGEST_WORD = 200;
const INPUT_MARK = "\0";

/** Splits a shell line into its programs. It expands nothing, and reads loops and subshells as plain sequences. */
export function simpleCommands(line: string): SimpleCommand[] {
  const inputs: string[] = [];
  const text = line
    .replace(HERE_DOCUMENT, (_, _quote, _name, rest: string, body: string) => {
      return ` ${INPUT_MARK}${inputs.push(body) - 1} ${rest}`;
    })
    .replaceAll("\\\n", " ");
  const commands: SimpleCommand[] = [];
  let open = emptyCommand();
  let redirect: string | undefined;
  for (const token of [...(text.match(TOKEN) ?? []), ""]) {
    if (token === "" || OPERATOR.test(token)) {
      const words = withoutLaunchers(open.words);
      if (words.length > 0 || open.writes.length > 0) commands.push({ ...open, words, next: token });
      open = emptyCommand();
    } else if (/^[\d&]?>>?$/.test(token)) redirect = token;
    else if (redirect !== undefined) {
      open.writes.push({ path: unquoted(token), appends: redirect.endsWith(">>") });
      redirect = undefined;
    } else if (token.startsWith(INPUT_MARK)) open.input = inputs[Number(token.slice(1))] ?? "";
    else if (!/^(?:[#()]|\d?>&)/.test(token)) open.words.push(unquoted(token));
  }
  return commands.flatMap(unwrapped);
}

function emptyCommand(): { words: string[]; writes: SimpleCommand["writes"][number][]; input: string } {
  return { words: [], writes: [], input: "" };
}

function unquoted(word: string): string {
  return word.replace(
    QUOTING,
    (_, single, double, escaped) => single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped,
  );
}

function withoutLaunchers(words: readonly string[]): string[] {
  let from = 0;
  for (;;) {
    const [launcher] = LAUNCHER.exec(lineOf(words.slice(from, from + LONGEST_LAUNCHER))) ?? [];
    if (launcher === undefined) break;
    from += launcher.trim().split(" ").length;
  }
  // `bin/test` is a runner, while `test` is the shell's own.
  return words.slice(from).map((word, index) => (index === 0 ? word.replace(/^.*\/(?!test$)/, "") : word));
}

/** Words as one line, in which only the gaps between them are spaces. */
export function lineOf(words: readonly string[]): string {
  return words.map((word) => word.slice(0, LONGEST_WORD).replace(/\s/g, "_")).join(" ");
}

/** The programs inside `sh -c "…"`. */
function unwrapped(command: SimpleCommand): SimpleCommand[] {
  const [program = "", flag = "", script] = command.words;
  if (!/^(?:ba|z|da)?sh$/.test(program) || !/^-l?c$/.test(flag) || script === undefined) return [command];
  return simpleCommands(script).map((inner, index, all) =>
    index === all.length - 1 ? { ...inner, next: command.next } : inner,
  );
}
