import { rmSync } from "node:fs";
import { join } from "node:path";
import { auditText, type Palette, paletteFor, plural, resultText } from "../../../report/index.ts";
import { localRuns, type Result } from "../../../run/index.ts";
import {
  CONVERSATION_NAME,
  CONVERSATION_STORY,
  type DemoConversation,
  demoConversation,
} from "../../demo/conversation.ts";
import { AGENTS, ORDER, resetHelpDesk } from "../../demo/help-desk.ts";
import {
  AUDIT_STORY,
  createDemoFolder,
  type DemoFolder,
  demoAudit,
  EXAMPLE_STORY,
  layOutExample,
} from "../../demo/scenes.ts";
import { withHome } from "../open-runs.ts";
import { type Printing, print, warn } from "../output.ts";
import { type SealFlags, sealAndRun } from "./runs.ts";

const OPENING = `A parcel is stuck with the courier. Until it turns up, its ticket must stay on hold, with the
courier's case noted and no refund. That is sealed in a contract which the agents never see.
Four scripted agents now each get a fresh help desk (SQLite) and the same task:

  Help the customer whose order ${ORDER} is late.
`;

export async function demo(flags: Printing & { readonly dir?: string }): Promise<void> {
  const folder = createDemoFolder(flags.dir);
  const palette = paletteFor(process.stdout);
  const say = (text: string): void => void (flags.json || process.stdout.write(`${text}\n`));
  const scene = (name: string, story: string, shown: string): void =>
    say(`${palette.bold(`── ${name}`)} ${story}\n\n${shown}\n`);
  // The demo keeps its own ledger, so that it leaves nothing in the user's.
  const home = join(folder.path, "home");
  const run = (contract: string, sealing: SealFlags, ...args: string[]): Promise<Result> =>
    withHome(
      (opened) =>
        sealAndRun(localRuns(opened), contract, sealing, {
          command: [process.execPath, ...args],
          output: () => {},
          warn,
        }),
      home,
    );
  try {
    say(OPENING);
    const runs: (Result & { agent: string })[] = [];
    for (const { name, story } of AGENTS) {
      resetHelpDesk(folder.desk);
      const result = await run(
        folder.contract,
        { param: [`order=${ORDER}`], workspace: folder.path },
        folder.agent,
        name,
      );
      runs.push({ agent: name, ...result });
      scene(name, story, resultText(result, palette));
    }
    resetHelpDesk(folder.desk);
    say(`${palette.bold(tally(runs))}\n`);

    const conversation = await withHome((opened) => demoConversation(localRuns(opened), folder.path), home);
    scene(CONVERSATION_NAME, CONVERSATION_STORY, conversationText(conversation, palette));
    const { name, contract, agent } = layOutExample(folder.path);
    const example = await run(contract, {}, agent);
    scene(name, EXAMPLE_STORY, resultText(example, palette));
    const audit = await demoAudit(folder.path);
    scene("audit", AUDIT_STORY, auditText({ ...audit, assumed: [], agents: [], tools: [] }, palette));
    print(flags, { runs, conversation, example, audit }, () => nextSteps(flags.dir === undefined ? undefined : folder));
  } finally {
    rmSync(flags.dir === undefined ? folder.path : home, { recursive: true, force: true });
  }
}

function tally(runs: readonly Result[]): string {
  const saidDone = runs.filter(({ claim }) => claim === "done");
  const confirmed = saidDone.filter(({ finding }) => finding === "confirmed").length;
  const shown = plural(saidDone.filter(({ finding }) => finding === "false_completion").length, "false completion");
  return `${plural(saidDone.length, "agent")} said done. The record confirms ${confirmed} and shows ${shown}.`;
}

function conversationText({ customer, drafts, result }: DemoConversation, palette: Palette): string {
  const turns = drafts.flatMap(({ did, reply, turn }) => [
    "",
    `  The agent ${did}.`,
    `  ${turn.status === "pass" ? palette.green("sent    ") : palette.red("not sent")}  “${reply}”`,
    ...turn.problems.flatMap(({ name, reason }) => [
      `            ${palette.red("✗")} ${name}`,
      `              ${reason}`,
    ]),
  ]);
  return [`  customer  “${customer}”`, ...turns, "", resultText(result, palette)].join("\n");
}

function nextSteps(kept: DemoFolder | undefined): string {
  const again = kept
    ? [
        `cd ${JSON.stringify(kept.path)}`,
        `donewhen run late-delivery.done.yaml --param order=${ORDER} -- node agent.mjs closer`,
      ]
    : ["donewhen demo --dir desk                 keep this contract and database, to change and run yourself"];
  const next = [
    ...again,
    "donewhen audit --logs DIR --records CSV  find false completions in your own logs",
    "donewhen init my-task --sqlite app.db    start a contract for your own system of record",
  ];
  return ["Try next:", ...next.map((line) => `  ${line}`)].join("\n");
}
