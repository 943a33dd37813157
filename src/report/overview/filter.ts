/** What a report's list of runs can be narrowed by: the name in the address, and the label on the page. */
export const FILTERS = {
  eval: "Eval",
  result: "Result",
  marked: "Incident or mended",
  task: "Task",
  agent: "Agent",
  tool: "Tool",
  wrong: "False claim by tool",
  verdict: "By the contract",
  doubled: "Wrote twice",
  contract: "Contract",
  check: "Failed check",
  broke: "Forbidden",
  kind: "Kind of failure",
  claim: "Claim",
  day: "Day (UTC)",
  calls_for: "Task calls for",
  level: "Brief",
  variant: "Variant",
  why: "Why",
};

export type FilterName = keyof typeof FILTERS;

export type ListFilter = Readonly<Partial<Record<FilterName, string>>>;

/** The values under which each filter finds a run. */
export type RunTags = Readonly<Partial<Record<FilterName, string | readonly string[] | false | null>>>;
