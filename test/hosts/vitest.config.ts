import { defineConfig } from "vitest/config";
import SlowestFirst from "../slowest-first.js";

export default defineConfig({
  test: {
    name: "hosts",
    dir: import.meta.dirname,
    globalSetup: ["test/temporary-folder.ts", "test/hosts/install.ts"],
    setupFiles: "test/clean-up.ts",
    maxWorkers: "100%",
    sequence: { sequencer: SlowestFirst },
    testTimeout: 240_000,
    env: { DO_NOT_TRACK: "1", OPENAI_AGENTS_DISABLE_TRACING: "1", LANGSMITH_TRACING: "false" },
  },
});
