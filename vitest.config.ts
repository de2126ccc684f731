import { defineConfig } from "vitest/config";

export default defineConfig({
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/hosts/**"],
    globalSetup: "test/temporary-folder.ts",
    testTimeout: 120_000,
  },
});
