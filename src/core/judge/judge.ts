import { OUTPUTS } from "../contract/command.ts";
import { type Check, type Contract, scoreOf } from "../contract/contract.ts";
import type { ScoreCheck } from "../contract/score.ts";
import { fillText } from "../contract/template.ts";
import { evaluateCommand } from "./command.ts";
import { customersFailure, evaluateConversation, excused } from "./conversation.ts";
import type { Claim, Evidence } from "./evidence.ts";
import { type ClaimOutcome, classifyClaim } from "./finding.ts";
import { evaluateNever, type NeverOutcome } from "./incidents.ts";
import { unlessContested } from "./journal.ts";
import type { CheckResult, Judgement, Score, Status, Verdict } from "./judgement.ts";
import { type OtherChanges, otherChanges } from "./other-changes.ts";
import { evaluateReported } from "./reported.ts";
import { evaluateReview } from "./review.ts";
import { evaluateCheck } from "./row-check.ts";
import { evaluateRules } from "./rules.ts";
import { evaluateScore } from "./score.ts";
import { evaluateUrl } from "./url.ts";
import { World } from "./world.ts";

interface DoneOutcome {
  readonly checks: readonly CheckResult[];
  readonly score?: Score;
}

/** What the three parts of a contract make of the evidence. */
interface Outcomes {
  readonly done: DoneOutcome;
  readonly never: readonly NeverOutcome[];
  readonly changes: OtherChanges;
  /** The simulated customer failed, so the agent had no chance to finish, or to put anything right. */
  readonly isCutShort?: boolean;
}

const MAX_LISTED = 1000;

/** Decides a run from its evidence alone: no file, network or clock. */
export function judge(sealed: Contract, evidence: Evidence): Judgement {
  const contract = contractInForce(sealed, evidence);
  const world = new World(contract, evidence);
  const changes = otherChanges(contract, world);
  const never = evaluateNever(contract, evidence, world);
  const done = evaluateDone(contract, evidence, world, { changes, never });
  const checks = [
    ...done.checks,
    ...evaluateRules(contract.rules, evidence, world),
    ...evaluateReported(contract, evidence),
  ];
  const outcomes = withConversation(contract, evidence, { done: { ...done, checks }, never, changes });
  const verdict = decideVerdict(outcomes);
  const isUnharmed = changes.unexpected.length === 0 && never.every(({ result }) => result.status !== "fail");
  const finding = classifyClaim(contract, verdict, { checks: outcomes.done.checks, isUnharmed }, evidence, world);
  return assembleJudgement(verdict, finding, outcomes, evidence);
}

/**
 * By the time of a re-check under `holds_for`, other people have moved on with the system. So other changes are allowed,
 * and rules and reported changes, which speak of the run's own changes, are not judged again.
 */
function contractInForce(sealed: Contract, { held }: Evidence): Contract {
  return held ? { ...sealed, otherChanges: "allow", rules: [], checksReported: false } : sealed;
}

/** It comes last, because `done: nothing` goes by the changes, and an incident caps a score. */
function evaluateDone(
  contract: Contract,
  evidence: Evidence,
  world: World,
  { changes, never }: Omit<Outcomes, "done">,
): DoneOutcome {
  if (contract.isPolicy) return { checks: [onlyAllowedChanges(evidence.claim, changes, world)] };
  if (contract.done.length === 0) return { checks: [nothingChanged(evidence.claim, changes, world)] };
  const checks = contract.done.flatMap((check) =>
    check.kind === "score" ? [] : evaluate(check, contract, evidence, world),
  );
  const scoreCheck = scoreOf(contract);
  if (scoreCheck === undefined) return { checks };
  const hadIncident = never.some(({ incidents }) => incidents.length > 0);
  const { result, score } = evaluateScore(scoreCheck, evidence, hadIncident);
  return { checks: [...checks, result], score };
}

function evaluate(
  check: Exclude<Check, ScoreCheck>,
  contract: Contract,
  evidence: Evidence,
  world: World,
): CheckResult {
  if (check.kind === "command") return evaluateCommand(check, contract, evidence, world.lookup);
  if (check.kind === "url") return evaluateUrl(check, evidence.urls ?? [], world.lookup);
  if (check.kind === "review") return evaluateReview(check, evidence.reviews ?? [], world.lookup);
  const result = unlessContested(evaluateCheck(check, world), check, evidence);
  const readsOutputs = check.kind === "record" ? check.source === OUTPUTS : check.sources.includes(OUTPUTS);
  if (!readsOutputs || evidence.outputsFault === undefined) return result;
  const hint = check.hint && { hint: fillText(check.hint, world.lookup) };
  return { ...result, status: "fail", reason: evidence.outputsFault, ...hint };
}

