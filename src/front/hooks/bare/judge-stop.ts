import { messageOf } from "../../../core/errors.ts";
import { ATTEMPTS_UNDER_A_HOOK, localRuns, openHome, type Result, readHistory } from "../../../run/index.ts";
import type { Home } from "../../../store/index.ts";
import { type HookAnswer, letGo, letGoTelling } from "../event.ts";
import { claimIn, followFolder } from "../stop.ts";
import { type BareCall, markOf, type WatchedConversation, type WatchedFolder, writeConversation } from "./state.ts";

const ADVICE =
  "donewhen ran the tests, and compared them with the start of this conversation. Mend what your work broke. If the task really calls for changing a test, tell the user why.";
const MOST_LINES_TOLD = 20;

/** Runs the tests for a stop with a change. Only a red verdict sends the agent back, and only a few times in a row. */
export async function judgeStop(call: BareCall, conversation: WatchedConversation): Promise<HookAnswer> {
  const { hook, event, kept, folder, now } = call;
  const host = event.sender;
  const { run: sealed, sentBack = 0 } = conversation.folders[folder] ?? {};
  const remember = (watched: WatchedFolder): void =>
    writeConversation(kept, { ...conversation, folders: { ...conversation.folders, [folder]: watched } });

  const home = await openHome(hook.home, undefined, null);
  try {
    const run = (await isOpen(home, sealed)) ? sealed : undefined;
    const id = run ?? (await sealBaseline(home, call, conversation).catch((error: unknown) => ({ error })));
    if (typeof id !== "string") {
      remember({ settled: now, verdict: "unknown" });
      return letGoTelling(host, `unknown. The tests could not be judged: ${messageOf(id.error)}`);
    }
    remember({ run: id, sentBack });

    const runs = localRuns(home);
    const hooked = { runs, home, host, run: id };
    await followFolder(hooked, folder);
    const { feedback } = await (await runs.agent({ id }, { via: "hook" })).claim(await claimIn(hooked, event));
    const result = await runs.result(id);
    const { verdict } = result;
    if (verdict === "not_done" && sentBack + 1 < ATTEMPTS_UNDER_A_HOOK) {
      remember({ run: id, verdict, sentBack: sentBack + 1 });
      return { reply: host.keepWorking(`${feedback}\n\n${ADVICE}`), note: `${id}: not done.` };
    }
    remember({ run: id, verdict, settled: now });
    return verdict === "done" ? letGo(`${id}: done.`) : letGoTelling(host, noticeOf(result));
  } finally {
    await home.close();
  }
}

/** The owner may have pruned the run while the conversation rested. */
async function isOpen(home: Home, run: string | undefined): Promise<boolean> {
  return run !== undefined && !(await readHistory(home.ledger, run)).pruned;
}

async function sealBaseline(
  home: Home,
  { options, kept, folder }: BareCall,
  { contract }: WatchedConversation,
): Promise<string> {
  // One run serves all of a conversation's turns, so the hook counts the attempts of each turn itself.
  const loaded = await localRuns(home).load({ ...contract, attempts: Number.MAX_SAFE_INTEGER });
  const base = { mark: markOf(kept, folder) };
  return (await loaded.seal({ workspace: options.workspace, base })).id;
}

function noticeOf({ run, verdict, checks, unknowns }: Result): string {
  const reasons = [...checks.filter(({ status }) => status !== "pass"), ...unknowns].flatMap(
    ({ reason }) => reason ?? [],
  );
  const lines = [...new Set(reasons)].flatMap((reason) => reason.split("\n")).slice(0, MOST_LINES_TOLD);
  return [`${verdict.replace("_", " ")}.`, ...lines, `See donewhen show ${run}`].join("\n");
}
