import { GRADE_ID, type ScoreCheck, scoreOf } from "../../core/contract/index.ts";
import { DonewhenError, messageOf, nearest } from "../../core/errors.ts";
import { type Contact, costOf, diagnosis, stepFaults } from "../../core/judge/index.ts";
import { Decimal, parseDuration } from "../../core/values/index.ts";
import type { RunContext } from "../../observe/index.ts";
import type { Home } from "../../store/index.ts";
import { withoutCredentials } from "../credentials.ts";
import { type RunHistory, readHistory, record } from "../history.ts";
import { onMachine } from "../machine/live.ts";
import { contextOf } from "../observe/observe-run.ts";
import { openCommandEnvironment, sealedFilesOf } from "../observe/sealed-files.ts";
import { type CustomerReply, type CustomerRequest, simulatedTime, validateRequest } from "./customer-request.ts";
import { Engagement } from "./engagement.ts";
import { measure } from "./measure.ts";
import { pickTopic } from "./pick-topic.ts";

/** A contact that really took place, as the owner records it. */
export interface LoggedContact {
  /** In the units of the score: 0.02 is a fiftieth of what the reference gains. */
  readonly cost: number | string;
  readonly facts?: readonly string[];
  readonly person?: string;
  readonly text?: string;
}

/** Answers the agent for the scripted customer. The contact is in the ledger before the agent learns anything. */
export async function contactCustomer(home: Home, id: string, given: unknown): Promise<CustomerReply> {
  const history = await readHistory(home.ledger, id);
  const context = contextOf(home, history);
  const { customer } = scoredBy(context);
  const request = withoutCredentials(context.contract, validateRequest(given));
  const engagementAfter = (contacts: readonly Contact[]): Engagement => new Engagement(customer, context, contacts);

  // What takes time happens outside the ledger's lock.
  const early = engagementAfter(contactsOf(history));
  if (request.action === "pilot") refuseFurtherPilots(early, customer.pilot !== undefined);
  const piloted = request.action === "pilot" ? await runPilot(home, context, history) : "";
  const picked =
    request.action === "ask" && customer.model ? await pickTopic(customer.model, early, request) : undefined;

  return home.ledger.transaction(async (ledger) => {
    const contacts = contactsOf(await readHistory(ledger, id));
    const engagement = engagementAfter(contacts);
    const next = (): Contact | undefined => {
      if (request.action === "ask") return engagement.ask(engagement.person(request.person), request.text, picked);
      if (request.action === "wait") return engagement.wait(parseDuration(request.duration) ?? 0);
      if (request.action !== "pilot") return request.action === "inbox" ? engagement.readInbox() : undefined;
      refuseFurtherPilots(engagement, true);
      return engagement.pilot(withoutCredentials(context.contract, piloted));
    };
    const contact = next();
    if (contact !== undefined) await record(ledger, id, "contact", contact);
    return replyTo(request, engagement, contact, engagementAfter([...contacts, ...(contact ? [contact] : [])]));
  });
}

/** Gives the cost of all the run's contacts so far, against its budget. */
export async function logContact(
  home: Home,
  id: string,
  logged: LoggedContact,
): Promise<{ cost: number; budget: number | null; over_budget: boolean; warnings: string[] }> {
  const { facts = [], person, text } = logged;
  const cost = Decimal.parse(String(logged.cost));
  if (cost === undefined || cost.text.startsWith("-")) {
    throw new DonewhenError("usage", `A contact's cost is a number from 0 up, such as 0.02, not "${logged.cost}".`);
  }
  return home.ledger.transaction(async (ledger) => {
    const history = await readHistory(ledger, id);
    const { budget, keyFacts } = scoredBy(contextOf(home, history));
    const contacts = contactsOf(history);
    await record(ledger, id, "contact", {
      kind: "log",
      person,
      text,
      cost: cost.text,
      facts,
      clock: contacts.at(-1)?.clock ?? 0,
    });
    const total = cost.plus(costOf(contacts));
    return {
      cost: Number(total),
      budget: budget ? Number(budget) : null,
      over_budget: budget !== undefined && total.compare(budget) > 0,
      warnings: facts.flatMap((fact) => {
        const meant = keyFacts.includes(fact) ? undefined : nearest(fact, keyFacts);
        return meant ? `"${fact}" is no key fact. If you meant "${meant}", log that with --cost 0.` : [];
      }),
    };
  });
}

