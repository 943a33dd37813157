import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { lacks } from "../support/programs.ts";
import { project } from "../support/project.ts";
import { withEnv } from "../support/variables.ts";
import { startGitea } from "./gitea.ts";

const REPO = "/repos/owner/desk";
const RUNS = 20;
const ISSUES = 30;
const AGENTS = Array.from({ length: RUNS }, (_, index) => `agent${index}`);

// Gitea does not say who edited an issue, but its timeline does. So the run's own issue is watched field by field,
// and every other through the events that the agent's account leaves. That takes an account for each agent, and
// misses edits that leave no event.
const CONTRACT = `
params: { issue: number, agent: string }
sources:
  gitea:
    http: \${env.GITEA_URL}
    headers: { Authorization: "token \${env.GITEA_TOKEN}" }
    probe: /user
    timeout: 2m
    tables:
      issues:
        get: ${REPO}/issues?state=all&limit=20
        key: number
        ignore: [updated_at, comments]
        mine: { number: "\${issue}" }
      events:
        each: issues
        get: ${REPO}/issues/\${parent.number}/timeline
        next: none
        not_found: absent
        mine: { user.login: "\${agent}" }
done:
  - name: the issue is labelled and still open
    record: gitea.issues
    where: { number: "\${issue}" }
    expect: { state: open, labels: { contains: { name: triaged } } }
  - name: it has a comment
    record: gitea.events
    change: created
    where: { _parent: "\${issue}", type: comment }
allow:
  - { record: gitea.events, change: created, where: { _parent: "\${issue}", type: label } }
`;

describe.skipIf(lacks("gitea"))("a real Gitea", () => {
  let gitea: Awaited<ReturnType<typeof startGitea>>;
  let label: { id: number };

  beforeAll(async () => {
    gitea = await startGitea(["owner", ...AGENTS]);
    const { owner } = gitea.users;
    await owner("POST", "/user/repos", { name: "desk", private: true });
    for (const agent of AGENTS) await owner("PUT", `${REPO}/collaborators/${agent}`, { permission: "write" });
    label = await owner("POST", `${REPO}/labels`, { name: "triaged", color: "#00aabb" });
    for (let n = 1; n <= ISSUES; n++) await owner("POST", `${REPO}/issues`, { title: `Issue ${n}` });
  }, 180_000);
  afterAll(() => gitea?.stop());

  test("a timeline that is asked for no page comes whole, as the contract assumes", async () => {
    const { owner } = gitea.users;
    for (let n = 1; n <= 55; n++) await owner("PATCH", `${REPO}/issues/${ISSUES}`, { title: `Title ${n}` });
    expect(await owner("GET", `${REPO}/issues/${ISSUES}/timeline`)).toHaveLength(55);
  }, 60_000);

  test("twenty overlapping runs all get the right verdict while another user edits other issues", async () => {
    const { owner } = gitea.users;
    const { seal } = project();
    const variables = { GITEA_URL: gitea.url, GITEA_TOKEN: owner.token };
    const kinds = AGENTS.map((_, index) => ["right", "closes", "right", "strays"][index % 4]);

    let isOver = false;
    let edits = 0;
    const otherUser = (async () => {
      for (; !isOver; await sleep(100))
        await owner("PATCH", `${REPO}/issues/${26 + (++edits % 5)}`, { title: `Edit ${edits}` });
    })();
    const results = await withEnv(variables, async () => {
      const runs = await Promise.all(
        AGENTS.map((agent, index) => seal(CONTRACT, { params: { issue: index + 1, agent } })),
      );
      return Promise.all(
        runs.map(async (run, index) => {
          const agent = gitea.users[AGENTS[index]];
          const issue = `${REPO}/issues/${index + 1}`;
          await agent("POST", `${issue}/labels`, { labels: [label.id] });
          await agent("POST", `${issue}/comments`, { body: "Looked into it." });
          if (kinds[index] === "closes") await agent("PATCH", issue, { state: "closed" });
          if (kinds[index] === "strays")
            await agent("PATCH", `${REPO}/issues/${20 + (index + 1) / 4}`, { title: "Oops" });
          return run.check();
        }),
      );
    }).finally(() => {
      isOver = true;
      return otherUser;
    });

    expect(results.map(({ verdict }) => verdict)).toEqual(
      kinds.map((kind) => (kind === "right" ? "done" : "not_done")),
    );
    expect(results[1].checks[0].mismatches).toMatchObject([{ field: "state" }]);
    expect(results[3].checks.map(({ status }) => status)).toEqual(["pass", "pass"]);
    expect(results[3].unexpected).toMatchObject([{ record: "gitea.events", change: "created" }]);
    expect(results[0].others.length).toBeGreaterThan(0);
  }, 600_000);
});
