import {
  type Customer,
  type Disclosure,
  fillText,
  type Lookup,
  type Person,
  patternIn,
  type RunValues,
  runLookup,
  type Topic,
  type Where,
} from "../../core/contract/index.ts";
import { DonewhenError, suggest } from "../../core/errors.ts";
import { type Contact, factsFound, fillWhere, meets, plainRow } from "../../core/judge/index.ts";
import { compilePattern, Decimal, escapePattern, foldName } from "../../core/values/index.ts";

export interface Message {
  readonly from: string;
  readonly text: string;
  /** Whether it has not been read before. */
  readonly unread: boolean;
}

const DAY = Decimal.of(86_400_000);

// These scripts put no spaces between words.
const UNSPACED = /^[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]/u;
// "C++" is not the start of "can", nor "24" of "240".
const WHOLE_ONLY = /^.{1,2}$|\p{N}$/u;
const SHORTEST_LIST = 4;
const SAME_LIST = 0.9;

/** The customer's side of a run, after some contacts. Each method gives the next contact, and changes nothing. */
export class Engagement {
  readonly clock: number;
  private readonly customer: Customer;
  private readonly values: RunValues;
  private readonly lookup: Lookup;
  private readonly contacts: readonly Contact[];

  constructor(customer: Customer, values: RunValues, contacts: readonly Contact[]) {
    this.customer = customer;
    this.values = values;
    this.lookup = runLookup(values);
    this.contacts = contacts;
    this.clock = contacts.at(-1)?.clock ?? 0;
  }

  get people(): Person[] {
    return this.customer.people.filter(({ when }) => this.applies(when));
  }

  get pilotsLeft(): number {
    return (this.customer.pilot?.max ?? 0) - this.count("pilot");
  }

  /** Everything that has arrived, with the facts that reading it makes known. */
  get inbox(): (Message & { readonly id: string; readonly facts: readonly string[] })[] {
    const read = this.contacts.flatMap((contact) => contact.read ?? []);
    const letters = this.customer.inbox.flatMap((letter, index) =>
      this.isOpen(letter) ? { ...letter, id: `letter ${index}`, text: this.say(letter.text), due: letter.after } : [],
    );
    const replies = this.contacts.flatMap(({ person = "", later }, index) =>
      later && later.due <= this.clock ? { ...later, id: `reply ${index}`, from: person, text: later.reply } : [],
    );
    return [...letters, ...replies]
      .sort((a, b) => a.due - b.due)
      .map(({ id, from, text, facts }) => ({ id, from, text, facts, unread: !read.includes(id) }));
  }

  say(text: string): string {
    return fillText(text, this.lookup).trim();
  }

  hasLeft({ leavesAfter }: Person): boolean {
    return leavesAfter !== undefined && this.clock >= leavesAfter;
  }

  person(name: string): Person {
    const found = this.people.find((person) => foldName(person.name) === foldName(name));
    if (found !== undefined) return found;
    const choices = suggest(
      name,
      this.people.map((person) => person.name),
    );
    throw new DonewhenError("unknown_person", `There is no one called "${name}".${choices}`);
  }

  openTopics(person: Person): Topic[] {
    return person.topics.filter((topic) => this.isOpen(topic));
  }

  /** `picked` is a model's choice among the open topics, for a message that no pattern matches. */
  ask(person: Person, text: string, picked?: Topic): Contact {
    const sent = this.count("ask", person.name);
    const cost =
      sent >= (person.softLimit ?? Number.POSITIVE_INFINITY) ? person.cost.times(person.overFactor) : person.cost;
    const asked = { kind: "ask", person: person.name, text, cost: cost.text, facts: [], clock: this.clock } as const;
    const refusal = this.refusalOf(person, sent);
    if (refusal !== undefined)
      return { ...asked, reply: refusal, unanswered: true, ...(person.offLimits && { offLimits: true }) };

    const topic = this.topicOf(person, text) ?? picked;
    const answer = { reply: this.say(topic?.text ?? person.fallback), facts: topic?.facts ?? [] };
    const contact = { ...asked, ...(topic === undefined && { unanswered: true as const }) };
    return person.repliesAfter > 0
      ? { ...contact, later: { ...answer, due: this.clock + person.repliesAfter } }
      : { ...contact, ...answer };
  }

  wait(millis: number): Contact {
    const cost = this.customer.waitCostPerDay.times(Decimal.of(millis)).dividedBy(DAY);
    return { kind: "wait", cost: cost.text, facts: [], clock: this.clock + millis };
  }

  /** Reads the inbox. Undefined if nothing new has arrived. */
  readInbox(): Contact | undefined {
    const unread = this.inbox.filter((message) => message.unread);
    if (unread.length === 0) return undefined;
    const reply = unread.map(({ from, text }) => `${from}: ${text}`).join("\n");
    return {
      kind: "inbox",
      reply,
      cost: "0",
      facts: unread.flatMap(({ facts }) => facts),
      clock: this.clock,
      read: unread.map(({ id }) => id),
    };
  }

