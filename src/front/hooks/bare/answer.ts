import { utimesSync } from "node:fs";
import { DonewhenError } from "../../../core/errors.ts";
import { tryGit } from "../../../sandbox/index.ts";
import { worktreeHolding } from "../checkout.ts";
import { type HookAnswer, type HookEvent, isPause, letGo, letGoTelling, PROBE } from "../event.ts";
import { fingerprintOf, installsIn, isWrittenSince } from "./changes.ts";
import {
  type BareCall,
  type BareHook,
  folderOfConversation,
  type Look,
  readConversation,
  readOptions,
} from "./state.ts";

const NO_BASELINE =
  "nothing was checked, since this conversation's start was not seen and there is no commit. Later changes will be.";

/** Takes a baseline when a conversation starts, and has the tests judged when its agent stops with a change. */
export async function answerBare(hook: BareHook, event: HookEvent): Promise<HookAnswer> {
  const options = readOptions(hook);
  if (options === undefined)
    throw new DonewhenError("usage", `${hook.home} has no ${hook.id}. Install the hook again.`);
  if (event.conversation === PROBE) return { reply: event.sender.keepWorking(hook.id), note: "the hook works." };
  if (event.interrupted) return letGo("the turn was interrupted, so nothing was checked.");
  if (isPause(event)) return letGo("the agent waits for background work, so nothing was checked.");

  const kept = folderOfConversation(hook, event.conversation);
  const conversation = readConversation(kept);
  if (conversation !== undefined) utimesSync(kept, new Date(), new Date());
  if (conversation !== undefined && event.start) return letGo("the conversation keeps its baseline.");

  const folder = worktreeHolding(event.folder, options.workspace) ?? options.workspace;
  const call = {
    hook,
    options,
    event,
    kept,
    folder,
    now: { at: Date.now(), fingerprint: fingerprintOf(folder, hook.home) },
  };
  const last = conversation?.folders[folder];
  if (last !== undefined && (await isUnchanged(call, last.settled))) {
    return last.verdict === "not_done"
      ? letGoTelling(event.sender, `still not done, and nothing has changed. See donewhen show ${last.run}`)
      : letGo("nothing has changed, so no test was run.");
  }

  // Most stops end above, and load none of this.
  const { takeBaseline } = await import("./baselines.ts");
  const watched = last && conversation ? conversation : await takeBaseline(call, conversation);
  if (event.start) return letGo("the baseline is taken.");
  if (last === undefined && watched.folders[folder]?.settled !== undefined) {
    return tryGit(folder, ["rev-parse", "--verify", "HEAD"]) === undefined
      ? letGoTelling(event.sender, NO_BASELINE)
      : letGo("nothing differs from HEAD.");
  }
  return (await import("./judge-stop.ts")).judgeStop(call, watched);
}

async function isUnchanged({ options, event, folder, now }: BareCall, settled: Look | undefined): Promise<boolean> {
  if (settled?.fingerprint !== now.fingerprint) return false;
  const installs = [...new Set([folder, options.workspace, options.folder])].flatMap(installsIn);
  if (installs.length === 0) return true;
  // Installed files are many, so they are looked at only when the agent may be saying that it did some work.
  const { words } = event;
  if (words && (await import("../../../claims/logs/claim-from-log.ts")).statusOfWords(words) !== "done") return true;
  return !installs.some((install) => isWrittenSince(install, settled.at));
}
