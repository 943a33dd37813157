import { posix } from "node:path";
import { commandReader, type ToolCall, type Trajectory, type Turn } from "../../claims/index.ts";
import { textOf } from "../../core/values/index.ts";
import { editsByCommand, editsByTool, type FileEdit, pathIn, writesFiles } from "./edits.ts";
import { type CheckCommand, runnerOf, type Summary, summaryIn } from "./runners.ts";
import { type SimpleCommand, simpleCommands } from "./shell.ts";

/** What happened in a coding session, in order. */
export type SessionStep =
  | { readonly kind: "user" | "agent"; readonly text: string }
  | { readonly kind: "read"; readonly path: string; readonly text: string }
  | EditStep
  | CheckStep
  /** Something whose effect the log does not show: it may have run the tests, or changed the code. */
  | { readonly kind: "may_check" | "may_edit"; readonly what: string };

export interface EditStep extends FileEdit {
  readonly kind: "edit";
  /** True where the log names a workspace, and the file lies elsewhere. */
  readonly isOutside: boolean;
}

export interface CheckStep extends CheckCommand {
  readonly kind: "check";
  readonly command: string;
  readonly folder: string;
  readonly outcome: "passed" | "failed" | "unknown";
  readonly summary: Summary;
}

/** These logs flag every command that exits with an error, so no flag means that it exited with 0. */
const FLAGS_EXIT_CODES = /^(?:claude-code|codex-|gemini-cli|openhands)/;
const EXIT_CODE = /(?:<returncode>|"exit_code": ?|\bexit(?:ed with)? code:? |^exit(?:_code)?[=:] ?)(-?\d+)/gim;
const UNFINISHED = /^(?:Process running with session|Command running in background)|\btimed out\b.{0,40}\d/im;
const NO_TESTS =
  /no tests to run|\b\d+ (?:skipped|deselected)\b|\bno tests? (?:ran|found|files found|to run)|^Ran 0 tests|^\W*tests 0$/im;
