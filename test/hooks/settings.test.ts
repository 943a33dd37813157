import { chmodSync, existsSync, lstatSync, mkdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import fc from "fast-check";
import { parse } from "jsonc-parser";
import { expect, test } from "vitest";
import { hostNamed } from "../../src/front/hooks/hosts.ts";
import { withHook, withoutHooks, withoutInsertions } from "../../src/front/hooks/settings-text.ts";
import { hooked } from "./hooked.ts";

const FILE = ".claude/settings.json";
const host = hostNamed("claude-code");
const entry = { hooks: [{ type: "command", command: "donewhen hook stop claude-code --run run-01" }] };

const LIVED_IN = `{
\t// Ours.
\t"env": { "API_KEY": "s3cret-value", "BIG": 12345678901234567890 },
\t"hooks": {
\t\t"Stop": [
\t\t\t{ "hooks": [{ "type": "command", "command": "say done" }] } // Loud.
\t\t]
\t}
}
`;

function strictly(text) {
  const errors = [];
  const value = parse(text, errors, { allowTrailingComma: true });
  expect(errors).toEqual([]);
  return value;
}

test("a hook is added in the file's own layout, beside other hooks and comments", () => {
  const added = JSON.stringify(entry, null, "\t").replaceAll("\n", "\n\t\t\t");
  expect(withHook(LIVED_IN, host, { stop: entry }).text).toBe(
    LIVED_IN.replace(" // Loud.", `, // Loud.\n\t\t\t${added}`),
  );
});

test("whatever the layout, the hook is the only change and can be taken out again", () => {
  const other = '{~"hooks"~:~[~{"command":"x"}~]~}';
  const shapes = fc.constantFrom(
    "~{~}~",
    '{~"a":~[1]~}',
    '{~"a":1~,~}',
    '{~"hooks":~{~}~,~"b":2}',
    '{"hooks":1,~"hooks":{~"Stop":~[~]~}~}',
    `{~"hooks":{~"Other":[],~"Stop":[~${other}~]~}~}`,
    `{"hooks":{"Stop":[~${other}~,~]}}`,
  );
  const gaps = fc.infiniteStream(fc.constantFrom("", " ", "\n  ", "\r\n\t", " // a, }\n", "/* ] */"));
  const property = fc.property(shapes, gaps, (shape, gap) => {
    const original = shape.replaceAll("~", () => gap.next().value);
    const { text, inserted } = withHook(original, host, { stop: entry });
    const before = strictly(original);
    const others = before.hooks?.Stop ?? [];
    expect(strictly(text)).toEqual({ ...before, hooks: { ...before.hooks, Stop: [...others, entry] } });
    expect(withoutInsertions(text, inserted)).toBe(original);
    const removed = withoutHooks(text, host);
    expect(strictly(removed).hooks?.Stop ?? []).toEqual(others);
    if (others.length > 0) expect(removed.replace(/\s/g, "")).toBe(original.replace(/\s/g, ""));
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.for([
  ["lived in", LIVED_IN],
  ["saved on Windows", `\ufeff${LIVED_IN.replaceAll("\n", "\r\n")}`],
  ["empty", ""],
  ["on one line", '{"hooks":{"Stop":[]}}'],
])("settings that are %s come back to the byte, also after a second install", async ([, text]) => {
  const { install, uninstall, settings, stored } = await hooked("claude-code", {}, { [FILE]: text });
  const first = await install();
  const second = await install();
  expect(second.replaced).toEqual([first.run]);
  expect(settings().match(/run-\w+/g)).toEqual([second.run]);
  expect((await uninstall()).removed).toEqual([second.run]);
  expect(settings()).toBe(text);
  expect((await uninstall()).removed).toEqual([]);
  expect(stored()).not.toContain("s3cret-value");
});

test("uninstall keeps what was edited since", async () => {
  const { install, uninstall, settings, write } = await hooked("claude-code", {}, { [FILE]: LIVED_IN });
  await install();
  write(FILE, settings().replace("Ours", "Still ours"));
  await uninstall();
  expect(settings()).toBe(LIVED_IN.replace("Ours", "Still ours"));
});

test("a link stays a link, and a private file private", async () => {
  const { install, path } = await hooked("claude-code", {}, { "dotfiles/claude.json": "{}" });
  chmodSync(path("dotfiles/claude.json"), 0o600);
  mkdirSync(path(".claude"));
  symlinkSync("../dotfiles/claude.json", path(FILE));
  const { run } = await install();
  expect([lstatSync(path(FILE)).isSymbolicLink(), statSync(path(FILE)).mode & 0o777]).toEqual([true, 0o600]);
  expect(readFileSync(path("dotfiles/claude.json"), "utf8")).toContain(run);
});

test.for([
  ['{\n  "a": 1\n  "b": 2\n}', "settings.json:3:3: this is not JSON (comma expected)"],
  ["[]", "must be an object"],
  ['{"hooks":{"Stop":{}}}', '"Stop" must be an array'],
  [Buffer.from("\ufeff{}", "utf16le"), "not UTF-8"],
])("settings that cannot take a hook are refused before the seal: %j", async ([content, message]) => {
  const { install, path, openHome } = await hooked("claude-code", {}, { [FILE]: content });
  await expect(install()).rejects.toMatchObject({ code: "hook_unusable", message: expect.stringContaining(message) });
  expect([readFileSync(path(FILE)), await openHome.ledger.latest("seal", 1)]).toEqual([Buffer.from(content), []]);
});

test("a contract that is refused leaves no settings", async () => {
  const { install, setStatus, path } = await hooked();
  setStatus("hold");
  await expect(install()).rejects.toMatchObject({ code: "already_done" });
  expect(existsSync(path(".claude"))).toBe(false);
});

test("OpenHands settings in Claude Code's layout keep to it", () => {
  const { text } = withHook('{"hooks":{"Stop":[]}}', hostNamed("openhands"), { stop: entry });
  expect(JSON.parse(text)).toEqual({ hooks: { Stop: [entry] } });
});
