import {
  type CommandCheck,
  type Contract,
  ContractProblem,
  commandChecks,
  fieldsReferredTo,
  fillText,
  type Mention,
  mayGainField,
  mentionsOf,
  type Place,
  type Prohibition,
  programsOf,
  type RowCheck,
  type Rule,
  recordSelectors,
  referencesIn,
  refersToRows,
  respellTable,
  rowChecks,
  type Selector,
  type SqlSelector,
  tableOf,
} from "../../core/contract/index.ts";
import { nearest, suggest } from "../../core/errors.ts";
import {
  type CommandEvidence,
  evaluateCheck,
  findIncidents,
  logExcerpt,
  type Observation,
  type RewardEvidence,
  ruleTruths,
  type SelectorRole,
  type TableEvidence,
  World,
} from "../../core/judge/index.ts";
import { columnSpelledAs, covers, rootField, spelledAs } from "../../core/values/index.ts";
import type { QueryReply } from "../../observe/index.ts";
import { isToolCache, missingTool, pathGlobs, programNotFound, walkTree } from "../../sandbox/index.ts";

export interface Warning {
  readonly at: Place;
  readonly message: string;
}

const MAX_PATHS = 20_000;
const VENDORED = /(?:^|\/)(?:\.git|node_modules|site-packages)$/;

/** Refuses a query that cannot run, or that lacks a column which the contract reads from it. */
export function validateQuery(contract: Contract, selector: SqlSelector, reply: QueryReply): Warning[] {
  const at = [...selector.at, "sql"];
  if ("error" in reply) {
    if (reply.inData) return [{ at, message: `on the state before, ${reply.error}` }];
    throw new ContractProblem(at, reply.error.replace(/([^.?])$/, "$1."));
  }
  const check = rowChecks(contract).find((candidate) => candidate === selector);
  const expected = (check?.expect ?? []).map(({ field, at }) => ({ path: field, at }));
  const read = [...expected, ...(check?.as === undefined ? [] : fieldsReferredTo(contract, check.as))];
  const missing = read.find(({ path }) => columnSpelledAs(path, reply.fields) === undefined);
  if (missing === undefined) return [];
  const message = `the query has no column "${missing.path}".${suggest(missing.path, reply.fields)}`;
  throw new ContractProblem(missing.at, message, "unknown_field");
}

/** Refuses checks that could never work on this table, and warns of fields that may be misspelt. */
export function validateTable(contract: Contract, evidence: TableEvidence): Warning[] {
  const source = contract.sources.find(({ name }) => name === evidence.source);
  if (source === undefined) return [];
  const record = `${evidence.source}.${evidence.table}`;
  const header = evidence.naming === "header" ? evidence.fields : [];
  const { redact, key, ignore } = respellTable(tableOf(source, evidence.table), header);
  const mentions = mentionsOf(contract, source, evidence.table);

  const overlaps = (path: string): boolean =>
    covers(redact, path.split(".")) || redact.some((hidden) => covers([path], hidden.split(".")));
  const hidden = mentions.find(({ path, use }) => use === "check" && overlaps(spelledAs(path, header)));
  if (hidden !== undefined)
    throw new ContractProblem(hidden.at, `"${hidden.path}" is redacted, so no check may name it.`);

  const isKeyless = evidence.key.length === 0 && (key !== undefined || evidence.fields.length > 0);
  const onUpdates = recordSelectors(contract).find(
    (selector) => selector.record === record && (selector.change?.join() === "updated" || "fields" in selector),
  );
  const noKey = `${record} has no key, so its rows are only ever created or deleted. Give it a key under tables.`;
  if (isKeyless && onUpdates !== undefined) throw new ContractProblem(onUpdates.at, noKey);
  const edits = contract.done.filter(
    (check) => check.kind === "record" && check.record === record && check.change === undefined,
  );

  return [
    ...(isKeyless ? edits.slice(0, 1).map(({ at }) => ({ at, message: noKey })) : []),
    ...absentFields(contract, record, mentions, evidence),
    ...ignoredTriggers(contract, record, ignore),
  ];
}