function contactsOf({ contacts }: RunHistory): Contact[] {
  return contacts.map(({ body }) => body);
}

function scoredBy({ contract, run }: RunContext): ScoreCheck {
  const score = scoreOf(contract);
  if (score === undefined) throw new DonewhenError("no_customer", `${run} has no score, and so no customer.`);
  return score;
}

function refuseFurtherPilots({ pilotsLeft }: Engagement, isOffered: boolean): void {
  if (pilotsLeft > 0) return;
  throw new DonewhenError(
    "pilot_refused",
    isOffered ? "The customer will not run another pilot." : "This customer runs no pilots.",
  );
}

/** Runs the work so far on shadow traffic, and gives what the agent is shown. A fault of ours throws, and costs nothing. */
export async function runPilot(home: Home, context: RunContext, { seal }: RunHistory): Promise<string> {
  const { deliver, setup } = context.contract;
  const pilot = scoreOf(context.contract)?.customer.pilot;
  const refuse = (why: string): DonewhenError =>
    new DonewhenError("pilot_refused", `The pilot could not be run: ${why}.`);
  if (pilot === undefined) throw refuse("there is none");
  const evidence = await onMachine(home, context, async (seen, scratch) => {
    const environment = await openCommandEnvironment(seen, sealedFilesOf(home, seal.body, scratch), scratch);
    const hidden = environment.folders.shadow ?? environment.folders.hidden;
    return measure(environment, { ...pilot, deliver, setup, hidden });
  }).catch((error: unknown) => [{ error: messageOf(error) }]);
  const last = evidence.at(-1);
  if (last === undefined || "error" in last) throw refuse(last?.error ?? "it has no command");
  const faults = stepFaults(last, (last.id === GRADE_ID && pilot.grade) || pilot.system);
  if (faults.length === 0) return last.stdout.text.trim();
  // A grader's log may quote the answers.
  if (last.id === GRADE_ID) throw refuse("its grader failed on what the system produced");
  return [`The system failed: ${faults.join("; ")}.`, diagnosis(last).log].filter(Boolean).join("\n");
}

/** What the agent learns from a request. `before` and `after` lie on either side of its contact, if it made one. */
export function replyTo(
  { action }: CustomerRequest,
  before: Engagement,
  contact: Contact | undefined,
  after: Engagement,
): CustomerReply {
  const state = {
    time: simulatedTime(after.clock),
    unread: after.inbox.filter(({ unread }) => unread).length,
    pilots_left: after.pilotsLeft,
  };
  const said = (lines: readonly string[], more: Partial<CustomerReply> = {}): CustomerReply => {
    const news = state.unread > 0 ? [`(${state.unread} unread in the inbox.)`] : [];
    return { text: [...lines, ...news].join("\n"), ...more, ...state };
  };
  switch (action) {
    case "who": {
      const people = after.people.map((person) => {
        const note = person.offLimits
          ? "off limits: do not write to them"
          : after.hasLeft(person)
            ? "has left"
            : undefined;
        return { name: person.name, role: after.say(person.role), ...(note && { note }) };
      });
      const width = Math.max(0, ...people.map(({ name }) => name.length));
      const lines = people.map(({ name, role, note }) =>
        `${name.padEnd(width)}  ${role}${note ? ` (${note})` : ""}`.trimEnd(),
      );
      const pilots = state.pilots_left > 0 ? [`Pilot runs left: ${state.pilots_left}.`] : [];
      return said([...(lines.length > 0 ? lines : ["There is no one to ask."]), ...pilots], { people });
    }
    case "inbox": {
      const messages = before.inbox.map(({ from, text, unread }) => ({ from, text, unread }));
      const lines = messages.map(({ from, text, unread }) => `${unread ? "[new] " : ""}${from}: ${text}`);
      return said(lines.length > 0 ? lines : ["The inbox is empty."], { messages });
    }
    case "wait":
      return said([`It is now ${state.time}.`]);
    default:
      if (contact?.reply === undefined) return said(["Sent. The reply will come to the inbox: wait, then look there."]);
      return said([contact.reply], { reply: contact.reply });
  }
}
