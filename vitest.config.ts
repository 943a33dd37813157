import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    globalSetup: "test/support/global-setup.ts",
    // A developer's own service or database must never get the tests' runs.
    env: { DONEWHEN_URL: "", DONEWHEN_TOKEN: "", DONEWHEN_DATABASE_URL: "" },
    // The library is tested as it was built, which also loads far sooner than its source.
    server: { deps: { external: [/\/dist\//] } },
    maxWorkers: "100%",
    testTimeout: 60_000,
    hookTimeout: 120_000,
  },
});
