import type { Score } from "./judgement.ts";

/** The part of a run's score, or of an eval's mean score, that says where the way to the reference was lost. */
export type Gap = Pick<Score, "net" | "bar" | "uplift" | "gap">;

export interface GapPart {
  readonly kind: "net" | "contact" | "incident" | "unfinished" | "unfound";
  readonly label: string;
  /** Where it starts and ends on the scale of uplift. It runs backwards if it is negative. */
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

/** A score as it is printed. The net uplift and the losses add up to 1, and it and the shortfall to the bar. */
export interface PrintedGap {
  readonly digits: number;
  readonly net: GapPart;
  /** An incident first. Some may round to nothing. */
  readonly losses: readonly GapPart[];
  readonly bar: string;
  /** Absent where the bar is reached. */
  readonly shortfall?: string;
}

const MOST_DIGITS = 12;

/** "0.40 against a bar of 0.80: 0.45 lost to rules never found, 0.10 to unfinished work, 0.05 to contact" */
export function gapSentence(score: Gap): string {
  const printed = printedGap(score);
  if (printed === undefined) return "no score, because the delivered system failed";
  const losses = printed.losses.filter(({ text }) => Number(text) !== 0);
  const first = losses.find(({ label }) => !label.endsWith("reference"));
  const parts = losses.map((part) => {
    const words = part.label.toLowerCase();
    if (words.endsWith("reference"))
      return `${part.text.replace("-", "")} ${part.to < part.from ? "gained " : ""}${words}`;
    return `${part.text} ${part === first ? "lost " : ""}to ${words}`;
  });
  return `${printed.net.text} against a bar of ${printed.bar}${parts.length > 0 ? `: ${parts.join(", ")}` : ""}`;
}

/** Undefined where the delivered system failed. */
export function printedGap({ net, uplift, bar, gap }: Gap): PrintedGap | undefined {
  if (net === null || uplift === null) return undefined;
  let digits = 2;
  // A near miss must not read as 0.80 against 0.80.
  while (net < bar && Number(distanceText(net, bar, digits)) === 0 && digits < MOST_DIGITS) digits++;
  const part = (kind: GapPart["kind"], label: string, from: number, to: number): GapPart => {
    return { kind, label, from, to, text: distanceText(from, to, digits) };
  };
  const measured = uplift + (gap.incident ?? 0);
  const found = 1 - (gap.undiscovered ?? 0);
  const rest = gap.unimplemented === null ? "Short of the reference" : "Unfinished work";
  const losses = [
    part("incident", "Incidents", uplift, measured),
    part("unfound", "Rules never found", found, 1),
    part("unfinished", measured > found ? "Beyond the reference" : rest, measured, found),
    part("contact", "Contact", net, uplift),
  ];
  return {
    digits,
    net: part("net", "Net uplift", 0, net),
    losses: gap.incident === undefined ? losses.slice(1) : losses,
    bar: upliftText(bar, digits),
    ...(net < bar && { shortfall: distanceText(net, bar, digits) }),
  };
}

export function upliftText(uplift: number, digits = 2): string {
  return distanceText(0, uplift, digits);
}

/** Rounds both ends and not the distance, so that parts which lie end to end add up to their whole as printed. */
export function distanceText(from: number, to: number, digits: number): string {
  const scale = 10 ** digits;
  // The dust of floating point must not decide which way a half goes.
  const units = (end: number): number => Math.round(Number((end * scale).toFixed(6)));
  return ((units(to) - units(from)) / scale).toFixed(digits);
}
