export { type Draft, draftContract } from "./draft/draft.ts";
export type { RehearsalOptions, Worker } from "./dry-run-plan.ts";
export { type ImpliedContract, impliedContract } from "./implied-contract.ts";
export { sourceContract, writeStarter } from "./init/init.ts";
export { policyContract } from "./init/policy.ts";
export type { InitSource } from "./init/starter.ts";
export { testsContract } from "./init/tests.ts";
export {
  type Freedom,
  isGreen,
  isUndecided,
  type Proof,
  type ScoreFigure,
  type Survivor,
  type UndecidedMutant,
} from "./prove/proof.ts";
export { proveContract } from "./prove/prove.ts";
export { describeSolution } from "./prove/score-trial.ts";
export { findTestCommand } from "./test-command.ts";
