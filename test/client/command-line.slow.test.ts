import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { CONTRACT, served } from "../service/served.ts";
import { HOLD, NOTE } from "../support/desk.ts";
import { project } from "../support/project.ts";
import { lacksBubblewrap } from "../support/sandboxes.ts";

/** A machine that shares nothing with the service. */
async function laptop(contract = CONTRACT) {
  const service = await served();
  const here = project({ "c.json": contract });
  const env = (token = service.tokens.owner) => ({ DONEWHEN_URL: service.url(), DONEWHEN_TOKEN: token });
  return {
    service,
    here,
    cli: (args, token?) => here.cli(args, env(token)),
    json: (args, token?) => here.json(args, env(token)),
  };
}

test("seal, check, review, list, show, key and receipt export work on a service, and keep nothing here", async () => {
  const { service, here, cli, json } = await laptop({
    ...CONTRACT,
    done: [...CONTRACT.done, { name: "kind", review: "Kind?" }],
  });
  const { run, token } = await json(["seal", "c.json", "--param", "order=A-2"]);
  const claimed = await cli(["check", run], token);
  expect([claimed.code, claimed.stdout]).toEqual([
    1,
    "NOT DONE\n- Is the customer's problem really over?\nAttempts left: 0\n",
  ]);
  await service.exec(HOLD + NOTE);
  expect(await json(["check", run])).toMatchObject({ code: 3, isolation: "remote" });
  expect(await json(["review", run, "kind", "--accept"], service.tokens.reviewer)).toMatchObject({ code: 0 });

  const { reader } = service.tokens;
  expect(await json(["list", "--verdict", "done"], reader)).toMatchObject({ runs: [{ run }], more: false });
  const { workspace: _ofTheService, ...shownThere } = await service.place.json(["show", run]);
  expect(await json(["show", run], reader)).toEqual(shownThere);
  here.write("key.pem", (await cli(["key"], reader)).stdout);
  here.write("receipt.json", (await cli(["receipt", "export", run], reader)).stdout);
  expect((await cli(["receipt", "verify", "receipt.json", "--key", "key.pem"])).code).toBe(0);
  const subject = (await cli(["receipt", "export", run, "--subject"], reader)).stdout;
  const statement = Buffer.from(
    JSON.parse(readFileSync(here.path("receipt.json"), "utf8")).payload,
    "base64",
  ).toString();
  expect(statement).toContain(createHash("sha256").update(subject).digest("hex"));
  expect(await json(["show", run], token)).toMatchObject({ code: 2, error: { code: "forbidden" } });
  expect(existsSync(here.home)).toBe(false);
});

test("run gives the agent its run's token, never the owner's, and tries again with the hint", async () => {
  const { service, cli } = await laptop({ ...CONTRACT, attempts: 2 });
  const { code, stdout, stderr } = await cli(["run", "c.json", "--param", "order=A-2", "--json", "--", "env"]);
  const result = JSON.parse(stdout);
  expect([code, result]).toMatchObject([
    1,
    { finding: "false_completion", attempt: 2, isolation: lacksBubblewrap ? "none" : "remote" },
  ]);
  expect(stderr).toContain(`DONEWHEN_TOKEN=dw_${result.run}_`);
  expect(stderr).toContain("really over?");
  expect(stderr).not.toContain(service.tokens.owner);
});

test.skipIf(lacksBubblewrap)("run hides the contract's file from the agent", async () => {
  const { cli } = await laptop();
  const { stderr } = await cli(["run", "c.json", "--param", "order=A-2", "--", "sh", "-c", "cat c.json; echo looked"]);
  expect(stderr).toContain("looked");
  expect(stderr).not.toContain("CASE-");
});

test("run without a sandbox says isolation none, and opens no run for a contract that requires one", async () => {
  const { service, here } = await laptop();
  here.write("strict.json", { ...CONTRACT, isolation: "required" });
  const env = { DONEWHEN_URL: service.url(), DONEWHEN_TOKEN: service.tokens.owner, DONEWHEN_SANDBOX: "none" };
  const run = (file) => here.cli(["run", file, "--param", "order=A-2", "--json", "--", "true"], env);
  expect(JSON.parse((await run("strict.json")).stdout).error.code).toBe("isolation_unavailable");
  expect((await service.reader("GET", "/v1/runs")).body.runs).toEqual([]);
  await expect(service.seal({ isolation: "required" }, { isolation: "none" })).rejects.toThrow("requires isolation");

  const result = JSON.parse((await run("c.json")).stdout);
  expect(result).toMatchObject({ verdict: "not_done", isolation: "none" });
  const checked = await service.owner("POST", `/v1/runs/${result.run}/check`, { claim: "done" });
  expect(checked.body.isolation).toBe("none");
});
