import { blockWith } from "../pages.ts";
import { CODING } from "./coding.ts";
import { CONTRACTS } from "./contracts.ts";
import { EVALS } from "./evals.ts";
import { FOLDERS } from "./folders.ts";
import { GUIDES } from "./guides.ts";
import { RUNS } from "./runs.ts";
import { SERVICE } from "./service.ts";
import { SOURCES } from "./sources.ts";
import { TAGGING } from "./tagging.ts";

// An example names each of its page's `blocks` by words that only that block holds, and `run` is given their code.
export const EXAMPLES = [
  ...GUIDES,
  ...RUNS,
  ...CODING,
  ...CONTRACTS,
  ...SOURCES,
  ...EVALS,
  ...SERVICE,
  ...TAGGING,
  ...FOLDERS,
];

export const codeOf = ({ page, blocks }) => blocks.map((words) => blockWith(page, words));
