import type { Turn } from "../claims/index.ts";
import { type Contract, wordsRead } from "../core/contract/index.ts";
import type { Evidence, Words } from "../core/judge/index.ts";
import { exchangesOf } from "./customer/conversation.ts";
import type { ObservedRun, RunStates } from "./observe/observe-run.ts";
import type { Mask } from "./turn/mask.ts";
import type { StoredTurn } from "./turn/transcript.ts";

/** Longer words are not kept, and a rule that reads them is unknown. */
const MAX_WORDS = 500_000;

/** The evidence that the agent's words add to what was observed. */
export async function toldEvidence(
  run: Pick<RunStates, "context" | "states"> & Partial<Pick<RunStates, "history">>,
  seen: Omit<ObservedRun, "states">,
  stored: readonly StoredTurn[] | undefined,
  mask?: Mask,
): Promise<Pick<Evidence, "words" | "maskedWords" | "statements">> {
  if (stored === undefined) return {};
  const turns = withMasks(stored, mask);
  const { contract } = run.context;
  // A simulated customer has heard only what was said to it, and none of a claim's message or log.
  const heard: readonly Pick<StoredTurn, "text" | "masked">[] =
    contract.user && run.history
      ? withMasks(exchangesOf(run.history), mask)
      : turns.filter(({ role }) => role === "agent");
  const words = wordsForRules(contract, heard);
  const shown = heard.map(({ text, masked = text }) => ({ text: masked }));
  const maskedWords = heard.some(({ masked }) => masked !== undefined) ? wordsForRules(contract, shown) : undefined;
  const isChecked = contract.checksReported && contract.sources.length > 0;
  const statements = isChecked ? await (await import("./observe/statements.ts")).statementsIn(run, seen, turns) : [];
  return { ...(words && { words }), ...(maskedWords && { maskedWords }), ...(statements.length > 0 && { statements }) };
}

function withMasks<Said extends Pick<StoredTurn, "text" | "masked">>(
  messages: readonly Said[],
  mask: Mask | undefined,
): Said[] {
  return messages.map((message) => {
    const masked = mask?.text(message.masked ?? message.text) ?? message.text;
    return masked === message.text ? message : { ...message, masked };
  });
}

function wordsForRules(contract: Contract, messages: readonly Pick<Turn, "text">[]): Words | undefined {
  const isRead = wordsRead(contract);
  if (!isRead.reply && !isRead.said) return undefined;
  const texts = messages.map(({ text }) => text).filter(Boolean);
  const kept = (text: string): string | undefined => (text.length <= MAX_WORDS ? text : undefined);
  return {
    reply: isRead.reply ? kept(texts.at(-1) ?? "") : undefined,
    said: isRead.said ? kept(texts.join("\n\n")) : undefined,
  };
}
