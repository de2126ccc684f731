import { isInside, realPath } from "../util/disk.js";
import { watchPaths } from "../util/watch-paths.js";
import type { BuildResult } from "./build.js";
import type { CompileOptions } from "./compile.js";
import { createCompiler } from "./create-compiler.js";

/** Long enough for the steps of one save to come together. */
const SETTLE_MS = 10;
/** An import that does not resolve could be repaired in too many places to watch, by `npm install` for one. */
const RETRY_MS = 1000;

/** Builds now and after every change, one build at a time, until the process ends. The first build's misuse throws. */
export async function watch(
  options: CompileOptions,
  listener: { built(result: BuildResult, milliseconds: number): void; failed(error: unknown): void },
): Promise<void> {
  const compiler = createCompiler(options);
  let out = "";
  let timer: NodeJS.Timeout | undefined;
  let queue: Promise<void>;
  function schedule(delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      queue = queue.then(rebuild).catch(listener.failed);
    }, delay);
  }
  const follow = watchPaths((file) => isInside(file, out) || schedule(SETTLE_MS));

  async function rebuild(): Promise<void> {
    const start = Date.now();
    try {
      const result = await compiler.rebuild();
      out = realPath(result.out);
      if (!timer && result.diagnostics.some(({ code }) => code === "module-not-found")) schedule(RETRY_MS);
      listener.built(result, Date.now() - start);
    } finally {
      follow(compiler.inputs(), start);
    }
  }

  queue = rebuild();
  await queue;
}
