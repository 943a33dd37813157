import { DonewhenError } from "../../../core/errors.ts";
import { printable } from "../../../report/index.ts";
import {
  askThroughSocket,
  type CustomerReply,
  type CustomerRequest,
  contactCustomer,
  type LoggedContact,
  logContact,
  sayThroughSocket,
  sayToCustomer,
} from "../../../run/index.ts";
import type { Home } from "../../../store/index.ts";
import { type Printing, print, tell, warn } from "../output.ts";

interface CustomerFlags extends Printing {
  readonly run?: string;
}

/** The end is no error, so that a strict script does not crash on it. It is the only time that stdout stays empty. */
export async function say(words: readonly string[], flags: CustomerFlags): Promise<void> {
  refuseFlags("say", words);
  const text = words.join(" ");
  const socket = process.env.DONEWHEN_SOCKET;
  const reply = socket
    ? await sayThroughSocket(socket, text)
    : await withRun(flags, (home, run) => sayToCustomer(home, run, text));
  if (reply === null && !flags.json) return tell("The conversation has ended.");
  print(flags, { reply, ended: reply === null }, () => printableText(reply ?? ""));
}

export async function contact(request: CustomerRequest, flags: CustomerFlags): Promise<void> {
  const socket = process.env.DONEWHEN_SOCKET;
  const reply: CustomerReply = socket
    ? await askThroughSocket(socket, request)
    : await withRun(flags, (home, run) => contactCustomer(home, run, request));
  print(flags, reply, () => printableText(reply.text));
}

export async function ask(person: string, words: readonly string[], flags: CustomerFlags): Promise<void> {
  refuseFlags("ask", [person, ...words]);
  return contact({ action: "ask", person, text: words.join(" ") }, flags);
}

export async function log(text: string, flags: CustomerFlags & LoggedContact): Promise<void> {
  if (process.env.DONEWHEN_SOCKET) throw new DonewhenError("usage", "Only the owner records a real contact.");
  const total = await withRun(flags, async (home, run) => ({
    run,
    ...(await logContact(home, run, { ...flags, text: text || undefined })),
  }));
  const against = total.budget === null ? "" : ` of a budget of ${total.budget}`;
  print(flags, total, () => `Recorded. Contact in ${total.run} has cost ${total.cost}${against}.`);
  for (const warning of total.warnings) warn(warning);
  if (total.over_budget) warn("That is over the budget.");
}

/**
 * Unknown options are accepted, because a message may start with a dash. A word that looks like a misspelt flag is
 * still refused here, since a message cannot be taken back.
 */
function refuseFlags(command: string, words: readonly string[]): void {
  const flag = words.find((word) => /^--?[a-z]\S*$/i.test(word));
  if (flag === undefined) return;
  throw new DonewhenError("usage", `${command} has no option ${flag}. Put the message in quotes.`);
}

function printableText(text: string): string {
  return text.split(/\r?\n/).map(printable).join("\n");
}

/** Opens the home lazily. A launched agent talks through its socket, and its sandbox has no ledger and no driver. */
async function withRun<T>(flags: CustomerFlags, work: (home: Home, run: string) => Promise<T>): Promise<T> {
  return (await import("../open-runs.ts")).withHome(async (home) => {
    const run = flags.run ?? (process.env.DONEWHEN_RUN || (await home.ledger.latest("seal", 1))[0]?.run);
    if (run === undefined) throw new DonewhenError("unknown_run", "There is no run yet. First: donewhen seal CONTRACT");
    return work(home, run);
  });
}
