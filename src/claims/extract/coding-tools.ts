import type { Turn } from "../logs/trajectory.ts";

const CODING_TOOL =
  /^(?:bash|shell|terminal|(?:execute|run)_(?:bash|shell_command|terminal_cmd)|(?:exec|bash|shell)_command|command_execution|apply_patch|(?:multi|notebook)?edit|write|\w*_editor|file_change)$/i;
/** Among coding tools, these names are of file tools too. */
const FILE_TOOL = /^(?:open|create|insert|replace|submit|(?:write|edit)_file)$/i;
const WRITTEN_CALL = /```(?:\w*sh\w*)?\n[^`]*```$|^Action:|<\w*(?:tool|function|execute)/m;

/** True if a run has a shell or an editor, or has no tools and writes its commands into its messages. */
export function isCodingRun(turns: readonly Turn[]): boolean {
  return turns.some(({ role, text, calls }, index) =>
    calls.length > 0
      ? calls.some(({ name }) => CODING_TOOL.test(name))
      : role === "agent" && turns[index + 1]?.role === "user" && WRITTEN_CALL.test(text),
  );
}

/** True for a tool of such a run that works on its files, whose paths and line numbers name no row of an export. */
export function worksOnFiles(tool: string, turns: readonly Turn[]): boolean {
  return CODING_TOOL.test(tool) || (FILE_TOOL.test(tool) && isCodingRun(turns));
}
