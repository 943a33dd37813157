import type { EvalProgress } from "../eval/index.ts";
import type { Progress } from "../observe/index.ts";
import { plural, printable } from "./terminal.ts";
import { endingOf, markLabels } from "./wording.ts";

const QUIET_MILLIS = 400;
const FRAME_MILLIS = 80;
const WIDTH = 24;
const CLEAR_LINE = "\r\u001b[2K";

interface Screen {
  readonly isTTY?: boolean;
  readonly columns?: number;
  write(text: string): unknown;
}

interface Terminal extends Screen {
  write(text: string | Buffer): unknown;
}

/** Shows a bar on a terminal while `work` reads for long, and nothing at all for a short read or in a pipe. */
export async function withProgressBar<T>(
  terminal: Screen,
  work: (onProgress: (progress: Progress) => void, clear: () => void) => Promise<T>,
): Promise<T> {
  let nextFrame = Date.now() + QUIET_MILLIS;
  let isDrawn = false;
  const draw = (progress: Progress): void => {
    if (!terminal.isTTY || Date.now() < nextFrame) return;
    nextFrame = Date.now() + FRAME_MILLIS;
    isDrawn = true;
    terminal.write(CLEAR_LINE + fitToLine(progressText(progress), terminal));
  };
  const clear = (): void => {
    if (isDrawn) terminal.write(CLEAR_LINE);
    isDrawn = false;
  };
  return work(draw, clear).finally(clear);
}

function progressText({ record, rows, share }: Progress): string {
  const text = `reading ${printable(record)}: ${plural(rows, "row")}`;
  if (share === undefined) return text;
  const done = Math.min(1, share);
  return `${barText(done)} ${String(Math.round(done * 100)).padStart(3)}%  ${text}`;
}

function barText(share: number): string {
  return "█".repeat(Math.floor(share * WIDTH)).padEnd(WIDTH, "░");
}

/** Cuts text to the terminal's width, because a line that wraps cannot be cleared and redrawn. */
function fitToLine(text: string, { columns }: Screen): string {
  return text.slice(0, (columns || 80) - 1);
}

/** A bar with the time left on a terminal, and a line for each run in a log. */
export class EvalProgressBar {
  private readonly terminal: Terminal;
  private readonly now: () => number;
  private start: { readonly at: number; readonly ended: number } | undefined;
  private bar = "";
  private isMidLine = false;
  private notDone = 0;

  constructor(terminal: Terminal, now: () => number = Date.now) {
    this.terminal = terminal;
    this.now = now;
  }

  update({ planned, ended, last }: EvalProgress): void {
    this.start ??= { at: this.now(), ended };
    if (last?.outcome === "not_done") this.notDone++;
    // The pace leaves out runs that had ended before the eval was resumed.
    const pace = (this.now() - this.start.at) / (ended - this.start.ended);
    const left = last && ended < planned ? `, about ${durationText(pace * (planned - ended))} left` : "";
    if (this.terminal.isTTY) {
      const bar = barText(ended / planned);
      const failures = `${this.notDone} ${this.start.ended > 0 ? "more " : ""}not done`;
      this.redraw(fitToLine(`${bar} ${ended}/${planned} runs, ${failures}${left}`, this.terminal));
    } else if (last !== undefined) {
      const labels = [endingOf(last), ...markLabels(last)].map(({ label }) => label.toLowerCase());
      this.say(`[${ended}/${planned}] ${printable(last.task)} #${last.repeat}: ${labels.join(", ")}${left}`);
    }
  }

  /** Prints a line above the bar. */
  say(line: string): void {
    this.relay(Buffer.from(`${this.isMidLine ? "\n" : ""}${line}\n`));
  }

  /** Prints an agent's output above the bar, which stays away until the line is ended. */
  relay(chunk: Buffer): void {
    const { bar } = this;
    this.redraw("");
    this.terminal.write(chunk);
    this.isMidLine = chunk.at(-1) !== 0x0a;
    this.redraw(bar);
  }

  close(): void {
    this.redraw("");
    if (this.isMidLine) this.terminal.write("\n");
  }

  private redraw(bar: string): void {
    if (!this.isMidLine && (this.bar || bar)) this.terminal.write(CLEAR_LINE + bar);
    this.bar = bar;
  }
}

function durationText(millis: number): string {
  const seconds = Math.ceil(millis / 1000);
  const minutes = Math.round(millis / 60_000);
  if (seconds < 90) return `${seconds} s`;
  return minutes < 90 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}