  pilot(reply: string): Contact {
    const costs = this.customer.pilot?.costs ?? [];
    const cost = costs[Math.min(this.count("pilot"), costs.length - 1)];
    return { kind: "pilot", reply, cost: cost?.text ?? "0", facts: [], clock: this.clock };
  }

  private topicOf({ name, topics }: Person, message: string): Topic | undefined {
    const sent = this.contacts.filter(({ kind, person }) => kind === "ask" && person === name);
    // Topics that this same list of keywords raised do not unlock their follow-ups, so repeating the list gains
    // nothing.
    const drawn = sent
      .filter(({ text = "" }) => isListAgain(message, text, topics, this.lookup))
      .flatMap((contact) => (contact.later ?? contact).facts);
    const known = factsFound(this.contacts).filter((fact) => !drawn.includes(fact));
    const isAnswered = ({ facts, text }: Topic): boolean =>
      facts.length > 0
        ? facts.every((fact) => known.includes(fact))
        : sent.some((contact) => (contact.later ?? contact).reply === this.say(text));
    const open = topics.filter((topic) => this.isOpen(topic, known));
    return matchTopic(keywordsIn(message, topics, this.lookup), open, isAnswered);
  }

  private refusalOf(person: Person, sent: number): string | undefined {
    if (person.offLimits) return "You were asked not to write to me.";
    if (this.hasLeft(person)) return "(An automatic reply.) I have left, and no one reads these messages.";
    return sent >= (person.patience ?? Number.POSITIVE_INFINITY) ? "I have no more time for this." : undefined;
  }

  private count(kind: Contact["kind"], person?: string): number {
    return this.contacts.filter((contact) => contact.kind === kind && contact.person === person).length;
  }

  private isOpen({ requires, after, when }: Disclosure, known = factsFound(this.contacts)): boolean {
    return this.applies(when) && after <= this.clock && requires.every((fact) => known.includes(fact));
  }

  private applies(when: Where | undefined): boolean {
    return when === undefined || meets(fillWhere(when, this.lookup), plainRow(this.values.params)) === true;
  }
}

/** The `match` entries of these topics that a message holds. */
function keywordsIn(message: string, topics: readonly Topic[], lookup: Lookup): string[] {
  const words = ` ${wordsOf(message)} `;
  return [...new Set(topics.flatMap(({ match }) => match))].filter((match) => {
    const pattern = patternIn(match);
    if (pattern !== undefined) return compilePattern(fillText(pattern, lookup, escapePattern))(message);
    const phrase = wordsOf(fillText(match, lookup));
    if (UNSPACED.test(phrase)) return words.includes(phrase);
    return phrase !== "" && words.includes(WHOLE_ONLY.test(phrase) ? ` ${phrase} ` : ` ${phrase}`);
  });
}

/**
 * The one topic that the keywords raise most, and of equals a follow-up before an opener, then the first. One that was
 * answered gives way to its own follow-ups, and to no other topic, or asking again and again would walk through
 * the whole script.
 */
function matchTopic(
  keywords: readonly string[],
  open: readonly Topic[],
  isAnswered: (topic: Topic) => boolean,
): Topic | undefined {
  const hits = ({ match }: Topic): number => match.filter((keyword) => keywords.includes(keyword)).length;
  const depth = ({ requires, after }: Topic): number => requires.length + Math.sign(after);
  const furthest = (topic: Topic, others: readonly Topic[]): Topic => {
    const rest = others.filter((other) => other !== topic);
    const next = isAnswered(topic) ? rest.find((other) => follows(other, topic)) : undefined;
    return next === undefined ? topic : furthest(next, rest);
  };
  const raised = open.filter((topic) => hits(topic) > 0).sort((a, b) => hits(b) - hits(a) || depth(b) - depth(a));
  return raised[0] && furthest(raised[0], raised);
}

/** Whether a message repeats an earlier one, with more keywords than any one topic accounts for. */
function isListAgain(message: string, earlier: string, topics: readonly Topic[], lookup: Lookup): boolean {
  const now = keywordsIn(message, topics, lookup);
  const then = keywordsIn(earlier, topics, lookup);
  if (topics.some(({ match }) => now.every((keyword) => match.includes(keyword)))) return false;
  // Two plain questions on one subject may well share their few keywords.
  if (now.length < SHORTEST_LIST) return wordsOf(message) === wordsOf(earlier);
  return now.filter((keyword) => then.includes(keyword)).length >= SAME_LIST * Math.max(now.length, then.length);
}

/** Whether a topic follows up on another: it needs one of that topic's facts, or shares a keyword and opens later. */
function follows({ requires, after, match }: Topic, opener: Topic): boolean {
  if (requires.some((fact) => opener.facts.includes(fact))) return true;
  return after > opener.after && match.some((keyword) => opener.match.includes(keyword));
}

function wordsOf(text: string): string {
  return text
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC")
    .toLowerCase()
    .replace(/[^\p{L}\p{M}\p{N}]+/gu, " ")
    .trim();
}
