import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { type BuildOptions, type Run, runBuild } from "./build.js";
import { nextCache } from "../project/cache.js";
import { attempt, type Disk, isInside, realPath } from "../util/disk.js";
import { isLitter } from "../util/junk.js";
import type { Written } from "../output/write.js";
import { CONFIG_FILE, loadProject, type Project } from "../project/project.js";
import { watchedDisk } from "./watched-disk.js";

/** Long enough for the steps of one save to come together. */
const SETTLE_MS = 10;
/** An import that does not resolve could be mended in too many places to watch, by `npm install` for one. */
const RETRY_MS = 1000;

/** What a build depends on without the compiler reading it: settings, and files that modules read from lib/. */
function followExtras({ root, agent }: Project, disk: Disk): void {
  const settings = new Set([CONFIG_FILE, "package.json", "tsconfig.json"].map((name) => path.join(root, name)));
  for (const file of settings) {
    const bases = disk.stat(file) && /"extends"\s*:\s*(\[[^\]]*|"[^"]*")/.exec(fs.readFileSync(file, "utf8"))?.[1];
    for (const [, base] of (bases ?? "").matchAll(/"(\.[^"]*?)(\.json)?"/g))
      settings.add(path.join(file, "..", `${base}.json`));
  }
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
  function schedule(delay: number): void {
    clearTimeout(timer);
    timer = setTimeout(() => {
      timer = undefined;
      queue = queue.then(rebuild).catch(listener.failed);
    }, delay);
  }
  const disk = watchedDisk((file) => {
    if (!out || !isInside(file, out)) schedule(SETTLE_MS);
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
    if (!timer && run.diagnostics.some(({ code }) => code === "module-not-found")) schedule(RETRY_MS);
    listener.built(run, performance.now() - start);
  }

  const first = rebuild();
  queue = first.catch(() => disk.close());
  await first;
}
