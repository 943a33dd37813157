// Built as a file of its own, which only a contract with rules loads. Bundled, cel-js loads three times as fast.
export { Environment, ParseError } from "@marcbachmann/cel-js";
