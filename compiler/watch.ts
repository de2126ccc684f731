import { path } from "../runtime/adapters/node-builtins.js";
import { type BuildOptions, type Run, runBuild } from "./build.js";
import { nextCache } from "./cache.js";
import { attempt, type Disk, isInside, realPath } from "./disk.js";
import { isLitter } from "./litter.js";
import type { Written } from "./output/write.js";
import { CONFIG_FILE, loadProject, type Project } from "./project.js";
import { watchedDisk } from "./watched-disk.js";

/** Long enough for the steps of one save to come together. */
const SETTLE_MS = 10;

/** What a build depends on without the compiler reading it: settings, and files that modules read from lib/. */
function followExtras({ root, agent }: Project, disk: Disk): void {
  for (const name of [CONFIG_FILE, "package.json", "tsconfig.json"]) disk.stat(path.join(root, name));
  const followAll = (folder: string): void => {
    for (const entry of attempt(() => disk.list(folder)) ?? []) {
      if (entry.isDirectory() && !isLitter(entry.name)) followAll(path.join(folder, entry.name));
    }
  };
  followAll(path.join(realPath(agent.path), "lib"));
}

/** Builds now and after every change, one build at a time, until the process ends. The first build's misuse throws. */
export async function watch(
  options: BuildOptions,
  listener: { built(run: Run & Written, milliseconds: number): void; failed(error: unknown): void },
): Promise<void> {
  let cache = nextCache();
  let out = "";
  let timer: NodeJS.Timeout | undefined;
  let queue = Promise.resolve();
  const disk = watchedDisk((file) => {
    if (out && isInside(file, out)) return;
    clearTimeout(timer);
    timer = setTimeout(() => {
      queue = queue.then(rebuild).catch(listener.failed);
    }, SETTLE_MS);
  });

  async function rebuild(): Promise<void> {
    const start = performance.now();
    const project = await loadProject(options, () => {});
    out = realPath(project.out);
    followExtras(project, disk);
    const next = nextCache(cache);
    const run = await runBuild(options, { disk, cache: next });
    // A failed build did not look at the output, so what is known of it still stands.
    cache = {
      skills: run.project.isValid ? next.skills : cache.skills,
      outputs: run.ok ? next.outputs : cache.outputs,
    };
    listener.built(run, performance.now() - start);
  }

  const first = rebuild();
  queue = first.catch(() => disk.close());
  await first;
}