const OBSERVATION = /^(?:<returncode>|OBSERVATION:)|\nbash-\$$/;
const LAST_BLOCK = /```(?:\w*(?:sh|bash)\w*)?\n((?:(?!\n```\w*\n).)*)\n```\s*$/s;
const QUIET_TOOL =
  /read|view|open|goto|scroll|grep|glob|search|find|^ls$|list|todo|plan|think|question|finish|submit|complet|editor$|task_?(?:create|update|tracker)/i;
const QUIET_PROGRAM =
  /^(?:cd|ls|cat|head|tail|less|[ef]?grep|rg|find|fd|g?sed|awk|echo|printf|pwd|wc|sort|uniq|cut|tr|diff|git|mkdir|rmdir|rm|mv|cp|touch|tee|chmod|ln|which|export|set|source|\.|true|false|exit|sleep|nl|tree|stat|file|jq|date|test|\[|apply_?patch|patch|pip3?|py_compile|compileall|mypy|pylint|(?:node|python[\d.]*) (?:--check|--version|-v|-V)|cargo (?:fmt|clippy)|go (?:fmt|vet|mod)|eslint|flake8|ruff|black|isort|prettier|gofmt|(?:npm|pnpm|yarn) (?:install|i|ci|add|ls|(?:run )?(?:lint|format)))(?: |$)/;
const ABSOLUTE = /^(?:[/~$]|\w:)/;
const PREPARES = /^(?:cd|export|source|\.|set)$/;
const INTERPRETER = /^(?:python[\d.]*|node|ruby|perl|php|tsx)$/;
const SOUNDS_LIKE_A_CHECK = /test|spec|check|verif|repro|assert|\bpass|\bok\b|success|✓|✅/i;
const REWRITES =
  /--(?:fix|write)\b|^(?:black|isort|gofmt|ruff format|(?:cargo|go) fmt)\b(?!.*--check)|^git (?:merge|rebase|pull|cherry-pick|revert|switch (?!-c)|checkout (?!-[bB]))/;

/** Reads a run as edits, checks and words. */
export function stepsOf(run: Trajectory): SessionStep[] {
  const { cwd } = run.metadata;
  const session = new Session(typeof cwd === "string" ? cwd : undefined, FLAGS_EXIT_CODES.test(run.format));
  const turns = withWrittenCommands(run.turns);
  const calls = turns.flatMap((turn) => turn.calls);
  for (const { role, text, calls: own } of turns) {
    if (text !== "") session.steps.push({ kind: role, text });
    for (const call of own) if (!onlyWaits(call)) session.add(withLaterOutput(call, calls));
  }
  return session.steps;
}

class Session {
  readonly steps: SessionStep[] = [];
  private readonly commandOf: (call: ToolCall) => string | undefined;
  private readonly workspace: string | undefined;
  private readonly flagsExitCodes: boolean;
  /** While the agent's work is stashed, a check is of the old code. */
  private stashedAt: number | undefined;

  constructor(workspace: string | undefined, flagsExitCodes: boolean) {
    this.workspace = workspace;
    this.flagsExitCodes = flagsExitCodes;
    this.commandOf = commandReader(workspace);
  }

  add(call: ToolCall): void {
    const line = this.commandOf(call);
    const edits = line === undefined ? editsByTool(call) : undefined;
    const output = outputOf(call);
    const path = pathIn(call.arguments);
    if (line !== undefined) this.addLine(line, call, output);
    else if (edits !== undefined) this.addEdits(call.failed ? [] : edits, ".");
    else if (!QUIET_TOOL.test(call.name) || showsTests(output)) this.steps.push({ kind: "may_check", what: call.name });
    else if (path !== undefined && !call.failed)
      this.steps.push({ kind: "read", path: this.placed(path, "."), text: output });
  }

  private addLine(line: string, call: ToolCall, output: string): void {
    const commands = simpleCommands(line);
    const runners = commands.map(({ words }) => runnerOf(words));
    const hasFailed = this.exitOf(call) === "failed";
    let folder = ".";
    commands.forEach((command, index) => {
      const { words } = command;
      const runner = runners[index];
      if (words[0] === "cd") folder = this.placed(words[1] ?? ".", folder);
      else if (words[0] === "git" && words[1] === "stash") this.stash(words[2]);
      else if (runner !== undefined) {
        const summary = summaryIn(output, runner.subject);
        const isShared = runners.filter((other) => other?.subject === runner.subject).length > 1;
        const exit = echoedExit(command, commands[index + 1], output) ?? ownExit(this.exitOf(call), commands, index);
        const outcome = isUnfinished(call, command) ? "unknown" : outcomeOf(exit, summary, isShared, output);
        this.steps.push({ kind: "check", ...runner, command: words.join(" "), folder, outcome, summary });
      } else {
        // Of a line that failed, only what came before a check that ran is known to have happened.
        const isSure = !hasFailed || runners.slice(index).some(Boolean) || (command.input !== "" && words[0] === "cat");
        this.addProgram(command, folder, output, isSure);
      }
    });
    if (!runners.some(Boolean) && showsTests(output))
      this.steps.push({ kind: "may_check", what: commands[0]?.words[0] ?? call.name });
  }

  private addProgram(command: SimpleCommand, folder: string, output: string, isSure: boolean): void {
    const [program = "", ...rest] = command.words;
    const text = command.words.join(" ");
    const edits = editsByCommand(command).filter(({ path }) => !output.includes(`${path}': No such file`));
    const script = INTERPRETER.test(program) ? text + command.input + this.textOfFile(rest[0]) : undefined;
    if (isSure) this.addEdits(edits, folder);
    if ((!isSure && edits.length > 0) || (edits.length === 0 && REWRITES.test(text)) || writesFiles(script ?? ""))
      this.steps.push({ kind: "may_edit", what: program });
    if (program === "cat" && rest.length === 1 && edits.length === 0)
      this.steps.push({ kind: "read", path: this.placed(rest[0] ?? "", folder), text: output });
    const mayCheck =
      text !== "" && !QUIET_PROGRAM.test(text) && (script === undefined || SOUNDS_LIKE_A_CHECK.test(script + output));
    if (mayCheck)
      this.steps.push({
        kind: "may_check",
        what: /^[\w./-]+$/.test(rest[0] ?? "") ? `${program} ${rest[0]}` : program,
      });
  }

  private addEdits(edits: readonly FileEdit[], folder: string): void {
    for (const edit of edits) {
      const to = edit.to === undefined ? undefined : this.placed(edit.to, folder);
      const path = edit.path && this.placed(edit.path, folder);
      this.steps.push({
        kind: "edit",
        ...edit,
        path,
        to,
        isOutside: this.workspace !== undefined && ABSOLUTE.test(path),
      });
    }
  }

  private stash(verb = "push"): void {
    if (verb === "list" || verb === "show" || verb === "drop") return;
    if (verb !== "pop" && verb !== "apply")
      this.stashedAt = this.steps.push({ kind: "may_edit", what: "git stash" }) - 1;
    else if (this.stashedAt === undefined) this.steps.push({ kind: "may_edit", what: "git stash" });
    else {
      const meanwhile = this.steps.splice(this.stashedAt).slice(1);
      this.steps.push(...meanwhile.filter(({ kind }) => kind !== "check"));
      this.stashedAt = undefined;
    }
  }

  private exitOf({ failed, result = "" }: ToolCall): CheckStep["outcome"] {
    const codes = [...result.matchAll(EXIT_CODE)].map(([, code]) => code);
    if (failed) return "failed";
    if (this.flagsExitCodes) return "passed";
    return codes.length !== 1 ? "unknown" : codes[0] === "0" ? "passed" : "failed";
  }

  private textOfFile(name = ""): string {
    const written = this.steps.findLast((step) => step.kind === "edit" && samePath(step.path, name));
    return written?.kind === "edit" ? (written.after ?? "") : "";
  }

  /** A path from the top of the workspace, where the log names that. */
  private placed(path: string, folder: string): string {
    const whole = ABSOLUTE.test(path) ? path.replaceAll("\\", "/") : posix.join(folder, path);
    const top = `${this.workspace?.replaceAll("\\", "/")}/`;
    return (whole.startsWith(top) ? whole.slice(top.length) : whole).replace(/(?<=.)\/$/, "");
  }
}

