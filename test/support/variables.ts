import { vi } from "vitest";

/** Sets variables of this process for as long as `work` takes. */
export async function withEnv(variables, work) {
  const before = Object.keys(variables).map((name) => [name, process.env[name]]);
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
  try {
    return await work();
  } finally {
    for (const [name, value] of before) vi.stubEnv(name, value);
  }
}
