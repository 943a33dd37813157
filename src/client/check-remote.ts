import { DonewhenError } from "../errors/donewhen-error.ts";
import type { Review } from "../judge/evidence.ts";
import { type CheckOptions, type Witnessed, withLog } from "../runs/check-run.ts";
import { keptMessage } from "../runs/record-claim.ts";
import type { Result } from "../runs/result.ts";
import { judgedInTurn, untilJudged, waitingQuery } from "./claim-remote.ts";
import { runPath, type ServiceLink } from "./service-link.ts";

type Unjudged = { readonly verdict: null };

/** The owner's check, which uses no attempt. A log is read here, and only its claim and words are sent. */
export async function checkRemote(link: ServiceLink, run: string, options: CheckOptions & Witnessed): Promise<Result> {
  const { claim, message } = await withLog(options);
  return judged(link, run, "/check", { claim, message: keptMessage(message) }, judgedInTurn);
}

export function reviewRemote(link: ServiceLink, run: string, { by, check, ...answer }: Review): Promise<Result> {
  // A review never waits its turn, or it would cover a claim that the person has not seen.
  if (by === undefined) return judged(link, run, "/reviews", { ...answer, check: String(check) }, untilJudged);
  throw new DonewhenError("usage", "On a service, the token says who reviews. Leave out `by`.");
}

/** The latest result, once no newer one is on its way. */
export function resultRemote(link: ServiceLink, run: string): Promise<Result> {
  const look = (): Promise<Result | Unjudged> => standingResult(link, run);
  return untilJudged(link, run, look, look) as Promise<Result>;
}

function judged(
  link: ServiceLink,
  run: string,
  route: string,
  body: object,
  until: typeof untilJudged,
): Promise<Result> {
  const ask = (): Promise<Result | Unjudged> =>
    link.json("POST", runPath(run, route), { body, query: waitingQuery(link) });
  return until(link, run, ask, () => standingResult(link, run)) as Promise<Result>;
}

/** The gate is asked first, because the run itself shows the old verdict while a new claim is being judged. */
async function standingResult(link: ServiceLink, run: string): Promise<Result | Unjudged> {
  const { verdict } = await link.json<{ verdict: unknown }>("GET", runPath(run, "/gate"));
  return verdict === null ? { verdict } : link.json("GET", runPath(run));
}
