// What a command's text says about tests. A runner is recognised when it runs, so this serves only where nothing has
// run yet, or where the tests are a plain script.

const PREFIX = /^(?:[\s({!]+|\w+=\S*\s+|(?:env|time|exec|npx|cross-env|(?:uv|poetry|pipenv|pdm) run)\s+)*/;
const PROGRAM = "(?:\\S*/)?";

const TEST_STEP = new RegExp(
  [
    `^${PROGRAM}(?:npm|yarn|pnpm|bun)\\b.*\\s(?:t|test\\S*)(?:\\s|$)`,
    `^${PROGRAM}(?:g?make|just|task|rake)\\b.*\\s(?:tests?|check)\\b`,
    `^${PROGRAM}(?:go|cargo|dotnet|mix|deno|swift|mvnw?|gradlew?)\\b.*\\s(?:test|nextest|verify|check)\\b`,
    `^${PROGRAM}(?:vitest|jest|_?mocha|ava|tape?|pytest|tox|nox|ctest|rspec|phpunit|bats)(?:\\s|$)`,
    "\\s(?:--test|-m\\s+(?:pytest|unittest))(?:\\s|$)",
    // A test script that is run, not one that is only looked at.
    `^(?:${PROGRAM}(?:(?:ba)?sh|node|tsx|python[\\d.]*|ruby|perl|php)\\s+(?:-\\S+\\s+)*|(?=\\S*/))(?:\\S*[^a-z\\s])?(?:run)?(?:(?:tests?|specs?)(?![a-z])|(?:checks?|verify|ci)\\.sh)`,
  ].join("|"),
);

const WRAPPER = /\b(?:npm|npx|yarn|pnpm|bun|g?make|just|tox|nox|mvnw?|gradlew?|nyc|c8|coverage)\b|\.sh\b/;

export function runsTests(command: string): boolean {
  return command.split(/[;&|\n]+/).some(isTestStep);
}

/** Also true of a script or a build tool, which may call a runner. */
export function mayRunTests(command: string): boolean {
  return runsTests(command) || WRAPPER.test(command);
}

/** Whether a failing test keeps a later part of the command from running. */
export function stopsAfterTests(command: string): boolean {
  return command
    .split("&&")
    .slice(0, -1)
    .some((part) => isTestStep(part.split(/[;|\n]/).at(-1) ?? ""));
}

/** The programs that the command itself starts, as they are written. */
export function programsOf(command: string): string[] {
  return command.split(/[;&|\n]+/).flatMap((step) => /^[^\s"']+/.exec(step.replace(PREFIX, "")) ?? []);
}

function isTestStep(step: string): boolean {
  return TEST_STEP.test(step.replace(PREFIX, ""));
}
