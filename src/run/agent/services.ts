import { urlChecks } from "../../core/contract/index.ts";
import { listeningChecks, type RunContext } from "../../observe/index.ts";

/**
 * What becomes of the servers that a launched agent leaves running: they are kept until the verdict, or they are ended
 * once the function has named the `url` checks that lose their server by that.
 */
export type Services = "kept" | (() => Promise<string[]>);

/** Undefined where no check could miss them. */
export function servicesOf(context: RunContext): Services | undefined {
  if (context.contract.keepsRunning) return "kept";
  return urlChecks(context.contract).length > 0 ? () => listeningChecks(context) : undefined;
}