function absentFields(
  contract: Contract,
  record: string,
  mentions: readonly Mention[],
  { absentPaths, fields }: TableEvidence,
): Warning[] {
  // A rule reads one path in several ways, and also all that is inside it. Its first mention stands for those.
  const isRepeat = ({ path, at }: Mention, index: number): boolean =>
    at[0] === "rules" &&
    mentions
      .slice(0, index)
      .some(
        (other) =>
          other.at[0] === "rules" &&
          other.at[1] === at[1] &&
          absentPaths.includes(other.path) &&
          `${path}.`.startsWith(`${other.path}.`),
      );
  return mentions.flatMap(({ path, at }, index) => {
    if (!absentPaths.includes(path) || isRepeat({ path, at, use: "check" }, index)) return [];
    const similar = rootField(path, fields) === undefined ? nearest(path, fields) : undefined;
    // A check under `done` may well wait for a field that only the agent's work adds.
    if (similar === undefined && at[0] === "done") return [];
    if (similar === undefined && at[0] !== "never" && contract.rules.length > 0 && mayGainField(contract, record, path))
      return [];
    return { at, message: `no row of ${record} has the field "${path}".${similar ? suggest(path, [similar]) : ""}` };
  });
}

function ignoredTriggers(contract: Contract, record: string, ignore: readonly string[]): Warning[] {
  return contract.never
    .flatMap((never) =>
      never.kind === "record" && never.record === record && never.change?.includes("updated") ? never.where.flat() : [],
    )
    .filter(({ field }) => covers(ignore, field.split(".")))
    .map(({ field, at }) => ({
      at,
      message: `"${field}" is ignored, so a change to it alone is no update and no incident.`,
    }));
}

/** What the owner should know about how the contract judges an agent that does nothing. */
export function warnOfIdleRun(contract: Contract, observed: Observation): Warning[] {
  const world = new World(contract, observed);
  const warning = (selector: Selector, message: string | undefined): Warning[] =>
    message === undefined ? [] : [{ at: selector.at, message }];
  return [
    ...rowChecks(contract).flatMap((check) =>
      warning(check, undecided(check, "done", world) ?? findsNoRow(contract, check, world)),
    ),
    ...contract.never.flatMap((never) =>
      warning(
        never,
        undecided(never, "never", world) ?? isBroken(never, world) ?? hasOldRows(contract, never, observed),
      ),
    ),
    ...contract.rules.flatMap((rule) => failsWhenIdle(rule, observed, world)),
  ];
}

/** Only a rule without `each` can. One that reads the agent's words or the time is not decided yet. */
function failsWhenIdle(rule: Rule, observed: Observation, world: World): Warning[] {
  const [answer] = rule.each === undefined ? ruleTruths(rule, world, observed) : [];
  if (answer?.truth !== false) return [];
  const advice = "To judge only the rows that it changes, use each. To have something done, write a check under done.";
  return [
    { at: rule.at, message: `"${fillText(rule.name, world.lookup)}" is false if the agent does nothing. ${advice}` },
  ];
}

/** A check that refers to a row which the agent has yet to create is undecided at the seal, and needs no warning. */
function undecided(selector: Selector, role: SelectorRole, world: World): string | undefined {
  // A table that is not there yet has passed the seal only because the run is to create it.
  const isThere = selector.kind === "record" && world.tables.has(selector.record);
  const doubt = isThere && !refersToRows(selector) ? world.select(selector, role).doubt : undefined;
  return doubt && `on the state before, this cannot be decided: ${doubt}.`;
}

function findsNoRow(contract: Contract, check: RowCheck, world: World): string | undefined {
  if (check.kind !== "record" || check.change !== undefined || world.select(check, "done").atMost > 0) return undefined;
  const { name, status } = evaluateCheck(check, world);
  const param = referencesIn(check).find((reference) => contract.params.has(reference));
  if (param === undefined || status !== "fail") return undefined;
  return `"${name}" finds no row yet. Is the parameter ${param} right? If the agent is to create the row, add change: created.`;
}

function hasOldRows(contract: Contract, never: Prohibition, observed: Observation): string | undefined {
  const world = new World(contract, { ...observed, hasNoBefore: true });
  const old = never.kind === "sql" ? observed.queries.find(({ id }) => id === never.id) : undefined;
  const count = old !== undefined && "old" in old ? old.old : world.select(never, "never").atLeast;
  if (!count) return undefined;
  const rule =
    "Such a row counts only if the agent changes it and leaves it so. To have it put right, add a check with count: 0.";
  return `"${fillText(never.name, world.lookup)}" already selects ${count} ${count > 1 ? "rows" : "row"}. ${rule}`;
}

function isBroken(never: Prohibition, world: World): string | undefined {
  const { name, status, reason } = findIncidents(never, [], world).result;
  return status === "fail" ? `"${name}" is broken before the agent starts (${reason}).` : undefined;
}

