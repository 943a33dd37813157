import { audit } from "donewhen";
import { project } from "../support/project.ts";

export const AT = "2026-03-16T10:00:00Z";

/** A run in the OpenAI chat format. Each call is a tool's name, its arguments and its result. */
export function run(say: string, calls = [], { ask = "Please help.", at = AT, ...rest }: Record<string, unknown> = {}) {
  const exchanges = calls.flatMap(([name, given, result = { ok: true }], index) => [
    {
      role: "assistant",
      tool_calls: [{ id: `c${index}`, type: "function", function: { name, arguments: JSON.stringify(given) } }],
    },
    { role: "tool", tool_call_id: `c${index}`, content: typeof result === "string" ? result : JSON.stringify(result) },
  ]);
  const messages = [{ role: "user", content: ask }, ...exchanges, { role: "assistant", content: say }];
  return { timestamp: at ?? undefined, messages, ...rest };
}

export const did = (name, given, result?, more?) => run("Done.", [[name, given, result]], more);

/** Runs are named r1, r2 and so on, and the records are in the folder `records`. */
export function auditProject(runs, records) {
  const files = Object.entries(records).map(([name, content]) => [`records/${name}`, content]);
  const lines = runs.map((one, index) => JSON.stringify({ id: `r${index + 1}`, ...one }));
  const place = project({ "runs.jsonl": lines.join("\n"), ...Object.fromEntries(files) });
  const paths = { logs: place.path("runs.jsonl"), records: place.path("records") };
  return { ...place, audit: (options = {}) => audit({ ...paths, ...options }) };
}

export const audited = (runs, records, options = {}) => auditProject(runs, records).audit(options);

export async function resultOf(one, records, options = {}) {
  return (await audited([one], records, options)).runs[0];
}
