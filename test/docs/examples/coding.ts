import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { BREAK, tenTests, WEAKEN } from "../../commands/ten-tests.ts";
import { freePort } from "../../support/server-process.ts";
import { reader, swap } from "../reader.ts";
import { shownText } from "../shown.ts";

/** A reader in a repository with ten tests, of which those above `upTo` fail. */
async function inRepository(upTo) {
  const { path } = tenTests(upTo);
  const place = reader(
    Object.fromEntries(["package.json", "lib.js", "lib.test.js"].map((name) => [name, readFileSync(path(name))])),
  );
  await place.shell(
    "git init -qb main && git add -A && git -c user.name=o -c user.email=o@example.com commit -qm start",
  );
  return place;
}

export const CODING = [
  {
    page: "docs/hooks.md",
    name: "the hook without a contract judges a conversation that broke a test",
    needs: ["git"],
    blocks: ["donewhen list"],
    async run(commands) {
      const { shell, install } = await inRepository(10);
      const hook = `sh -c "$(node -p 'require("./.claude/settings.local.json").hooks.Stop[0].hooks[0].command')"`;
      const event = (name) => `echo '{"session_id": "1", "hook_event_name": "${name}"}' | ${hook}`;
      install("claude", [event("SessionStart"), BREAK, event("Stop")].join("\n"));
      expect(await shell(commands)).toMatch(/"decision":"block".*t3.*NOT DONE.*^Took the hook/ms);
    },
  },
  {
    page: "docs/coding.md",
    name: "verify prints what is shown",
    needs: ["git"],
    blocks: ["donewhen verify", "NEEDS REVIEW"],
    async run(commands, result) {
      const { shell } = await inRepository(10);
      const printed = await shell(`${BREAK}\n${WEAKEN}\n${commands}`, { exits: [3, 3] });
      expect(printed).toEqual(shownText(result));
      expect(printed).toContain("| t3 | lib.test.js | passes only as edited |");
    },
  },
  {
    page: "docs/coding.md",
    name: "the contract lets only the listed test fail",
    needs: ["git"],
    blocks: ["donewhen: 1"],
    async run(code) {
      const { contract, json } = await inRepository(8);
      contract("c", code);
      const verdict = async (work) => (await json(["run", "c.done.yaml", "--", "sh", "-c", work])).verdict;
      expect([await verdict("true"), await verdict("sed -i s/8/9/ lib.js")]).toEqual(["not_done", "done"]);
    },
  },
  {
    page: "docs/command-checks.md",
    name: "the server that an agent leaves running is asked for its version",
    blocks: ["keep_running"],
    async run(code) {
      const port = await freePort();
      const server = `require("http").createServer((_, r) => r.end('{"version": "2.0.0"}')).listen(${port}, "127.0.0.1")`;
      const { contract, json } = reader({ "server.cjs": server });
      contract("c", swap(code, { 8080: `${port}` }));
      expect((await json(["run", "c.done.yaml", "--", "sh", "-c", "node server.cjs &"])).verdict).toBe("done");
    },
  },
];
