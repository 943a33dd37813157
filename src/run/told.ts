import type { Trajectory, Turn } from "../claims/index.ts";
import type { Contract } from "../core/contract/index.ts";
import type { Evidence, Observation, Words } from "../core/judge/index.ts";
import { sha256 } from "../core/receipt/index.ts";
import { withoutCredentials } from "./credentials.ts";
import type { RunHistory, Told } from "./history.ts";
import type { RunStates } from "./observe/observe-run.ts";

/** The agent's words as they were handed in. With both, the message is the last thing that it said. */
export interface Spoken {
  readonly message?: string;
  readonly trajectory?: Pick<Trajectory, "turns">;
}

/** The part of a turn's ledger entry that concerns the agent's words. */
interface TurnEntry {
  readonly status: string;
  readonly feedback?: string;
  readonly told?: Told;
}

const NO_TURN: TurnEntry = { status: "" };
/** Longer words are not kept, and a rule that reads them is unknown. */
const MAX_WORDS = 500_000;

/** What to keep of the words that come with a claim or a turn. Undefined where none came, or nothing would read them. */
export async function toldOf(contract: Contract, history: RunHistory, spoken: Spoken): Promise<Told | undefined> {
  if (spoken.trajectory === undefined && !spoken.message) return undefined;
  const turns = withoutDrafts(turnsOf(spoken), history);
  const texts = turns.flatMap(({ role, text }) => (role === "agent" && text !== "" ? text : []));
  const reply = texts.at(-1) ?? "";
  const words = wordsRead(contract, { reply, said: texts.join("\n\n") });
  return {
    ...(spoken.trajectory && { isWhole: true }),
    ...withoutCredentials(contract, { words }),
    last: sha256(reply),
  };
}

/**
 * All that stands of the agent's words: the last whole log, the turns that went out since, and the last claim's message.
 * A turn passes its own words as `latest`.
 */
export function toldIn({ entries }: RunHistory, latest?: Told): Told | undefined {
  const spoken = entries.flatMap(({ kind, body }) => {
    const { told, status } = kind === "claim" || kind === "turn" ? (JSON.parse(body) as TurnEntry) : NO_TURN;
    return told === undefined || status === "fail" ? [] : { told, isClaim: kind === "claim" };
  });
  if (latest !== undefined) spoken.push({ told: latest, isClaim: false });
  // A claim's message reports on one attempt, so that of the next claim takes its place.
  const lastClaim = spoken.findLastIndex(({ isClaim }) => isClaim);
  const standing = spoken.flatMap(({ told, isClaim }, at) => (isClaim && !told.isWhole && at < lastClaim ? [] : told));
  const start = standing.findLastIndex(({ isWhole }) => isWhole);
  return standing.length === 0 ? undefined : standing.slice(Math.max(0, start)).reduce(joined);
}

/** The evidence that the agent's words add to what was observed. */
export async function toldEvidence(
  _run: RunStates,
  _observed: Observation,
  told: Told | undefined,
): Promise<Pick<Evidence, "words" | "reported">> {
  return told?.words === undefined ? {} : { words: told.words };
}

function joined(earlier: Told, later: Told): Told {
  if (earlier.last === later.last) return earlier;
  const parts = [earlier.words?.said, later.words?.said];
  const said = parts.includes(undefined) ? undefined : parts.join("\n\n");
  return { ...later, words: later.words && { ...later.words, said } };
}

function turnsOf({ message, trajectory }: Spoken): readonly Turn[] {
  const turns = trajectory?.turns ?? [];
  const text = message?.trim();
  const last = turns.findLast((turn) => turn.role === "agent" && turn.text !== "");
  return !text || text === last?.text ? turns : [...turns, { role: "agent", text, calls: [] }];
}

/**
 * A draft that a turn stopped was never said, if the agent spoke again before the customer did. One that the customer
 * answered, or that ends the log, went out after all.
 */
function withoutDrafts(turns: readonly Turn[], { entries }: RunHistory): readonly Turn[] {
  const stopped = entries
    .flatMap(({ kind, body }) => (kind === "turn" ? (JSON.parse(body) as TurnEntry) : []))
    .filter(({ status }) => status === "fail");
  if (stopped.length === 0) return turns;
  return turns.map((turn, index) => {
    const digest = turn.role === "agent" ? sha256(turn.text) : undefined;
    const feedbacks = stopped.flatMap(({ told, feedback = "" }) => (digest && told?.last === digest ? feedback : []));
    if (feedbacks.length === 0) return turn;
    const isFeedback = ({ role, text }: Turn): boolean =>
      role === "user" && feedbacks.some((feedback) => feedback !== "" && text.includes(feedback.trim()));
    const next = turns.slice(index + 1).find((later) => later.text !== "" && !isFeedback(later));
    return next?.role === "agent" ? { ...turn, text: "" } : turn;
  });
}

function wordsRead({ rules }: Contract, all: Required<Words>): Words | undefined {
  const expressions = rules.flatMap(({ when, require }) => [when?.text ?? "", require.text]).join("\n");
  const read = (["reply", "said"] as const).filter((name) => new RegExp(`\\b${name}\\b`).test(expressions));
  if (read.length === 0) return undefined;
  return Object.fromEntries(read.flatMap((name) => (all[name].length <= MAX_WORDS ? [[name, all[name]]] : [])));
}
