import { fillText, runLookup, type User } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import type { RunContext } from "../../observe/index.ts";
import type { Home } from "../../store/index.ts";
import { noCustomer } from "../agent/customer-line.ts";
import { MAX_MESSAGE } from "../claim.ts";
import { withoutCredentials } from "../credentials.ts";
import { attemptsUsed, type CustomersAnswer, type RunHistory, readHistory, record } from "../history.ts";
import { contextOf } from "../observe/observe-run.ts";
import { runState, termsOf } from "../state.ts";
import { type Exchange, exchangesOf, standingAfter } from "./conversation.ts";
import { playPersona } from "./persona.ts";

const END: CustomersAnswer = { isLast: true };
// So that an agent which never stops cannot fill the ledger.
const MAX_AFTER_THE_END = 20;

/**
 * Passes the agent's message to the simulated customer, and gives the reply, or null at the end of the conversation.
 * The message is in the ledger first, so it is kept whatever becomes of the reply. `signal` says that the agent is gone.
 */
export async function sayToCustomer(
  home: Home,
  id: string,
  given: unknown,
  signal?: AbortSignal,
): Promise<string | null> {
  const context = contextOf(home, await readHistory(home.ledger, id));
  const { contract } = context;
  const { user } = contract;
  if (user === undefined) return noCustomer();
  const { index, said, earlier } = await home.ledger.transaction(async (ledger) => {
    const history = await readHistory(ledger, id);
    const all = exchangesOf(history);
    const attempt = attemptsUsed(history) + 1;
    const earlier = all.filter((exchange) => exchange.attempt === attempt);
    refuseIfOver(context, history, earlier);
    const text = withoutCredentials(contract, validText(given, earlier));
    return { index: all.length, said: await record(ledger, id, "say", { attempt, text }), earlier };
  });
  const answer = withoutCredentials(contract, await answerTo(user, context, earlier, said, signal));
  // An answer that the agent did not live to hear must not count as one that it walked away from.
  if (user.kind === "model" && signal?.aborted && answer !== END) return null;
  await home.ledger.transaction((ledger) => record(ledger, id, "answer", { to: index, ...answer }));
  if (answer.failure !== undefined) throw customerFailed();
  return answer.reply ?? null;
}

async function answerTo(
  user: User,
  context: RunContext,
  earlier: readonly Exchange[],
  said: Exchange,
  signal: AbortSignal | undefined,
): Promise<CustomersAnswer> {
  if (earlier.some(({ answer }) => answer?.isLast)) return END;
  if (user.kind === "model") {
    if (earlier.length >= user.maxTurns) return END;
    const answer = await playPersona(user, context, [...earlier, said], signal);
    return answer.reply !== undefined && earlier.length + 1 === user.maxTurns ? { ...answer, isLast: true } : answer;
  }
  // A variant leaves a line out by making it empty.
  const lines = user.says.map((line) => fillText(line, runLookup(context)).trim()).filter(Boolean);
  const reply = lines[earlier.length];
  return earlier.length + 1 < lines.length ? { reply } : { reply, isLast: true };
}

function refuseIfOver({ contract, run }: RunContext, history: RunHistory, earlier: readonly Exchange[]): void {
  if (standingAfter(earlier).state === "failed") throw customerFailed();
  const terms = termsOf(contract, history.claims.at(-1)?.body.via);
  if (attemptsUsed(history) > 0 && runState(history, terms, Date.now()).attemptsLeft <= 0) {
    throw new DonewhenError("run_closed", `${run} is over, and the customer has gone.`);
  }
  if (earlier.filter(({ answer }) => answer?.isLast).length > MAX_AFTER_THE_END) {
    throw new DonewhenError("run_closed", "The conversation has ended, and the customer has gone.");
  }
}

/** An agent that has no greeting may open with nothing, and just listen. */
function validText(given: unknown, earlier: readonly Exchange[]): string {
  const text = typeof given === "string" ? given.trim() : undefined;
  if (text !== undefined && text.length <= MAX_MESSAGE && (text !== "" || earlier.length === 0)) return text;
  throw new DonewhenError("usage", `say takes a message of 1 to ${MAX_MESSAGE} characters.`);
}

/** The cause stays in the ledger, because an endpoint's error may quote the persona. */
function customerFailed(): DonewhenError {
  return new DonewhenError("customer_failed", "The customer cannot reply, which is no fault of yours. Stop here.");
}
