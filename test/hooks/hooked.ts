import { readFileSync } from "node:fs";
import { onTestFinished } from "vitest";
import { hostNamed } from "../../src/front/hooks/hosts.ts";
import { installHook, uninstallHook } from "../../src/front/hooks/install.ts";
import { answerStop } from "../../src/front/hooks/stop.ts";
import { readHistory } from "../../src/run/history.ts";
import { localRuns } from "../../src/run/local.ts";
import { Home } from "../../src/store/home.ts";
import { project } from "../support/project.ts";

export const CONTRACT = {
  donewhen: 1,
  task: "Put the ticket on hold.",
  sources: { desk: { export: "desk.json" } },
  done: [
    {
      name: "the ticket is on hold",
      record: "desk.tickets",
      where: { id: 1 },
      expect: { status: "hold" },
      hint: "Is the problem over?",
    },
  ],
};

/** A help desk with one ticket, and the hook's three commands in this process. */
export async function hooked(hostName = "claude-code", keys = {}, files = {}) {
  const place = project({ "c.json": { ...CONTRACT, ...keys }, ...files });
  const setStatus = (status) => place.write("desk.json", { tickets: [{ id: 1, status }] });
  setStatus("open");
  const host = hostNamed(hostName);
  const home = await Home.open(place.home);
  const contract = place.path("c.json");
  onTestFinished(() => home.close());
  const { workspace } = place;
  const runs = localRuns(home);
  const seal = (loaded) => loaded.seal({ workspace });
  return {
    ...place,
    openHome: home,
    setStatus,
    sealed: async () => (await seal(await runs.load(contract))).id,
    install: () => installHook({ runs, home, host }, { contract, workspace, seal }),
    uninstall: () => uninstallHook(home, host, workspace),
    settings: () => readFileSync(place.path(host.settingsFile), "utf8"),
    stop: async (run, event = {}) =>
      (await answerStop({ runs, home, host, run }, { conversation: "A", words: "Done.", ...event })).reply,
    standing: async (run) => (await readHistory(home.ledger, run)).verdicts.at(-1)?.body,
  };
}
