import { randomUUID } from "node:crypto";
import { isAbsolute } from "node:path";
import { type Feedback, readYaml, resolveParams, type Source } from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { stringifyJson } from "../../core/values/index.ts";
import {
  contractFromYaml,
  isTaskFolder,
  type LoadedContract,
  loadContract,
  located,
  readContractText,
} from "../../io/load-contract.ts";
import { isServer } from "../../sources/index.ts";
import { defaultHome } from "../../store/index.ts";
import { withAgentEnv } from "../agent/agent-env.ts";
import { confineAgent } from "../agent/confine.ts";
import type { Launch } from "../agent/launch.ts";
import { refuseSetup } from "../machine/live.ts";
import type { LaunchableRun, SealableContract, SealedRun, SealRequest } from "../runs.ts";
import type { ServiceLink } from "../service-link.ts";
import { needsLaunch, workspaceOf } from "./seal.ts";

/** One version of a contract on the service. */
interface StoredVersion {
  readonly loaded: LoadedContract;
  readonly version: number;
}

interface Sealed {
  readonly run: string;
  readonly task: string;
  readonly token: string;
  readonly attempts: number;
  readonly feedback: Feedback;
  readonly timeout_ms: number | null;
  readonly warnings: readonly string[];
}

// A stored contract's name is told from a path by its form. If a file could win over a name, an agent could plant one.
const IS_PATH = /[\\/]|\.(?:ya?ml|json)$/i;

const GRACE_MILLIS = 60_000;

const RISK = "read the owner's token from this process: isolation is none";

/** Finds a stored contract by its name, or stores one from a path or an object. The same text keeps its version. */
export async function storeContract(link: ServiceLink, input: string | object): Promise<SealableContract> {
  const stored = await storedVersion(link, input);
  return {
    ...stored.loaded,
    seal: (request) => sealRemote(link, stored, request),
    sealForLaunch: (request, launch) => sealForLaunch(link, stored, request, launch),
  };
}

async function storedVersion(link: ServiceLink, input: string | object): Promise<StoredVersion> {
  const pathOf = (name: string): string => `/v1/contracts/${encodeURIComponent(name)}`;
  if (typeof input === "string" && IS_PATH.test(input) && isTaskFolder(input))
    throw located(needsLaunch(), () => input);
  if (typeof input === "string" && !IS_PATH.test(input)) {
    const { text, version } = await link.json<{ text: string; version: number }>("GET", pathOf(input));
    const loaded = contractFromYaml(readYaml(text, input));
    return { loaded: { ...loaded, contract: { ...loaded.contract, name: input } }, version };
  }
  const written = typeof input === "string" ? { file: input, text: await readContractText(input) } : undefined;
  const loaded = written
    ? contractFromYaml(readYaml(written.text, written.file), written.file)
    : await loadContract(input);
  const body = written?.text ?? stringifyJson(loaded.document);
  const { version } = await link.json<{ version: number }>("PUT", pathOf(loaded.contract.name), { body });
  return { loaded, version };
}

/** The sources' paths start in `workspace` if one is given, and else in the service's own folder. */
async function sealRemote(
  link: ServiceLink,
  { loaded, version }: StoredVersion,
  options: SealRequest,
  { isolation, grace }: { isolation?: "remote" | "none"; grace?: number } = {},
): Promise<Required<Pick<SealedRun, "token">> & SealedRun> {
  const {
    params = {},
    variant,
    level,
    agent,
    allowAlreadyDone,
    defaultAttempts,
    idempotencyKey = randomUUID(),
  } = options;
  const workspace = workspaceOf(loaded, options.workspace);
  // Validated before sending, because JSON would turn a value such as NaN into null.
  resolveParams(loaded.contract, params, variant);
  const texts = Object.entries(params).map(([name, value]) => [
    name,
    typeof value === "bigint" ? String(value) : value,
  ]);
  const locatesSources = options.workspace !== undefined && loaded.contract.sources.some(hasRelativePath);
  const body = {
    contract: loaded.contract.name,
    version,
    params: Object.fromEntries(texts),
    variant,
    level,
    agent,
    isolation,
    workspace: locatesSources ? workspace : undefined,
    allow_already_done: allowAlreadyDone,
    default_attempts: defaultAttempts,
    grace_ms: grace,
  };
  const sealed = await link.json<Sealed>("POST", "/v1/runs", { body, key: idempotencyKey });
  const { run: id, task, token, attempts, feedback: feedbackLevel, warnings } = sealed;
  const timeout = sealed.timeout_ms ?? undefined;
  // The service is the isolation that a contract may require.
  return { id, task, token, workspace, timeout, attempts, feedbackLevel, requiresIsolation: false, warnings };
}

/** A path from a variable is the operator's, and has nothing to do with this machine's folders. */
function hasRelativePath(source: Source): boolean {
  return !isServer(source) && !isAbsolute(source.location) && !/^\$\{\s*env\./.test(source.location);
}

/** Of the service, a launched agent gets the address and its run's token. The isolation must be known before the seal. */
async function sealForLaunch(
  link: ServiceLink,
  stored: StoredVersion,
  request: SealRequest,
  { warn, setup, passes }: Launch,
): Promise<LaunchableRun> {
  const { contract, file, locate } = withAgentEnv(stored.loaded, passes);
  if (contract.machine !== undefined) throw located(needsLaunch(), locate);
  refuseSetup(setup, contract);
  const context = {
    // The files that the other sources name are on the service's machine.
    contract: { ...contract, sources: contract.sources.filter(isServer), requiresIsolation: false },
    workspace: workspaceOf(stored.loaded, request.workspace),
    run: "run",
    params: {},
    home: defaultHome(),
    salt: () => new Uint8Array(),
  };
  const confinement = await confineAgent(
    context,
    { file },
    { warn, risk: RISK, hide: file === undefined ? [] : [file] },
  );
  const isolation = confinement.sandbox.kind === "none" ? "none" : "remote";
  if (contract.requiresIsolation && isolation === "none") {
    const message = `This contract requires isolation, and there is no sandbox here. Use donewhen seal, and give the run's token to an agent on another account.`;
    throw new DonewhenError("isolation_unavailable", message);
  }
  // The service's clock starts before the agent does, so it would close the run before a later attempt had timed out here.
  const grace = contract.timeout !== undefined && (contract.attempts ?? 1) > 1 ? GRACE_MILLIS : undefined;
  const run = await sealRemote(link, stored, request, { isolation, grace });
  const env = { DONEWHEN_URL: link.url, DONEWHEN_TOKEN: run.token };
  return { run, confinement, isolation, env, customer: {} };
}
