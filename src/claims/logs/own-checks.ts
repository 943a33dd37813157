import { posix } from "node:path";
import { shellWord } from "../../core/values/index.ts";
import { callsOf, type ToolCall, type Trajectory } from "./trajectory.ts";
import { callEffect, isWrite } from "./words/verbs.ts";

const EDITOR_TOOL = /editor$/i;
const NOT_OVER = /^(?:Process running with session|Command running in background)/m;

const SHELL_TOOL = /bash|shell|terminal|^(?:exec|execute|run)(?:_?(?:command|cmd))?$|^command_execution$/i;
/** These keep one shell open, so that a `cd` lasts. */
const LASTING_SHELL = /^(?:Bash|terminal|execute_bash)$/;
const WRAPPED = /^(?:\S*\/)?(?:ba|z|da)?sh -l?c (?:'([^']*)'|"((?:[^"\\$`]|\\["\\$`])*)"|([^\s'"]+))$/;
const SHELL = /^(?:\S*\/)?(?:ba|z|da)?sh$/;
const LEADING_CD = /^cd +(?:"([^"$]+)"|'([^']+)'|([^\s;&|$~]+)) *(?:&& *|$)/;

/** `other` is a command that is not known to check the work or to edit it. It is never run again. */
type Purpose = "checks" | "edits" | "other";

const LONGEST_COMMAND = 4000;
const QUOTED = /'[^']*'|"(?:[^"\\]|\\.)*"/g;
const HARMLESS_REDIRECT = /\d?>&\d|[\d&]?>\s*\/dev\/null/g;
const SEPARATOR = /&&|\|\||[;|&\n]/;
const PREFIX =
  /^(?:\w+=\S*|time|env|timeout \S+|npx(?: --no-install)?|bunx|(?:uv|poetry|pipenv) run|(?:bundle|pnpm|npm) exec|python[\d.]* -m) +/;

const EDITS =
  /^(?:sudo|rm|rmdir|mv|cp|mkdir|touch|tee|ln|chmod|patch|apply_patch|truncate|dd|(?:sed|perl) (?:.* )?-\w*i\w*|git (?:apply|am|checkout|switch|restore|reset|revert|merge|rebase|pull|stash|clean|cherry-pick|rm|mv)|(?:npm|pnpm|yarn|bun|pip3?|uv|uv pip|poetry|cargo|go|gem|bundle|composer|apt|apt-get|brew) (?:install|i|ci|add|get|remove|uninstall|update|upgrade|sync))(?: |$)|--(?:fix|write|update-?[sS]napshots?|in-place)\b|^(?:jest|vitest|npm|pnpm|yarn) .*-u\b|^(?:black|isort|ruff format|cargo fmt|go fmt)\b(?!.*--check)|^(?:make|npm|pnpm|yarn)(?: run)? (?:\S+:)?(?:fmt|format|fix)$/;
const RUNNERS =
  /^(?:\S*\/)?(?:pytest|py\.test|unittest|tox|nox|jest|vitest|mocha|ava|rspec|phpunit|ctest|bats|tsc|mypy|pyright|eslint|flake8|pylint|rubocop|shellcheck|py_compile|compileall|ruff check|biome (?:check|lint|ci)|playwright test|(?:black|prettier|ruff format|cargo fmt) .*--check|(?:cargo|go|dotnet|swift|deno|mix|zig) (?:test|build|check|vet|clippy|run|lint)|cmake --build|(?:mvnw?|gradlew?) (?:.* )?(?:test|verify|check|build|compile))(?: |$)/;
const TASKS =
  /^(?:make(?: -\S+)*$|(?:npm|pnpm|yarn|bun|make|just|rake)(?: run| -\S+)* (?:t|start|all|(?:test|check|lint|build|typecheck|type-check|verify|demo|example|smoke|e2e|spec)\S*)(?: |$))/;
const PROGRAM =
  /^(?:(?:node|python[\d.]*|ruby|php|bash|sh|tsx|bun)(?: --?[a-z-]{2,})* (?:--test|[\w./-]+\.\w+)|\.\/[\w./-]+)(?: |$)/;
