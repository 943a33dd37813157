import { asList, asName, asRaw, decoded, isRaw, type Raw } from "../input/raw-json.ts";
import type { ToolDefinition } from "../trajectory.ts";

/** The tools in a request's or a server's list, in any provider's spelling. */
export function toolDefinitions(listed: unknown): [name: string, definition: ToolDefinition][] {
  return asList(decoded(listed)).flatMap((item) => {
    const entry = asRaw(decoded(item));
    const group = entry.functionDeclarations ?? entry.function_declarations ?? entry.tools;
    if (Array.isArray(group)) return toolDefinitions(group);
    const tool = asRaw(entry.function ?? entry.toolSpec ?? entry);
    const name = asName(tool.name);
    return name === undefined ? [] : [[name, definitionOf(tool)]];
  });
}

function definitionOf(tool: Raw): ToolDefinition {
  const schema = decoded(
    tool.parameters ??
      tool.input_schema ??
      tool.inputSchema ??
      tool.parametersJsonSchema ??
      tool.parameters_json_schema,
  );
  const hints = asRaw(tool.annotations);
  return {
    description: asName(tool.description),
    // Bedrock keeps the schema under `json`.
    schema: [asRaw(schema).json, schema].find(isRaw),
    readOnly: flagOf(hints.readOnlyHint ?? hints.read_only_hint ?? hints.read_only),
    destructive: flagOf(hints.destructiveHint ?? hints.destructive_hint),
    idempotent: flagOf(hints.idempotentHint ?? hints.idempotent_hint),
  };
}

function flagOf(value: unknown): boolean | undefined {
  return typeof value === "boolean" ? value : undefined;
}
