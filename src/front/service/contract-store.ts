import { createHmac } from "node:crypto";
import {
  ContractProblem,
  compileContract,
  type Place,
  readStoredYaml,
  validateShape,
  type YamlFile,
} from "../../core/contract/index.ts";
import { DonewhenError } from "../../core/errors.ts";
import { fieldOf, isFields, type Value } from "../../core/values/index.ts";
import { decrypt, encrypt } from "../../io/index.ts";
import { type LoadedContract, located } from "../../io/load-contract.ts";
import { derivedKey, type Home, type LedgerReader } from "../../store/index.ts";
import { appendEntry, ofKind, type ServiceEntry } from "./entries.ts";

export interface ContractVersion {
  readonly name: string;
  readonly version: number;
  readonly text: string;
  readonly loaded: LoadedContract;
}

const MAX_CACHED = 200;
const RUNS_SOMETHING = ["setup", "score", "pilot", "machine"];
const NEEDS_A_WORKSPACE = ["hidden", "answers", "deliver", "protect", "sandbox", "workspace"];

/** The versions of each contract. Their text is encrypted, because it may hold a password or a secret URL. */
export class ContractStore {
  private readonly home: Home;
  private readonly cache = new Map<string, ContractVersion>();

  constructor(home: Home) {
    this.home = home;
  }

  /** Stores a new version, unless the text equals the latest one. */
  save(name: string, text: string, by: string): Promise<{ version: number; created: boolean }> {
    const digest = this.digestOf(text);
    return this.home.ledger.transaction(async (ledger) => {
      const latest = (await versionsOf(ledger, name)).at(-1)?.body;
      if (latest?.digest === digest) return { version: latest.version, created: false };
      const version = (latest?.version ?? 0) + 1;
      await appendEntry(
        ledger,
        `contract:${name}`,
        "contract",
        { name, version, digest, by },
        encrypt(derivedKey(this.home, "service contracts"), text),
      );
      return { version, created: true };
    });
  }

  /** Default: the latest. */
  async load(name: string, version?: number): Promise<ContractVersion> {
    const known = this.cache.get(`${version} ${name}`);
    if (known !== undefined) return known;
    const versions = await versionsOf(this.home.ledger, name);
    const entry = version === undefined ? versions.at(-1) : versions[version - 1];
    if (entry === undefined) {
      const message =
        versions.length === 0
          ? `There is no contract "${name}". Store it with PUT /v1/contracts/NAME.`
          : `${name} has versions 1 to ${versions.length}.`;
      throw new DonewhenError("contract_not_found", message);
    }
    const key = `${entry.body.version} ${name}`;
    const found = this.cache.get(key) ?? (await this.read(entry));
    if (this.cache.size >= MAX_CACHED) this.cache.clear();
    this.cache.set(key, found);
    return found;
  }

  private async read({ seq, body: { name, version, digest } }: ServiceEntry<"contract">): Promise<ContractVersion> {
    const text = decrypt(derivedKey(this.home, "service contracts"), (await this.home.ledger.attachment(seq)) ?? "");
    if (text !== undefined && this.digestOf(text) === digest)
      return { name, version, text, loaded: parseContract(name, text) };
    throw new DonewhenError(
      "unavailable",
      `Version ${version} of ${name} was altered, or stored under another secret. Restore the service from a backup.`,
    );
  }

  private digestOf(text: string): string {
    return createHmac("sha256", derivedKey(this.home, "service digests")).update(text).digest("hex");
  }
}

/** Parses a contract sent to the service. The name that it is stored under overrides the `name` in its text. */
export function parseContract(name: string, text: string): LoadedContract {
  if (/^\s*donewhen:\s*\d+[a-z][^\n]*$/.test(text)) {
    const message = `${name} arrived without its line breaks. With curl, send it with --data-binary, not -d.`;
    throw new DonewhenError("invalid_contract", message);
  }
  const yaml = readStoredYaml(text, name);
  refuseCommands(yaml);
  try {
    if (yaml.document === null) throw new ContractProblem([], "the body is empty. Send the contract as YAML or JSON.");
    validateShape(yaml.document);
    const document = { ...(isFields(yaml.document) ? yaml.document : {}), name };
    return { contract: compileContract(document), document, locate: yaml.locate };
  } catch (error) {
    throw located(error, yaml.locate);
  }
}

/**
 * Refuses what needs a command or a workspace, since the service has neither. It runs before validation, so that nobody
 * mends other faults in a contract that can never be stored.
 */
function refuseCommands({ document, locate }: YamlFile): void {
  const partsOf = (key: string): [string | number, Value][] => {
    const value = isFields(document) ? fieldOf(document, key) : null;
    return Array.isArray(value) ? [...value.entries()] : isFields(value) ? Object.entries(value) : [];
  };
  const having = (value: Value, keys: readonly string[], at: Place = []): Place[] =>
    keys.flatMap((key) => (isFields(value) && Object.hasOwn(value, key) ? [[...at, key]] : []));
  const [runs] = [
    ...partsOf("done").flatMap(([index, check]) => having(check, ["command", "start"], ["done", index])),
    ...partsOf("sources").flatMap(([name, source]) =>
      isFields(source) && source.refresh === "none" ? [] : having(source, ["refresh"], ["sources", name]),
    ),
    ...having(document, RUNS_SOMETHING),
  ];
  const [at, why] = runs
    ? [runs, "runs a command, and the service runs none"]
    : [having(document, NEEDS_A_WORKSPACE)[0], "is about the agent's workspace, which the service does not have"];
  if (at === undefined) return;
  throw new DonewhenError(
    "contract_refused",
    `${locate(at)}: ${at.at(-1)} ${why}. Remove it, or use this contract with donewhen run.`,
  );
}

async function versionsOf(ledger: LedgerReader, name: string): Promise<ServiceEntry<"contract">[]> {
  return ofKind(await ledger.history(`contract:${name}`), "contract");
}
