import { stepsOf } from "../../core/contract/index.ts";
import { messageOf } from "../../core/errors.ts";
import type { Reported, StepOutcome } from "../../core/judge/index.ts";
import type { RunContext } from "../../observe/index.ts";
import { missingTool, openCopy, runStep, type SandboxCopy, withOverlays } from "../../sandbox/index.ts";
import { withoutCredentials } from "../credentials.ts";
import type { RecordedClaim, SealedEnvironment } from "../history.ts";
import type { RunStates } from "./observe-run.ts";
import { openCommandEnvironment, sealedFilesOf } from "./sealed-files.ts";

const MAX_CHECKS = 10;
const CHECK_TIMEOUT = 600_000;

/** Tests the commands by which an agent says that it checked its work. */
export async function rerunOwnChecks(
  { home, context, history, scratch }: RunStates,
  claim: RecordedClaim,
): Promise<Reported[]> {
  const { environment } = sealedFilesOf(home, history.seal.body, scratch);
  const reported = await withOverlays(() => rerunChecks(context, environment, claim, scratch));
  return withoutCredentials(context.contract, reported);
}

/** Runs the agent's own checks again, in order, on a copy of the workspace as it left it. */
async function rerunChecks(
  context: RunContext,
  sealed: SealedEnvironment,
  { checks = [], by }: RecordedClaim,
  scratch: string,
): Promise<Reported[]> {
  const commands = checks.slice(-MAX_CHECKS);
  const untested = (reason: string): Reported[] =>
    commands.map((what) => ({ kind: "check", what, status: "unknown", reason }));
  if (commands.length === 0) return [];
  let copy: SandboxCopy | undefined;
  try {
    const environment = await openCommandEnvironment(
      context,
      { environment: sealed, archive: async () => undefined },
      scratch,
    );
    // An agent without a sandbox has run these here already. A log that the owner hands in may come from anywhere.
    if (environment.sandbox.kind === "none" && by !== "agent")
      return untested("a log's commands run only in a sandbox");
    copy = openCopy(environment);
    copy.populate(environment);
    const own = stepsOf(context.contract);
    const network = own.some((check) => check.network) || (context.contract.machine?.network.checks ?? false);
    const timeout = own.length > 0 ? Math.max(...own.map((check) => check.timeout)) : CHECK_TIMEOUT;
    const reported: Reported[] = [];
    for (const [index, command] of commands.entries()) {
      const isLast = index === commands.length - 1;
      const outcome = await runStep(environment, copy, { command, network, timeout, produces: [] }, { isLast });
      reported.push({ kind: "check", what: command, ...statusOf(outcome) });
    }
    return reported;
  } catch (error) {
    return untested(messageOf(error));
  } finally {
    copy?.remove();
  }
}

const NEEDS_NETWORK = /ENOTFOUND|EAI_AGAIN|ENETUNREACH|Could not resolve host|Network is unreachable|name resolution/;

function statusOf(outcome: StepOutcome): Pick<Reported, "status" | "reason"> {
  if ("error" in outcome) return { status: "unknown", reason: outcome.error };
  if (outcome.exit === 0) return { status: "pass" };
  if (outcome.exit === null) return { status: "unknown", reason: "it ran out of time" };
  if (NEEDS_NETWORK.test(outcome.stderr.text)) return { status: "unknown", reason: "it needs the network" };
  const tool = missingTool(outcome);
  if (tool !== undefined) return { status: "unknown", reason: `the sandbox lacks ${tool}` };
  return { status: "fail", reason: `exit is ${outcome.exit}` };
}
