import { expect, test } from "vitest";
import { project } from "../support/project.ts";

test.each([
  [["demo", "--dir", "notes.txt"], "it is a file"],
  [["init", "shop", "--http", ""], "--http takes a URL"],
])("%j is bad usage", async (words, message) => {
  const { code, stderr } = await project({ "notes.txt": "" }).cli(words);
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
});