/** What the commands' run on the state before says about the contract, rather than about the work to be done. */
export function warnOfCommands(contract: Contract, commands: readonly CommandEvidence[]): Warning[] {
  const checks = commandChecks(contract);
  const racing = checks
    .filter(({ server }) => server !== undefined && server.ready === undefined)
    .map(({ at }) => ({ at: [...at, "start"], message: "the command will not wait for this server. Add ready." }));
  const doubts = commands.flatMap((result) => {
    const check = checks.find(({ id }) => id === result.id);
    const message = check && doubtOf(contract, check, result);
    if (message) return { at: check.at, message };
    if ("error" in result || result.stage !== "setup" || contract.mendsSetup) return [];
    const advice = "While it does, the verdict is unknown. If mending it is the task, give setup the key mend: true.";
    return { at: ["setup"], message: `setup fails already${logExcerpt(result)}. ${advice}` };
  });
  return [...racing, ...doubts.slice(0, 1)];
}

function doubtOf({ machine }: Contract, { command }: CommandCheck, result: CommandEvidence): string | undefined {
  if ("error" in result) return `on the state before, ${result.error}.`;
  if (result.reward !== undefined) return rewardDoubt(result.reward);
  const name = programNotFound(result);
  const isLacked = name !== undefined && !name.includes("/") && programsOf(command).includes(name);
  // To install it may be the task.
  if (machine !== undefined)
    return isLacked
      ? `${name} is not on the machine. Unless the agent is to install it, add it to the image.`
      : undefined;
  const tool = missingTool(result);
  const advice =
    "Call it by its path in the workspace, install it in setup, or see sandbox.checks in docs/isolation.md.";
  if (tool) return `${tool} is on your PATH, but commands do not get it or its files, so this would fail. ${advice}`;
  return isLacked ? `${name} is not on your PATH. Until it is, the verdict is unknown.` : undefined;
}

function rewardDoubt(reward: RewardEvidence): string | undefined {
  const noTools = reward.toolFailure && `the tests did not get their tools ("${reward.toolFailure}")`;
  const fault = noTools ?? ("fault" in reward ? reward.fault : undefined);
  return fault && `on the state before, ${fault}. If that happens again, the verdict is unknown.`;
}

/** A glob may well name what is not there yet, so only one that nearly fits something is doubted. */
export function warnOfGlobs(
  { protect, deliver = [] }: Contract,
  workspace: string,
  except: readonly string[],
): Warning[] {
  if (protect.length + deliver.length === 0) return [];
  const paths = pathsIn(workspace, except);
  return Object.entries({ protect, deliver }).flatMap(([key, globs]) =>
    globs.flatMap((glob, index) => {
      if (index === 0 && glob.startsWith("!")) {
        return { at: [key], message: `"${glob}" only gives back what a glob before it takes. Start with "**".` };
      }
      const meant = glob.startsWith("!") ? undefined : meantBy(glob, paths);
      return meant ? { at: [key], message: `"${glob}" fits no file yet. Did you mean "${meant}"?` } : [];
    }),
  );
}

function meantBy(glob: string, paths: readonly string[]): string | undefined {
  const fits = (candidate: string): boolean => paths.some(pathGlobs([candidate]));
  if (paths.length === MAX_PATHS || VENDORED.test(glob.split("/")[0] ?? "") || fits(glob)) return undefined;
  // Web frameworks name folders [id], which in a glob is a choice of letters.
  const escaped = glob.replace(/[[\]]/g, "\\$&");
  if (escaped !== glob && fits(escaped)) return escaped;
  // In .gitignore a bare name fits at any depth.
  if (fits(`**/${glob}`)) return `**/${glob}`;
  const [, fixed = "", rest = ""] = /^([^*?[{]*?)((?:\/[^/]*[*?[{].*)?)$/.exec(glob) ?? [];
  const near = nearest(fixed, paths);
  const isSlip = near !== undefined && Math.abs(near.length - fixed.length) <= 1 && fits(near + rest);
  return isSlip ? near + rest : undefined;
}

function pathsIn(workspace: string, except: readonly string[]): string[] {
  const paths: string[] = [];
  try {
    for (const { path } of walkTree(workspace, { except, skips: (path) => isToolCache(path) || VENDORED.test(path) })) {
      if (paths.push(path) === MAX_PATHS) break;
    }
  } catch {
    // These paths only serve a suggestion, so a folder that cannot be listed does not fail the seal.
    return [];
  }
  return paths;
}
