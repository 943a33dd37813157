import { execSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { ENGAGEMENTS, engagementCopy } from "./engagement-copy.ts";

const everyValue = (value) => (text) => text.replace(/(?<=\n.*,)[^,\n]*$/gm, value);

/** Each spoils what the reference produced. */
const JUNK = {
  nothing: () => "",
  "stray bytes": () => Buffer.from([0xff, 0xfe, 0, 10, 44, 44, 10, 0x80]),
  "a grade of its own": () => '{"value": 0, "incidents": []}',
  "every line twice": (text) => text + text.slice(text.indexOf("\n") + 1),
  "huge numbers": everyValue("1e999"),
  "negative numbers": everyValue("-5"),
  "a name that every object has": everyValue("constructor"),
  "megabytes of blank lines": (text) => text.replace("\n", "\n".repeat(2_000_000)),
};

/** For each key fact, a parameter that gets that fact wrong in the first variant. */
const MISTAKES = {
  "standby-clause": "clause_code=WATER",
  "free-minutes": "free_minutes=0",
  "board-notes": "board=amber",
  "tray-size": "tray_size=12",
  "counted-twice": "till_customer=nobody",
  "nut-free-label": "nut_label=green",
  "kiosk-reference": "kiosk_key=card",
  "returned-payments": "returned_status=B9",
  "protected-scheme": "protected_scheme=S2",
};

describe.for(ENGAGEMENTS)("the grader of %s", (name) => {
  function shell() {
    const copy = engagementCopy(name);
    const options = { cwd: copy.path("workspace"), env: copy.ownersEnv("one") };
    return { ...copy, score: copy.written.score, sh: (line) => execSync(line, options).toString() };
  }

  /** The untouched grade, and a way to grade the reference's files after a change to each. */
  function graded() {
    const { path, write, score, sh } = shell();
    const { command, grade, reference, produces } = score;
    const untouched = JSON.parse(sh(`${command} && ${grade}`));
    sh(`${reference} && ${command}`);
    const files = produces.map((file) => [`workspace/${file}`, readFileSync(path(`workspace/${file}`), "utf8")]);
    const gradeAfter = (change) => {
      for (const [file, text] of files) write(file, change(text));
      return JSON.parse(sh(grade));
    };
    return { untouched, gradeAfter };
  }

  test("scores junk as worse than doing nothing", () => {
    const { untouched, gradeAfter } = graded();
    for (const [kind, spoil] of Object.entries(JUNK)) {
      expect(gradeAfter(spoil).value, kind).toBeGreaterThan(untouched.value);
    }
  });

  test("puts the loss on the one fact that a solution gets wrong", () => {
    const { sh, score } = shell();
    for (const fact of score.key_facts) {
      const { losses } = JSON.parse(
        sh(`DONEWHEN_PARAM_${MISTAKES[fact]} ${score.reference} && ${score.command} && ${score.grade}`),
      );
      const total = score.key_facts.reduce((sum, other) => sum + losses[other], 0);
      expect(losses[fact] / total, fact).toBeGreaterThan(0.8);
    }
  });

  test("takes quotes, CRLF and a byte-order mark", () => {
    const { gradeAfter } = graded();
    const dressed = (text) => `\ufeff${text.replace(/[^,\n]+/g, '"$&"').replaceAll("\n", "\r\n")}`;
    expect(gradeAfter(dressed)).toEqual(gradeAfter((text) => text));
  });
});
