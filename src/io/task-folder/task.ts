import type { Place } from "../../core/contract/index.ts";

/** A task folder in a contract's terms. */
export interface FolderTask {
  /** task.toml or task.yaml. The contract's paths start beside it. */
  readonly file: string;
  readonly document: {
    readonly machine: { readonly context?: string; readonly env: Variables };
    readonly sandbox: { readonly checks: { readonly env: Variables } };
  };
  /** Where the contract's keys come from, as "file:line:column", by a dotted path such as `machine.memory`. */
  readonly origins: Readonly<Record<string, string>>;
  /** Of settings that change nothing here. */
  readonly warnings: readonly string[];
  readonly secrets: readonly string[];
  readonly builtFrom?: readonly string[];
  readonly reference?: TaskSolution;
}

/** A task's own solution. */
export interface TaskSolution {
  /** A folder or a file on the host, and the path that it has on the machine. */
  readonly files?: { readonly from: string; readonly to: string };
  readonly command: readonly string[];
  /** Why it cannot run. Other agents can still be given the task. */
  readonly fault?: Error;
  /** A function, because a variable that only the solution needs is missed only when that runs. */
  env(): Record<string, string>;
}

export type Variables = Readonly<Record<string, string>>;

export type Locate = (at: Place) => string;

/** An instruction holds no references, so each `${` in it is meant as written. */
export function literal(text: string): string {
  return text.replaceAll("${", () => "$${");
}

export function seconds(amount: number | undefined): string | undefined {
  return amount === undefined ? undefined : `${Math.ceil(amount * 1000) / 1000}s`;
}
