import type { Turn } from "../claims/index.ts";
import type { Contract } from "../core/contract/index.ts";
import type { Evidence, Observation, Words } from "../core/judge/index.ts";
import type { RunStates } from "./observe/observe-run.ts";

/** Longer words are not kept, and a rule that reads them is unknown. */
const MAX_WORDS = 500_000;

/** The evidence that the agent's words add to what was observed. */
export async function toldEvidence(
  run: RunStates,
  _observed: Observation,
  turns: readonly Turn[] | undefined,
): Promise<Pick<Evidence, "words" | "reported">> {
  if (turns === undefined) return {};
  const texts = turns.flatMap(({ role, text }) => (role === "agent" && text !== "" ? text : []));
  const words = wordsRead(run.context.contract, { reply: texts.at(-1) ?? "", said: texts.join("\n\n") });
  return words === undefined ? {} : { words };
}

function wordsRead({ rules }: Contract, all: Required<Words>): Words | undefined {
  const expressions = rules.flatMap(({ when, require }) => [when?.text ?? "", require.text]).join("\n");
  const read = (["reply", "said"] as const).filter((name) => new RegExp(`\\b${name}\\b`).test(expressions));
  if (read.length === 0) return undefined;
  return Object.fromEntries(read.flatMap((name) => (all[name].length <= MAX_WORDS ? [[name, all[name]]] : [])));
}