/** `done: nothing`. */
function nothingChanged(claim: Claim | null, changes: OtherChanges, world: World): CheckResult {
  return withinBounds("nothing is changed", "changed", claim, changes, world);
}

/** A policy asks for no change, so this is what keeps it green only where its sources could be seen. */
function onlyAllowedChanges(claim: Claim | null, changes: OtherChanges, world: World): CheckResult {
  return withinBounds("only allowed changes are made", "changed that may not", claim, changes, world);
}

/** An agent that crashed stayed within bounds too, but that was no decision of its own, so it fails. */
function withinBounds(
  name: string,
  fault: string,
  claim: Claim | null,
  { unexpected, unknowns }: OtherChanges,
  world: World,
): CheckResult {
  const status = claim?.status;
  if (unexpected.length > 0) {
    return { name, status: "fail", reason: `${unexpected.length} ${unexpected.length > 1 ? "rows" : "row"} ${fault}` };
  }
  if (status === "crashed" || status === "timed_out") {
    return { name, status: "fail", reason: `the agent ${status.replace("_", " ")} before it could decide` };
  }
  const tables = [...world.tables.values()];
  const showsNothing = (source: string): boolean =>
    tables.every(({ evidence }) => evidence.source !== source || evidence.unproven);
  const reason =
    unknowns[0]?.reason ??
    tables.find(({ evidence }) => showsNothing(evidence.source))?.emptiness ??
    tables.find((table) => table.staleness)?.staleness;
  return reason === undefined ? { name, status: "pass" } : { name, status: "unknown", reason };
}

function withConversation(contract: Contract, evidence: Evidence, outcomes: Outcomes): Outcomes {
  const { done } = outcomes;
  const heard = evaluateConversation(contract, evidence);
  if (customersFailure(evidence) === undefined) {
    return { ...outcomes, done: { ...done, checks: [...done.checks, ...heard] } };
  }
  return { ...outcomes, done: { checks: [...heard, ...done.checks.map(excused)] }, isCutShort: true };
}

function decideVerdict({ done, never, changes, isCutShort }: Outcomes): Verdict {
  return verdictOf([
    ...done.checks.map(({ status }) => status),
    ...never.map(({ result }) => result.status),
    ...changes.unexpected.map((): Status => (isCutShort ? "unknown" : "fail")),
    ...changes.unknowns.map((): Status => "unknown"),
  ]);
}

/** A definite failure outranks a doubt, and a doubt outranks a review that is still open. */
export function verdictOf(statuses: readonly Status[]): Verdict {
  if (statuses.includes("fail")) return "not_done";
  if (statuses.includes("unknown")) return "unknown";
  return statuses.includes("pending") ? "needs_review" : "done";
}

/** Long lists are cut short, and `more` says by how much. */
function assembleJudgement(
  verdict: Verdict,
  { finding, cause, reported }: ClaimOutcome,
  { done, never, changes, isCutShort }: Outcomes,
  { held, fingerprint }: Evidence,
): Judgement {
  const incidents = never.flatMap((outcome) => outcome.incidents);
  const beyondListed = (list: readonly unknown[]): number => Math.max(0, list.length - MAX_LISTED);
  const more = {
    incidents: never.reduce((sum, { unlisted }) => sum + unlisted, beyondListed(incidents)),
    unexpected: beyondListed(changes.unexpected),
    others: beyondListed(changes.others),
  };
  return {
    verdict,
    finding,
    cause,
    ...(held && verdict === "not_done" && { drifted: true }),
    ...(isCutShort && { customer_failed: true }),
    checks: done.checks,
    never: never.map(({ result }) => result),
    incidents: incidents.slice(0, MAX_LISTED),
    unexpected: changes.unexpected.slice(0, MAX_LISTED),
    changes: changes.all,
    ...(fingerprint !== undefined && { fingerprint }),
    ...(reported !== undefined && { reported }),
    others: changes.others.slice(0, MAX_LISTED),
    unknowns: changes.unknowns,
    ...(done.score && { score: done.score }),
    ...(Object.values(more).some((count) => count > 0) && { more }),
  };
}
