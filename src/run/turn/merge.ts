/** A message or a tool call of a conversation. A stored format. */
export type TranscriptLine = SpokenLine | CallLine;

export interface SpokenLine {
  /** `feedback` is what the application told the agent of a turn. The customer never saw it. */
  readonly role: "customer" | "agent" | "feedback";
  readonly text: string;
  /** What a page shows, where the text holds a secret. */
  readonly masked?: string;
  /** A `draft` has not passed a turn. It counts as said until it is known to have been `withheld`. */
  readonly state?: "draft" | "withheld";
  readonly at?: number;
}

export interface CallLine {
  readonly role: "call";
  readonly name: string;
  /** JSON text with exact numbers. */
  readonly arguments: string;
  readonly result?: string;
  readonly failed?: true;
  /** Set where the arguments were too long to keep. `arguments` then has the start of each. */
  readonly shortened?: true;
  /** How many characters of the result were not kept. */
  readonly cut?: number;
  readonly at?: number;
}

/**
 * Adds what was handed in to what is known. That may be the whole conversation, its end, or only what is new, and may
 * hold stopped drafts or lack them. A draft was withheld if it is gone from a retelling, or if feedback or another reply
 * follows it. If the customer speaks next, it went out. With `isTurn`, the reply at the end is the next draft.
 */
export function merge(
  known: readonly TranscriptLine[],
  given: readonly TranscriptLine[],
  isTurn: boolean,
): TranscriptLine[] {
  const stopped = new Set(messagesIn(known).flatMap(({ text, state }) => (state === undefined ? [] : text)));
  const { lines, added } = isRetelling(known, given)
    ? weave(known, given)
    : { lines: [...known, ...given], added: new Set(given) };
  const lastPrompt = lines.findLastIndex(({ role }) => role === "customer" || role === "feedback");
  return lines.map((line, index): TranscriptLine => {
    if (line.role !== "agent" || line.state === "withheld") return line;
    const isNew = added.has(line);
    const wasStopped = isNew ? stopped.has(line.text) : line.state === "draft";
    // One reply may be several messages, with calls between them.
    const isNext = (next: SpokenLine): boolean => next.role !== "agent" || (!isNew && added.has(next));
    const next = wasStopped ? messagesIn(lines.slice(index + 1)).find(isNext) : undefined;
    if (next !== undefined) return { ...line, state: next.role === "customer" ? undefined : "withheld" };
    return isNew && isTurn && index > lastPrompt ? { ...line, state: "draft" } : line;
  });
}

/** The lines once their drafts have gone out. */
export function withDraftsSent(lines: readonly TranscriptLine[]): TranscriptLine[] {
  return lines.map((line) => (line.role === "agent" && line.state === "draft" ? { ...line, state: undefined } : line));
}

/** Whether `given` goes back over the end of what is known. One short phrase that comes again does not show that. */
function isRetelling(knownLines: readonly TranscriptLine[], givenLines: readonly TranscriptLine[]): boolean {
  const known = messagesIn(knownLines);
  const given = messagesIn(givenLines);
  const [first] = given;
  const last = known.at(-1);
  if (first === undefined || last === undefined) return false;
  if (given.length === 1 && first.role === "agent") return last.state !== "withheld" && keyOf(first) === keyOf(last);
  if (!known.some(isCustomers) && given.some(isCustomers)) return true;
  const sent = known.flatMap(({ role, state }, index) => (role !== "feedback" && state === undefined ? index : []));
  const all = new Set(known.map(keyOf));
  const recent = new Set(known.slice(sent.at(-2) ?? 0).map(keyOf));
  const repeated = given.map(keyOf).filter((key) => all.has(key));
  const startsInKnown = first.role !== "feedback" && all.has(keyOf(first));
  return repeated.some((key) => recent.has(key)) && (startsInKnown || repeated.length > 2);
}

/** Both tellings in one order. What only the earlier one has is kept, and a draft among it was withheld. */
function weave(
  known: readonly TranscriptLine[],
  given: readonly TranscriptLine[],
): { lines: TranscriptLine[]; added: Set<TranscriptLine> } {
  const keys = known.map(keyOf);
  const reply = messagesIn(given).at(-1);
  const lines: TranscriptLine[] = [];
  const added = new Set<TranscriptLine>();
  let waiting: TranscriptLine[] = [];
  let next = 0;
  const catchUp = (to: number): void => {
    for (const line of known.slice(next, to)) {
      lines.push(line.role === "agent" && line.state === "draft" ? { ...line, state: "withheld" } : line);
    }
    for (const line of waiting) lines.push(line);
    waiting = [];
  };
  for (const line of given) {
    const place = keys.indexOf(keyOf(line), next);
    const same = known[place];
    // A withheld draft that is offered again is a new reply.
    if (same === undefined || (line === reply && same.role === "agent" && same.state === "withheld")) {
      waiting.push(line);
      added.add(line);
      continue;
    }
    catchUp(place);
    lines.push(retold(same, line));
    next = place + 1;
  }
  catchUp(known.length);
  return { lines, added };
}

/** A later telling may have a call's answer, or know of a secret in a message. */
function retold(known: TranscriptLine, given: TranscriptLine): TranscriptLine {
  if (given.role === "call") return given.result === undefined ? known : given;
  return given.masked === undefined || known.role === "call" ? known : { ...known, masked: given.masked };
}

function messagesIn(lines: readonly TranscriptLine[]): SpokenLine[] {
  return lines.filter((line) => line.role !== "call");
}

function isCustomers({ role }: SpokenLine): boolean {
  return role === "customer";
}

function keyOf(line: TranscriptLine): string {
  return line.role === "call" ? `call ${line.name} ${line.arguments}` : `${line.role} ${line.text}`;
}