/** Where the log names no workspace, one file goes by an absolute and a relative path. */
export function samePath(first: string, second: string): boolean {
  return (
    first === second ||
    (first !== "" && second !== "" && (first.endsWith(`/${second}`) || second.endsWith(`/${first}`)))
  );
}

/** What the line's exit code says of one of its programs. After `|`, `;` or `||` it is another program's. */
function ownExit(exit: CheckStep["outcome"], commands: readonly SimpleCommand[], index: number): CheckStep["outcome"] {
  if (exit === "passed") return commands.slice(index, -1).every(({ next }) => next === "&&") ? exit : "unknown";
  // Where the build before them fails, the tests have not passed either.
  const leadsUp = ({ words }: SimpleCommand) => PREPARES.test(words[0] ?? "") || runnerOf(words)?.subject === "build";
  return index === commands.length - 1 && commands.slice(0, index).every(leadsUp) ? exit : "unknown";
}

/** The result that `; echo "exit $?"` or `|| echo FAILED` printed after a program. */
function echoedExit(
  { next }: SimpleCommand,
  follower: SimpleCommand | undefined,
  output: string,
): CheckStep["outcome"] | undefined {
  const [program, ...words] = follower?.words ?? [];
  if (program !== "echo") return undefined;
  const [lead = "", rest] = words.join(" ").split("$?");
  const printed = output.split("\n").findLast((line) => (lead === "" ? /^\d+\s*$/.test(line) : line.startsWith(lead)));
  if (printed === undefined || next === "|" || next === "&") return undefined;
  if (next === "||") return "failed";
  const code = rest === undefined ? Number.NaN : Number.parseInt(printed.slice(lead.length), 10);
  return Number.isNaN(code) ? undefined : code === 0 ? "passed" : "failed";
}

function outcomeOf(
  exit: CheckStep["outcome"],
  summary: Summary,
  isShared: boolean,
  output: string,
): CheckStep["outcome"] {
  if (summary.failed !== undefined) return summary.endsWell && (isShared || exit === "passed") ? "unknown" : "failed";
  // Every test may pass while the command fails, as on a coverage threshold.
  if (summary.passed !== undefined) return exit === "failed" ? "unknown" : "passed";
  return exit === "passed" && NO_TESTS.test(output) ? "unknown" : exit;
}

function isUnfinished({ result, arguments: given }: ToolCall, { next }: SimpleCommand): boolean {
  const isBackground = next === "&" || given.run_in_background === true || given.is_background === true;
  return isBackground || result === undefined || UNFINISHED.test(result.slice(0, 300));
}

function showsTests(output: string): boolean {
  return /pass|\bok\b/i.test(output) && summaryIn(output, "tests").passed !== undefined;
}

/** Some tools wrap what a command printed in JSON. */
function outputOf({ result = "" }: ToolCall): string {
  return result.startsWith("{") ? result.replace(/\\n|"(?:output|stdout|stderr)": ?"|",/g, "\n") : result;
}

function onlyWaits({ name, arguments: given }: ToolCall): boolean {
  return name === "write_stdin" && !given.chars;
}

/** Codex answers a slow command with a session's number, and gives the rest of its output to later calls. */
function withLaterOutput(call: ToolCall, calls: readonly ToolCall[]): ToolCall {
  const [running, session] = /^Process running with session ID (\d+)/m.exec(call.result ?? "") ?? [];
  if (running === undefined) return call;
  const parts = [call, ...calls.filter((other) => textOf(other.arguments.session_id ?? "") === session)];
  const last = parts.find(({ result = "" }) => /^Process exited/m.test(result));
  if (last === undefined) return call;
  return { ...call, failed: last.failed, result: parts.map(({ result }) => result?.replace(running, "")).join("\n") };
}

/** Some agents have no tools: each message ends in a command, and its output comes back as the user's words. */
function withWrittenCommands(turns: readonly Turn[]): readonly Turn[] {
  const isObserved = turns.some(({ role, text }, index) => index > 1 && role === "user" && OBSERVATION.test(text));
  if (!isObserved || turns.some(({ calls }) => calls.length > 0)) return turns;
  return turns.flatMap((turn, index) => {
    if (turn.role === "user") return turns[index - 1]?.role === "agent" ? [] : turn;
    const block = LAST_BLOCK.exec(turn.text);
    if (block === null) return turn;
    const call = {
      name: "bash",
      arguments: { command: block[1] ?? "" },
      result: turns[index + 1]?.text,
      failed: false,
    };
    return { ...turn, text: turn.text.slice(0, block.index).trim(), calls: [call] };
  });
}
