import { defineConfig } from "vitest/config";
import manifest from "./package.json" with { type: "json" };
import SlowestFirst from "./test/slowest-first.js";

export default defineConfig({
  define: { SKILLC_VERSION: JSON.stringify(manifest.version) },
  test: {
    include: ["test/**/*.test.ts"],
    exclude: ["test/hosts/**"],
    globalSetup: "test/temporary-folder.ts",
    setupFiles: "test/clean-up.ts",
    // The default leaves a core idle, and loading the compiler again for each file would take longer than most tests.
    maxWorkers: "100%",
    isolate: false,
    sequence: { sequencer: SlowestFirst },
    testTimeout: 120_000,
  },
});
