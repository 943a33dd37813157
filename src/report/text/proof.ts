import {
  describeSolution,
  type Freedom,
  isGreen,
  isUndecided,
  type Proof,
  type ScoreFigure,
  type Survivor,
  type UndecidedMutant,
} from "../../authoring/index.ts";
import { type Palette, plural, printable } from "../terminal.ts";

const MOST_SURVIVORS = 30;
const MOST_FREED = 12;

const FREEDOMS: Record<Freedom, string> = {
  generated_key: "a generated key",
  ignore: "ignore",
  redact: "redact",
  allow: "allow",
  other_changes: "other_changes: allow",
  matcher: "a loose matcher",
  deliver: "not in deliver",
  produces: "a command produces it again",
  review: "left to the review",
  bar: "the score stays over its bar",
};

export function proofText(proof: Proof, palette: Palette): string {
  const { contract, sound, survivors, freed, undecided, problems, mutants, runs, scores = [] } = proof;
  const { rules = [], uncovered = [] } = proof;
  const broken = rules.filter(({ broken_by }) => broken_by !== null).length;
  const word = sound ? palette.green("SOUND") : isUndecided(proof) ? palette.yellow("UNKNOWN") : palette.red("UNSOUND");
  const tick = palette.green("✓");
  const cross = palette.red("✗");
  const verdicts = runs.flatMap(({ reference }) => reference);
  const isReferenceFine =
    verdicts.length > 0 &&
    verdicts.every(isGreen) &&
    problems.every(({ kind }) => kind !== "flaky" && kind !== "reference_fails");
  const lines = [
    ...(runs.every(({ untouched }) => untouched === "not_done") ? [`${tick} the untouched state is red`] : []),
    ...(isReferenceFine
      ? [`${tick} the reference is green, ${verdicts.length} of ${plural(verdicts.length, "time")}`]
      : []),
    ...scores.map((figure) => `${figure.ok ? tick : cross} ${figureText(figure)}`),
    ...(broken > 0 ? [`${tick} ${broken} of ${plural(rules.length, "rule")} can be broken by wrong work`] : []),
    ...problems.map((problem) => `${cross} ${said(problem)}`),
    ...(mutants === 0 ? [] : [`${survivors.length > 0 ? cross : tick} ${mutantCounts(proof)}`]),
  ];
  const survivorLines = (survivor: Survivor): string[] => [
    `${cross} ${said(survivor)}`,
    `    ${palette.bold(printable(survivor.fix))}`,
    palette.dim(`    at ${printable(survivor.at)}`),
  ];
  const freedLine = (survivor: Survivor): string[] => [
    palette.dim(`· ${said(survivor)} (${FREEDOMS[survivor.freed_by ?? "allow"]})`),
  ];
  const undecidedLines = (mutant: UndecidedMutant): string[] => [
    `${palette.yellow("?")} ${said(mutant)}`,
    palette.dim(`    ${printable(mutant.reason)}`),
  ];
  return [
    `${palette.bold(word)}  ${printable(contract)}\n`,
    ...lines.map((line) => `  ${line}`),
    ...section("These would pass, and the line under each would catch it:", survivors, MOST_SURVIVORS, survivorLines),
    ...section("These are allowed, and no rule looks at them:", uncovered, MOST_SURVIVORS, ({ description, at }) => [
      `${palette.yellow("!")} ${printable(description)}`,
      palette.dim(`    at ${printable(at)}`),
    ]),
    ...section("These would be unknown, and neither pass nor fail:", undecided, MOST_FREED, undecidedLines),
    ...section("These would pass on purpose:", freed, MOST_FREED, freedLine),
  ].join("\n");
}

function mutantCounts({ mutants, survivors, freed, undecided }: Proof): string {
  const caught = mutants - survivors.length - freed.length - undecided.length;
  const unknown = undecided.length > 0 ? `, ${undecided.length} unknown` : "";
  return `${caught} of ${plural(mutants, "mutant")} caught, ${freed.length} freed${unknown}`;
}

function figureText({ uplift, limit, variant, ...which }: ScoreFigure): string {
  const figure = uplift === null ? "fails" : `gains ${uplift.toFixed(2)}`;
  return said({ variant, description: `${describeSolution(which)} ${figure} (${limit})` });
}

function said({ description, variant }: Pick<Survivor, "description" | "variant">): string {
  return printable(variant === undefined ? description : `${variant}: ${description}`);
}

function section<Item>(title: string, all: readonly Item[], most: number, linesOf: (item: Item) => string[]): string[] {
  const rest = all.length > most ? [`… and ${all.length - most} more, which --json lists`] : [];
  const lines = [...all.slice(0, most).flatMap(linesOf), ...rest];
  return all.length === 0 ? [] : [`\n${title}\n`, ...lines.map((line) => `  ${line}`)];
}
