import { path } from "../../runtime/adapters/node-builtins.js";
import { recordingDisk } from "../base/fs/disk.js";
import { UsageError } from "../base/fs/errors.js";
import type { Cache } from "../core/project/cache.js";
import { recordIndirectInputs } from "../core/project/inputs.js";
import type { Project } from "../core/project/project.js";
import { type BuildOptions, type BuildResult, buildWith } from "./build.js";

export interface Compiler {
  /** Builds as `build` does, redoing only what changed on disk. Calls that overlap run one after the other. */
  rebuild(): Promise<BuildResult>;
  /** The sorted absolute paths that the last build read, listed or looked for in vain, even if it failed. */
  inputs(): string[];
  /** Waits for pending builds, and frees the in-memory cache. */
  dispose(): Promise<void>;
}

/** Creates an incremental compiler. Each rebuild checks every input, so a missed file event cannot leave it stale. */
export function createCompiler(given: Omit<BuildOptions, "check"> = {}): Compiler {
  const options = { ...given, cwd: path.resolve(given.cwd ?? ".") };
  let inputs = new Set<string>();
  let queue: Promise<unknown> = Promise.resolve();
  let caches: Map<string, Cache> | undefined;
  let isDisposed = false;

  async function run(): Promise<BuildResult> {
    const seen = new Set<string>();
    const disk = recordingDisk(seen);
    const memory = { disk, caches, onProject: (project: Project) => recordIndirectInputs(project, disk) };
    try {
      return await buildWith(memory, options);
    } finally {
      [inputs, caches] = [seen, memory.caches];
    }
  }

  return {
    async rebuild() {
      if (isDisposed) throw new UsageError("bad-call", "This compiler has been disposed of.");
      const result = queue.then(run);
      queue = result.catch(() => {});
      return result;
    },
    inputs: () => [...inputs].sort(),
    async dispose() {
      isDisposed = true;
      await queue;
      caches = undefined;
    },
  };
}