const ASSERTIONS = /^(?:test|\[|diff|cmp|grep -\w*q\w*) /;
const NEUTRAL = /^(?:cd|echo|printf|export|cat|ls|pwd|set|(?:source|\.) \S*\/activate)(?: |$)/;
/** A script or a target whose name says that it changes something. */
const ACTS =
  /(?:^|[^a-z])(?:deploy|publish|release|push|install|uninstall|setup|migrate|migration|seed|delete|remove|drop|clean|cleanup|reset|purge|upload|send|write|edit|patch|fix|update|apply|create|generate|refund|watch|serve|server)(?![a-z])/i;

/** Asks whether a program is installed or a service is up, and changes nothing. */
const PROBES = new RegExp(
  [
    /[\w./+-]+(?: [a-z][\w-]*)? (?:--help|--version|-version)/,
    /(?:which|command -v|ldd|pgrep|pidof|pg_isready|dpkg -[sl]|pip3? (?:show|check))(?: .*)?/,
    /(?:nginx -t|apache2?ctl (?:-t|configtest)|sshd -t|service \S+ status)/,
    /python[\d.]* -c import_[\w.]*(?:[a-z\d]|_print_[\w.]*)/,
    /(?:curl(?: -[fsSILikv]+| --(?:fail|silent))*|wget(?: -q| -q?O ?-| --spider)+) (?:https?[:_]\/\/)?(?:localhost|127\.0\.0\.1)\S*/,
  ]
    .map(({ source }) => `^${source}$`)
    .join("|"),
);

/**
 * The commands with which the agent tried its work after its last edit, and which passed the last time they ran. Where
 * the work is a machine, `probes` of what is installed on it count too.
 */
export function ownChecks(trajectory: Pick<Trajectory, "turns" | "metadata">, { probes = false } = {}): string[] {
  const passed = new Set<string>();
  const { cwd } = trajectory.metadata;
  const commandOf = commandReader(typeof cwd === "string" ? cwd : undefined);
  for (const call of callsOf(trajectory)) {
    const command = commandOf(call);
    if (command === undefined) {
      if (!call.failed && edits(call)) passed.clear();
      continue;
    }
    const purpose = commandPurpose(command, probes);
    if (purpose === "edits") passed.clear();
    else if (purpose === "checks" && hasPassed(call)) passed.add(command);
    else passed.delete(command);
  }
  return [...passed];
}

function edits(call: ToolCall): boolean {
  return EDITOR_TOOL.test(call.name) ? call.arguments.command !== "view" : isWrite(callEffect(call.name));
}

function hasPassed({ failed, result, arguments: sent }: ToolCall): boolean {
  return !failed && result !== undefined && sent.run_in_background !== true && !NOT_OVER.test(result);
}

/** Follows an agent's shell calls, and spells each so that it runs the same from the top of the workspace. */
export function commandReader(workspace: string | undefined): (call: ToolCall) => string | undefined {
  let lasting = ".";
  const within = (from: string, to: string) => {
    const path = posix.isAbsolute(to) ? to : posix.join(from, to);
    return workspace !== undefined && `${path}/`.startsWith(`${workspace}/`)
      ? posix.join(".", path.slice(workspace.length))
      : path;
  };
  return (call) => {
    const command = SHELL_TOOL.test(call.name) ? commandText(call) : undefined;
    if (command === undefined) return undefined;
    const workdir = call.arguments.workdir ?? call.arguments.dir_path;
    const [cd = "", double, single, bare] = LEADING_CD.exec(command) ?? [];
    const folder = within(
      within(lasting, typeof workdir === "string" ? workdir : "."),
      double ?? single ?? bare ?? ".",
    );
    const rest = command.slice(cd.length);
    if (LASTING_SHELL.test(call.name) && (rest !== "" || !call.failed)) lasting = folder;
    return /^\.\/?$/.test(folder) ? rest : `cd ${shellWord(folder)} && ${rest}`;
  };
}

function commandText({ arguments: sent }: ToolCall): string | undefined {
  const command = sent.command ?? sent.cmd ?? sent.keystrokes ?? sent.input;
  if (typeof command === "string") {
    const [, single, double, bare] = WRAPPED.exec(command.trim()) ?? [];
    return single ?? double?.replace(/\\(.)/g, "$1") ?? bare ?? command.trim();
  }
  if (!Array.isArray(command)) return undefined;
  const words = command.map(String);
  const isWrapped = words.length === 3 && SHELL.test(words[0] ?? "") && /^-l?c$/.test(words[1] ?? "");
  return isWrapped ? words[2] : words.map(shellWord).join(" ");
}

/** What a shell command is for. Checks are run again, so only what is known to be one counts. */
export function commandPurpose(command: string, probes = false): Purpose {
  // A command this long is writing the content of a file, and the patterns would be slow on it.
  if (command.length > LONGEST_COMMAND) return "edits";
  const bare = command
    .replace(QUOTED, (text) => (/^".*(?:\$\(|`)/s.test(text) ? "$(" : text.replace(/[^\w./-]/g, "_").slice(1, -1)))
    .replace(HARMLESS_REDIRECT, "");
  const steps = bare
    .split(SEPARATOR)
    .map(withoutPrefixes)
    .filter((step) => step !== "");
  if (steps.some((step) => EDITS.test(step)) || />(?!\s*\/tmp\/)/.test(bare)) return "edits";
  // After `|`, `;` or `||` the exit code is another command's, so that a failure would have looked like a pass.
  if (/[|;&\n<>`]|\$\(/.test(bare.replaceAll("&&", "").trim())) return "other";
  const work = steps.filter((step) => !NEUTRAL.test(step));
  return work.length > 0 && work.every((step) => isCheck(step) || (probes && PROBES.test(step))) ? "checks" : "other";
}

function isCheck(step: string): boolean {
  if (ASSERTIONS.test(step)) return true;
  if (RUNNERS.test(step))
    return !/ (?:deploy|publish|install|--watch)\b/.test(step) && !(/ run\b/.test(step) && ACTS.test(step));
  return (TASKS.test(step) || PROGRAM.test(step)) && !ACTS.test(step.replace(/\S*\btests?[_/.]\S*/g, ""));
}

function withoutPrefixes(step: string): string {
  const rest = step.trim().replace(PREFIX, "");
  return rest === step ? rest : withoutPrefixes(rest);
}
