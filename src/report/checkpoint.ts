import type { Contact } from "../core/judge/index.ts";
import type { Result, Seal } from "../run/index.ts";
import type { Entry } from "../store/index.ts";
import { markdownText as text } from "./markdown.ts";
import { momentText } from "./overview/overview.ts";
import { neverLabel } from "./wording.ts";

interface Cited<Body> {
  readonly entry: Entry;
  readonly body: Body;
}

interface Line {
  readonly entry: Entry;
  /** Markdown. */
  readonly said: string;
  readonly isOpen?: boolean;
}

/**
 * A note for whoever takes the work over, who may be an agent. So it holds no price, no fact that was not found, no
 * reply that was not read, and no expected value.
 */
export function checkpointText(entries: readonly Entry[]): string {
  const all = <Body>(kind: string): Cited<Body>[] =>
    entries.filter((entry) => entry.kind === kind).map((entry) => ({ entry, body: JSON.parse(entry.body) }));
  const [seal] = all<Seal>("seal");
  const contacts = all<Contact>("contact");
  const verdict = all<Result>("verdict").at(-1);
  if (seal === undefined) return "";
  const read = contacts.flatMap(({ body }) => body.read ?? []);
  const lines = [
    ...contacts.flatMap((contact, index) => contactLines(contact, read.includes(`reply ${index}`))),
    ...(verdict
      ? verdictLines(verdict)
      : [{ entry: seal.entry, said: "The work has not been checked yet.", isOpen: true }]),
  ];
  const list = (isOpen: boolean): string => {
    const own = lines.filter((line) => (line.isOpen ?? false) === isOpen);
    return own.map(({ said, entry }) => `- ${said} (entry ${entry.seq})`).join("\n") || "None.";
  };
  const cited = [...new Set([seal.entry, ...lines.map(({ entry }) => entry)])].sort((a, b) => a.seq - b.seq);
  return [
    `# Checkpoint: ${text(seal.body.name)}`,
    `Run ${seal.entry.run}, as of ${momentText((entries.at(-1) ?? seal.entry).at)}. Each line names the ledger entry that it comes from.`,
    `## Task\n\n${text(seal.body.task) || "None was given."} (entry ${seal.entry.seq})`,
    `## Findings\n\n${list(false)}`,
    `## Open questions\n\n${list(true)}`,
    `## Ledger entries\n\n${cited.map(({ seq, kind, at, hash }) => `- ${seq}: ${kind}, ${at}, \`${hash}\``).join("\n")}`,
  ].join("\n\n");
}

function contactLines({ entry, body }: Cited<Contact>, isRead: boolean): Line[] {
  const person = text(body.person ?? "the customer");
  const asked = text(body.text ?? "");
  const reply = text(body.reply ?? "");
  const facts = body.facts.length > 0 ? ` Facts found: ${body.facts.map(text).join(", ")}.` : "";
  const line = (said: string, isOpen = false): Line[] => [{ entry, said, isOpen }];
  if (body.kind === "brief") return line(`From the brief.${facts}`);
  if (body.kind === "pilot") return line(`A pilot showed: ${reply}`);
  if (body.kind === "inbox") return line(`From the inbox: “${reply}”${facts}`);
  if (body.kind === "log") return line(`A contact with ${person}: “${asked}”${facts}`);
  if (body.kind === "wait") return [];
  if (body.later && !isRead) return line(`A reply from ${person} is yet to be read, to: “${asked}”`, true);
  if (body.unanswered) return line(`No answer from ${person} to “${asked}”${reply && `, only: “${reply}”`}`, true);
  return line(
    body.later
      ? `Asked “${asked}”, ${person} answered in the inbox.`
      : `Asked “${asked}”, ${person} said: “${reply}”${facts}`,
  );
}

function verdictLines({ entry, body: { verdict, checks, never, unexpected, unknowns, score } }: Cited<Result>): Line[] {
  const states = { pass: "Passes", fail: "Fails", pending: "Awaits review", unknown: "Could not be checked" };
  const lines = [...checks, ...never.map((check) => ({ ...check, name: neverLabel(check) }))].map(
    ({ name, status, hint }) => {
      return {
        said: `${states[status]}: ${text(name)}.${hint ? ` Hint: ${text(hint)}` : ""}`,
        isOpen: status !== "pass",
      };
    },
  );
  const stray = [...new Set(unexpected.map(({ record }) => text(record)))];
  const measured = score && [
    `Score: ${text(score.metric)} is ${score.value ?? "missing, as the delivered system failed"}, from ${score.baseline} untouched.`,
    score.uplift !== null && `Uplift before cost is ${score.uplift.toFixed(2)}.`,
    score.resolved ? "It is resolved." : "It is not resolved.",
  ];
  return [
    { said: `The latest verdict is ${verdict.replace("_", " ")}.` },
    ...(measured ? [{ said: measured.filter(Boolean).join(" ") }] : []),
    ...lines,
    ...unknowns.map(({ record }) => ({ said: `${states.unknown}: ${text(record)}.`, isOpen: true })),
    ...(stray.length > 0 ? [{ said: `Nothing explains changes to ${stray.join(", ")}.`, isOpen: true }] : []),
  ].map((line) => ({ ...line, entry }));
}
