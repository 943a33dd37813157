import { setMaxListeners } from "node:events";
import {
  countOption,
  type EvalData,
  type EvalOptions,
  type EvalProgress,
  holdToBar,
  type PeriodOptions,
  parseBar,
  runEval,
  setbackIn,
} from "../../../eval/index.ts";
import {
  EvalProgressBar,
  type EvalReport,
  formatReport,
  liveOutput,
  loadComparison,
  loadReport,
  paletteFor,
  printable,
  withDetails,
} from "../../../report/index.ts";
import { parseParams, requireOneAgent } from "../flags/shared.ts";
import { withHome } from "../open-runs.ts";
import { EXIT_CODES, type Printing, print, tell, warn } from "../output.ts";
import { deliverReport, type FormatFlags, formatOf, formatOfFile, writeReport } from "../report-output.ts";

interface EvalFlags
  extends Printing,
    Pick<EvalOptions, "reset" | "agentSetup" | "agentEnv" | "workspace" | "allowAlreadyDone" | "name"> {
  readonly repeat: string;
  readonly jobs: string;
  readonly minPass?: string;
  readonly variant?: readonly string[];
  readonly level?: readonly string[];
  readonly param?: readonly string[];
  readonly report?: readonly string[];
  readonly resume?: string;
  readonly solution?: boolean;
  readonly fresh?: boolean;
  readonly quiet?: boolean;
}

const INTERRUPTS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
// Under npx one Ctrl-C arrives twice: from the terminal, and again from npx. A second signal this soon is ignored.
const ECHO_MILLIS = 1000;

export async function evaluate(words: readonly string[], flags: EvalFlags): Promise<void> {
  const agent = process.argv.includes("--") ? process.argv.slice(process.argv.indexOf("--") + 1) : [];
  requireOneAgent(agent, flags.solution, "donewhen eval tasks --repeat 5 -- node agent.js");
  const repeat = countOption("repeat", flags.repeat);
  const jobs = countOption("jobs", flags.jobs);
  const bar = flags.minPass === undefined ? undefined : parseBar(flags.minPass, repeat);
  const files = (flags.report ?? []).map((file) => ({ file, format: formatOfFile(file) }));
  const { reset, agentSetup, agentEnv, workspace, allowAlreadyDone, name } = flags;
  const data = await runInView(words.slice(0, words.length - agent.length), flags.quiet ?? false, {
    agent: flags.solution ? "solution" : agent,
    repeat,
    jobs,
    reset,
    agentSetup,
    agentEnv,
    workspace,
    allowAlreadyDone,
    name,
    params: parseParams(flags.param ?? []),
    variants: flags.variant,
    levels: flags.level?.flatMap((levels) => levels.split(",")),
    resume: flags.fresh ? false : flags.resume,
  });

  const report: EvalReport = { kind: "eval", ...data, gate: bar && holdToBar(data.summary, bar) };
  for (const { file, format } of files) {
    writeReport(format === "html" ? await withHome((home) => withDetails(home, report)) : report, file, format);
  }
  print(flags, { ...data.summary, gate: report.gate }, (palette) => formatReport(report, "text", palette).trimEnd());
  if (!flags.json && files.length === 0) tell(`To see each run: donewhen report ${data.summary.eval} -o report.html`);
  process.exitCode = exitCodeOf(report);
}

/** Shows progress, and turns the first interrupt into an orderly stop. */
async function runInView(contracts: readonly string[], quiet: boolean, options: EvalOptions): Promise<EvalData> {
  const view = new EvalProgressBar(process.stderr);
  const stop = new AbortController();
  const palette = paletteFor(process.stderr);
  let stoppedAt: number | undefined;
  const interrupt = (): void => {
    if (stoppedAt === undefined) view.say("Stopping. The same command resumes this eval.");
    stoppedAt ??= Date.now();
    if (Date.now() - stoppedAt > ECHO_MILLIS) process.exit(EXIT_CODES.unknown);
    stop.abort();
  };
  const onProgress = (progress: EvalProgress): void => {
    const { eval: id, ended, planned, last } = progress;
    const resumed = `Resuming ${id}: ${ended} of ${planned} runs have ended. --fresh starts anew.`;
    if (last === undefined) view.say(palette.dim(ended > 0 ? resumed : `Starting ${id}: ${planned} to run.`));
    view.update(progress);
  };
  const warn = (message: string): void => view.say(`${palette.yellow("warning:")} ${printable(message)}`);
  const output = quiet ? undefined : liveOutput((text) => view.relay(Buffer.from(text)));
  // Every run under way listens for an interrupt too, and Node warns of a leak at eleven.
  setMaxListeners(0, process, stop.signal);
  for (const signal of INTERRUPTS) process.on(signal, interrupt);
  try {
    return await withHome((home) =>
      runEval(home, contracts, { ...options, signal: stop.signal, onProgress, warn, output }),
    );
  } finally {
    for (const signal of INTERRUPTS) process.off(signal, interrupt);
    view.close();
  }
}

/** Failed runs alone give exit code 0, because an eval is a measurement. Only a missed `--min-pass` gives 1. */
function exitCodeOf({ summary: { outcomes, runs, planned }, gate }: EvalReport): number {
  if (gate?.result === "missed") return EXIT_CODES.not_done;
  if (runs < planned) return EXIT_CODES.unknown;
  const isSettled = gate === undefined ? outcomes.done + outcomes.not_done > 0 : gate.result === "met";
  if (isSettled) return EXIT_CODES.done;
  return outcomes.unknown + outcomes.not_run === 0 ? EXIT_CODES.needs_review : EXIT_CODES.unknown;
}

export async function report(subject: string | undefined, flags: FormatFlags & PeriodOptions): Promise<void> {
  deliverReport(await withHome((home) => loadReport(home, subject, flags, formatOf(flags))), flags);
}

export async function compare(
  first: string,
  second: string,
  flags: FormatFlags & { failIfWorse?: boolean },
): Promise<void> {
  const compared = await withHome((home) => loadComparison(home, first, second, formatOf(flags)));
  deliverReport(compared, flags);
  const setback = flags.failIfWorse ? setbackIn(compared.comparison) : undefined;
  if (setback?.verdict === "unknown") warn(setback.reason);
  if (setback !== undefined) process.exitCode = EXIT_CODES[setback.verdict];
}
