import { textAt } from "../installed.ts";

export interface Distribution {
  /** Normalised. */
  readonly name: string;
  readonly version: string;
  readonly requires: readonly string[];
}

const INSTALLERS = ["pip", "setuptools", "wheel", "uv"];

/**
 * What a project's manifests call for, with all that it requires. They come in many formats, one of them a program, so
 * a name counts wherever it stands in one.
 */
export function wantedDistributions(installed: readonly Distribution[], manifests: readonly string[]): Set<string> {
  const text = manifests
    .filter((location) => !/(?:package\.json|go\.sum|Cargo\.lock)$/.test(location))
    .map((location) => textAt(location).replace(/(?:^|\s)#(?!egg=).*/g, ""))
    .join("\n");
  const words = new Set(text.match(/[A-Za-z0-9][\w.-]*/g)?.flatMap((word) => [word, word.replace(/-\d.*/, "")]));
  const named = new Set([...words].map(normalName));
  const wanted = new Set([...INSTALLERS, ...installed.map(({ name }) => name).filter((name) => named.has(name))]);
  const byName = new Map(installed.map((distribution) => [distribution.name, distribution]));
  for (const name of wanted) for (const required of byName.get(name)?.requires ?? []) wanted.add(required);
  return wanted;
}

export function readDistribution(infoFolder: string, folderName: string): Distribution {
  const [name = "", version = ""] = folderName.replace(/\.(?:dist|egg)-info$/, "").split(/-(?=\d)/);
  const requirements = [
    ...textAt(`${infoFolder}/METADATA`).matchAll(/^Requires-Dist: *([\w.-]+)/gm),
    ...textAt(`${infoFolder}/requires.txt`).matchAll(/^([\w.-]+)/gm),
  ];
  return { name: normalName(name), version, requires: requirements.map(([, required = ""]) => normalName(required)) };
}

function normalName(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, "-");
}
