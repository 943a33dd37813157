import { RE2JS } from "re2js";

const CACHE_SIZE = 500;
const compiled = new Map<string, (text: string) => boolean>();

/** RE2 runs in linear time, so no text that an agent writes can stall a verdict. Throws on bad syntax. */
export function compilePattern(pattern: string): (text: string) => boolean {
  let test = compiled.get(pattern);
  if (test === undefined) {
    const expression = RE2JS.compile(pattern);
    test = (text) => expression.test(text);
    if (compiled.size >= CACHE_SIZE) compiled.clear();
    compiled.set(pattern, test);
  }
  return test;
}

export function escapePattern(text: string): string {
  return text.replace(/[\\.+*?()|[\]{}^$-]/g, "\\$&");
}
