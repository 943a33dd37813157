import { expect } from "vitest";

/** In what the docs show, an ellipsis stands for any text, and a run's id for any other. */
function patternOf(shown) {
  return shown
    .replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
    .replace(/run-[\da-f]{12}/g, "run-\\w+")
    .replaceAll("…", "[\\s\\S]*?");
}

/** Matches text that holds the shown lines one after another, however they are padded. */
export function shownText(shown) {
  return expect.stringMatching(new RegExp(patternOf(shown.trim()).replace(/(?<=\S) +/g, " +")));
}

/** Matches a value that has all that the shown one has. An object or a list may have more, unless it is shown empty. */
export function shownValue(shown) {
  if (typeof shown === "string") return expect.stringMatching(new RegExp(`^${patternOf(shown)}$`));
  if (typeof shown !== "object" || shown === null || Object.keys(shown).length === 0) return shown;
  if (Array.isArray(shown)) return expect.arrayContaining(shown.map(shownValue));
  return expect.objectContaining(
    Object.fromEntries(Object.entries(shown).map(([key, value]) => [key, shownValue(value)])),
  );
}
