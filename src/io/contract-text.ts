import { LARGEST_YAML_FILE } from "../core/contract/index.ts";
import { DonewhenError, messageOf, systemCodeOf } from "../core/errors.ts";
import { decodeText, EncodingFault } from "./decode-text.ts";
import { readAtMost } from "./read-file.ts";

export async function readContractText(file: string): Promise<string> {
  const bytes = readBytes(file);
  try {
    return decodeText(bytes);
  } catch (error) {
    if (!(error instanceof EncodingFault)) throw error;
    throw new DonewhenError("invalid_contract", `${file}:${error.line}: ${error.message}. Save the file as UTF-8.`);
  }
}

function readBytes(file: string): Buffer {
  try {
    return readAtMost(file, LARGEST_YAML_FILE);
  } catch (error) {
    if (error instanceof RangeError) throw new DonewhenError("invalid_contract", `${file}: ${error.message}.`);
    const causes: Record<string, string> = {
      ENOENT: "there is no such file",
      EISDIR: "it is a folder, with no task.toml in it",
    };
    const cause = causes[systemCodeOf(error) ?? ""] ?? messageOf(error);
    throw new DonewhenError("contract_not_found", `Cannot read the contract ${file}: ${cause}.`);
  }
}
