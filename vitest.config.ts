import { defineConfig } from "vitest/config";

export default defineConfig({
  define: { SKILLC_VERSION: JSON.stringify("test") },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/hosts/**"],
    globalSetup: "test/temporary-folder.ts",
    testTimeout: 120_000,
  },
});
