import type { Contract } from "../contract/contract.ts";
import { messageOf } from "../errors/donewhen-error.ts";
import type { Home } from "../runs/home/home.ts";
import { outcomeOf } from "../runs/outcome.ts";
import { recordVerdict } from "../runs/record-outcome.ts";
import type { Result } from "../runs/result.ts";
import { readHistory } from "../runs/run-history.ts";
import { parseJson } from "../values/json.ts";
import type { Fields } from "../values/value.ts";

/** No one sees a hook's exit code, so a check that broke down is recorded as one that could read nothing. */
export function recordFault(home: Home, run: string, contract: Contract, fault: unknown): Promise<Result> {
  return home.ledger.transaction(async (ledger) => {
    const history = await readHistory(ledger, run);
    const { seal, claims } = history;
    const reason = `the check broke down: ${messageOf(fault)}`;
    const found = {
      run,
      params: parseJson(seal.body.params) as Fields,
      tables: [],
      queries: [],
      unreadable: ["donewhen", ...contract.sources.map(({ name }) => name)].map((record) => ({ record, reason })),
      protection: { error: reason },
      claim: { status: claims.at(-1)?.body.status ?? "done" },
    };
    return recordVerdict(home, ledger, outcomeOf(contract, history, found, []));
  });
}
