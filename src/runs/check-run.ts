import type { Claim, Evidence } from "../judge/evidence.ts";
import { judge } from "../judge/judge.ts";
import type { Judgement, Note } from "../judge/judgement.ts";
import type { LedgerWriter } from "../ledger/ledger.ts";
import type { LogProblem } from "../logs/log-problem.ts";
import type { Trajectory } from "../logs/trajectory.ts";
import { waitUntil } from "../sandbox/wait.ts";
import type { Progress, Reading } from "../snapshot/capture.ts";
import type { Home } from "./home/home.ts";
import { readingOf, withObserved } from "./observe/observe-run.ts";
import { sealedFilesOf } from "./observe/sealed-files.ts";
import { type ClaimOptions, recordClaim } from "./record-claim.ts";
import { type Outcome, recordVerdict } from "./record-outcome.ts";
import type { Isolation, Result } from "./result.ts";
import { attemptsUsed, type RecordedClaim, type RunHistory, readHistory } from "./run-history.ts";
import { withoutCredentials } from "./without-credentials.ts";

export interface CheckOptions extends ClaimOptions {
  /** The agent's log, which gives whichever of the claim, its words and its checks are left out here. */
  readonly log?: string;
  readonly onProgress?: (progress: Progress) => void;
}

/** What only donewhen's own front ends may say of a claim. */
export interface Witnessed {
  readonly isolation?: Isolation;
  readonly trajectory?: Trajectory;
  readonly onLogProblem?: (problem: LogProblem) => void;
}

const [FIRST_PAUSE, LONGEST_PAUSE] = [250, 15_000];

/** Reads the sources, judges the run and records the verdict. */
export async function checkRun(
  home: Home,
  id: string,
  options: CheckOptions & Witnessed,
  by: RecordedClaim["by"] = "owner",
): Promise<Result> {
  const history = await readHistory(home.ledger, id);
  const reading = readingOf(home, history, options.onProgress);
  const { contract } = reading;
  const said = await withLog(options);
  const recorded = await recordClaim(
    home,
    history,
    { ...said, ...withoutCredentials(contract, { message: said.message, checks: said.checks }) },
    by,
  );

  await waitUntil(Date.now() + contract.settle);
  const lastChance = Date.now() + contract.retryFor;
  for (let pause = FIRST_PAUSE; ; pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    const isLastRead = Date.now() >= lastChance;
    const result = await readAndJudge(home, reading, await readHistory(home.ledger, id), {
      recorded,
      isLastRead,
      trajectory: said.trajectory,
    });
    if (result !== undefined) return result;
    await waitUntil(Math.min(Date.now() + pause, lastChance));
  }
}

export interface Read {
  readonly recorded: RecordedClaim;
  readonly trajectory?: Trajectory;
  /** Whether a red or unknown verdict stands, because `retry_for` is over. */
  readonly isLastRead: boolean;
  /** A re-check under `holds_for`, with the finding to keep. */
  readonly held?: Evidence["held"];
  /** Records the verdict, under the ledger's lock. */
  readonly keep?: (home: Home, ledger: LedgerWriter, outcome: Outcome) => Promise<Result | undefined>;
}

/** One read of the sources for a claim that is already recorded. It gives no result where another read is due. */
export async function readAndJudge(
  home: Home,
  reading: Reading,
  before: RunHistory,
  { recorded, trajectory, isLastRead, held, keep = recordVerdict }: Read,
): Promise<Result | undefined> {
  const { contract } = reading;
  const claim: Claim = { status: recorded.status, message: recorded.message };
  const stands = ({ verdict, incidents }: Judgement): boolean =>
    verdict === "done" || verdict === "needs_review" || incidents.length > 0 || isLastRead;
  const { found, unwatched } = await home.withScratchOnDemand((scratch) =>
    withObserved(home, reading, before, scratch, async ({ observed, unwatched, states }) => {
      const found = { ...observed, claim, held };
      const judgement =
        recorded.checks?.length || recorded.message ? judge(contract, withHistory(found, before)) : undefined;
      if (judgement?.finding !== "false_completion" || !stands(judgement)) return { found, unwatched };
      const { premises } = sealedFilesOf(home, before.seal.body);
      const hearing = { claim: recorded, trajectory, premises, states, scratch: scratch() };
      const reported = await (await import("./observe/test-account.ts")).testAccount(reading, hearing);
      return { found: { ...found, reported }, unwatched };
    }),
  );
  // Judged under the ledger's lock, so that what another check has just recorded is not missed.
  return home.ledger.transaction(async (ledger) => {
    const latest = await readHistory(ledger, before.id);
    const evidence = withHistory(found, latest);
    const judgement = judge(contract, evidence);
    // A green from a slow read must not replace a red that may come from a later one.
    const isOvertaken =
      latest.verdicts.length > before.verdicts.length && latest.verdicts.at(-1)?.body.verdict !== "done";
    if (!stands(judgement) || (judgement.verdict === "done" && isOvertaken)) return undefined;
    return keep(home, ledger, {
      history: latest,
      evidence,
      result: resultOf(latest, claim, judgement, unwatched),
    });
  }, before.id);
}

export async function withLog(options: CheckOptions & Witnessed): Promise<CheckOptions & Witnessed> {
  if (options.log === undefined) return options;
  const logged = await (await import("../logs/claim-from-log.ts")).claimFromLog(options.log, {
    onProblem: options.onLogProblem,
  });
  const { claim = logged.status, message = logged.message, checks = logged.checks } = options;
  return { ...options, claim, message, checks, trajectory: logged.trajectory };
}

/** Adds what the ledger knows: incidents from before, contacts, and the reviews of this attempt. */
export function withHistory(found: Omit<Evidence, "earlierIncidents">, history: RunHistory): Evidence {
  const attempt = attemptsUsed(history);
  const reviews = history.reviews.flatMap(({ body }) => (body.attempt === attempt ? body : []));
  const contacts = history.contacts.map(({ body }) => body);
  return { ...found, reviews, contacts, earlierIncidents: history.verdicts.at(-1)?.body.incidents ?? [] };
}

export function resultOf(history: RunHistory, claim: Claim, judgement: Judgement, unwatched: readonly Note[]): Result {
  const { verdict, finding, cause, ...details } = judgement;
  const head = {
    run: history.id,
    contract: history.seal.body.name,
    verdict,
    claim: claim.status,
    message: claim.message,
  };
  const attempt = Math.max(1, attemptsUsed(history));
  return { ...head, finding, cause, attempt, isolation: isolationOf(history), ...details, unwatched };
}

/** A verdict is worth no more than the least confined of the attempts. */
function isolationOf({ claims }: RunHistory): Isolation {
  const [first = claims[0]?.body.isolation ?? "none", ...others] = claims.flatMap(({ body }) =>
    body.by === "agent" ? (body.isolation ?? "none") : [],
  );
  return others.every((isolation) => isolation === first) ? first : "none";
}
