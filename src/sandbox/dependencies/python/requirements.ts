import { textAt } from "../installed.ts";

export interface Distribution {
  /** Normalised. */
  readonly name: string;
  readonly version: string;
  readonly requires: readonly string[];
}

const INSTALLERS = ["pip", "setuptools", "wheel", "uv"];

/** The names that a project's manifests call for, with all that those require. */
export function wantedDistributions(installed: readonly Distribution[], named: readonly string[]): Set<string> {
  const wanted = new Set([...INSTALLERS, ...named]);
  const byName = new Map(installed.map((distribution) => [distribution.name, distribution]));
  for (const name of wanted) for (const required of byName.get(name)?.requires ?? []) wanted.add(required);
  return wanted;
}

/** Manifests come in many formats, one of them a program, so a name counts wherever it stands in one. */
export function namesInManifests(manifests: readonly string[]): string[] {
  return manifests
    .filter((location) => !/(?:package\.json|go\.sum|Cargo\.lock|pom\.xml|\.gradle(?:\.kts)?)$/.test(location))
    .flatMap(
      (location) =>
        textAt(location)
          .replace(/(?:^|\s)#(?!egg=).*/g, "")
          .match(/[A-Za-z0-9][\w.-]*/g) ?? [],
    )
    .flatMap((word) => [word, word.replace(/-\d.*/, "")])
    .map(normalName);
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
