import { cargoRunner } from "./cargo.ts";
import { goRunner } from "./go.ts";
import { jvmRunner } from "./jvm.ts";
import type { Runner, RunnerContext, RunnerWatch } from "./runner.ts";
import { scriptRunners } from "./scripts.ts";

const RUNNERS: readonly Runner[] = [scriptRunners, goRunner, cargoRunner, jvmRunner];

/** Watches for every known runner at once, since a script may call several. */
export function watchTests(context: RunnerContext): Required<RunnerWatch> {
  const watches = RUNNERS.map((runner) => runner(context));
  return {
    env: Object.assign({}, ...watches.map(({ env }) => env)),
    wrapper: watches.flatMap(({ wrapper = [] }) => wrapper),
    onOutput(chunk, stream) {
      for (const watch of watches) watch.onOutput?.(chunk, stream);
    },
    async collect() {
      const found = (await Promise.all(watches.map((watch) => watch.collect()))).filter((tests) => tests !== undefined);
      return found.length === 0 ? undefined : found.flat();
    },
  };
}
