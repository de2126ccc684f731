import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { MANIFEST_FILE } from "../../runtime/manifest.js";
import { isInside, realPath } from "../base/fs/paths.js";
import { watchPaths } from "../base/fs/watch-paths.js";
import type { BuildResult } from "./build.js";
import type { Compiler } from "./create-compiler.js";

/** Wait this long after a file event, so that the several events of one save cause one build. */
const SETTLE_MS = 10;
/** Wait longer when the output is being deleted, so that the build does not get in the way. */
const REMOVAL_MS = 250;
/** Retry this often while an import does not resolve, since its fix could come in too many places to watch. */
const RETRY_MS = 1000;

export interface Listener {
  /** `isRepeat` is true if the build wrote nothing and has the same diagnostics as the one before. */
  built(result: BuildResult, details: { milliseconds: number; isRepeat: boolean }): void;
  failed(error: unknown): void;
}

/**
 * Builds now and after every change, one build at a time, and returns a function that stops watching. If the first
 * build throws, so does this. Unless `persistent`, watching does not keep the process alive.
 */
export async function watch(compiler: Compiler, listener: Listener, persistent: boolean): Promise<() => Promise<void>> {
  let outs: string[] = [];
  /** The manifests, if the last build wrote them. They are watched so that a deleted output is built again. */
  let manifests: string[] = [];
  const isOutputLost = (): boolean => !manifests.every((file) => fs.existsSync(file));
  let lastFindings: string | undefined;
  let timer: NodeJS.Timeout | undefined;
  let queue: Promise<void>;
  let isStopped = false;
  function schedule(delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      queue = queue.then(rebuild).catch(listener.failed);
    }, delay);
    if (!persistent) timer.unref();
  }
  const paths = watchPaths((file) => {
    if (!outs.some((out) => isInside(file, out))) schedule(SETTLE_MS);
    else if (isOutputLost()) schedule(REMOVAL_MS);
  }, persistent);

  async function rebuild(): Promise<void> {
    if (isStopped) return;
    const start = Date.now();
    const before = lastFindings;
    [lastFindings, manifests] = [undefined, []];
    try {
      const result = await compiler.rebuild();
      const outputs = [result, ...(result.profiles ?? [])];
      outs = outputs.map(({ out }) => realPath(out));
      if (result.ok) manifests = outs.map((out) => path.join(out, MANIFEST_FILE));
      lastFindings = JSON.stringify(result.diagnostics);
      if (!timer && result.diagnostics.some(({ code }) => code === "module-not-found")) schedule(RETRY_MS);
      const isIdle = [...outputs, ...(result.targets ?? [])].every(
        ({ written, removed }) => written.length + removed.length === 0,
      );
      const isRepeat = isIdle && lastFindings === before;
      listener.built(result, { milliseconds: Date.now() - start, isRepeat });
    } finally {
      paths.follow([...compiler.inputs(), ...manifests], start);
      if (isOutputLost()) schedule(REMOVAL_MS);
    }
  }

  async function stop(): Promise<void> {
    isStopped = true;
    await queue.catch(() => {});
    clearTimeout(timer);
    paths.close();
  }

  queue = rebuild();
  await queue.catch((error: unknown) => stop().then(() => Promise.reject(error)));
  return stop;
}
