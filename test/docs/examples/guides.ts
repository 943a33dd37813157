import { expect } from "vitest";
import { reader, readerOfDemo } from "../reader.ts";
import { shownText } from "../shown.ts";

const GIT_IDENTITY = {
  GIT_AUTHOR_NAME: "o",
  GIT_COMMITTER_NAME: "o",
  EMAIL: "o@example.com",
};

/** A guide's first line lays out the demo. `readerOfDemo` has those files already, which saves running it for each guide. */
const inDemo = (commands) => commands.replace(/^donewhen demo --dir (\w+) && cd \1\n/, "");

export const GUIDES = [
  {
    page: "docs/guides/audit.md",
    name: "the sample is audited as shown, by its map, and from folders",
    blocks: ["donewhen demo", "said     ", "--print-map", "--as-of"],
    async run(sample, result, mapped, own) {
      const { shell, read } = reader();
      expect((await shell(sample, { exits: [1] })).split("Try next:")[1]).toEqual(shownText(result));
      await shell(`cd sample\n${mapped}`, { exits: [1] });
      expect(read("sample/audit.html")).toContain("chat-4");
      await shell(`mkdir logs exports && cp sample/*.jsonl logs && cp sample/*.csv exports\n${own}`, { exits: [1] });
      expect(read("audit.html")).toContain("chat-2");
    },
  },
  {
    page: "docs/guides/support.md",
    name: "two replies are stopped, and the third passes",
    blocks: ["donewhen demo", "rules:", "donewhen seal", "FAIL"],
    async run(demo, policy, conversation, result) {
      const { shell } = await readerOfDemo({ "support.done.yaml": policy });
      const printed = await shell(inDemo(demo) + conversation, { exits: [1, 1] });
      expect(printed).toEqual(shownText(result));
    },
  },
  {
    page: "docs/guides/support.md",
    name: "the loop sends the reply that was put right, and hands over when none is",
    blocks: ["rules:", "async function answer"],
    async run(policy, loop) {
      const { program } = await readerOfDemo({ "support.done.yaml": policy });
      const agentWith = (drafts) => `const drafts = ${JSON.stringify(drafts)};
        const myAgent = (messages) => messages.push({ role: "assistant", content: drafts.shift() ?? "I have refunded $30." });`;
      const mended = agentWith(["I have refunded $30.", "It should come on Friday."]);
      expect(await program(mended + loop)).toBe("It should come on Friday.\ndone\n");
      expect(await program(agentWith([]) + loop)).toBe("A colleague will take this over.\ndone\n");
    },
  },
  {
    page: "docs/guides/coding.md",
    name: "a broken test is not done, a skipped one needs review, and the hook installs",
    needs: ["git"],
    blocks: ["git init", "a + b);", "NOT DONE", "test.skip", "NEEDS REVIEW", "hook install"],
    async run(project, broken, notDone, skipped, needsReview, hook) {
      const { shell, read } = reader();
      await shell(project, { variables: GIT_IDENTITY });
      expect(await shell(`cd cart\n${broken}`, { exits: [1] })).toEqual(shownText(notDone));
      expect(await shell(`cd cart\n${skipped}`, { exits: [3] })).toEqual(shownText(needsReview));
      expect(await shell(`cd cart\ngit restore .\ndonewhen verify\n${hook}`)).toMatch(/^DONE/m);
      expect(read("cart/.claude/settings.local.json")).toContain("hook stop claude-code");
    },
  },
  {
    page: "docs/guides/evals.md",
    name: "two agents are measured and compared as shown",
    blocks: ["flaky.sh", "EVAL  before", "donewhen compare", "COMPARISON"],
    async run(first, measured, second, compared) {
      const { shell, read } = await readerOfDemo();
      expect(await shell(inDemo(first))).toEqual(shownText(measured));
      expect(await shell(second)).toEqual(shownText(compared));
      expect(read("report.html")).toContain("3 of 10 runs done");
    },
  },
  {
    page: "docs/guides/evals.md",
    name: "a folder of tasks misses its bar",
    blocks: ["--min-pass"],
    async run(command) {
      const { shell, read, write } = await readerOfDemo({ "my-agent.mjs": "" });
      write("tasks/late.done.yaml", `${read("late-delivery.done.yaml")}variants: { one: { order: A-1042 } }`);
      const printed = await shell(`mkdir fixture && mv desk.db fixture\n${command}`, { exits: [1] });
      expect(printed).toContain("0 of 5 runs done");
    },
  },
];
