import { buildSync } from "esbuild";
import { Miniflare } from "miniflare";
import { onTestFinished } from "vitest";

export const bundleWorker = (cwd, options) =>
  buildSync({
    absWorkingDir: cwd,
    entryPoints: ["worker.js"],
    bundle: true,
    format: "esm",
    platform: "neutral",
    write: false,
    ...options,
  }).outputFiles[0].text;

/** Starts workerd on loopback, without Node compatibility. It is stopped after the test. */
export function startWorker(script, options) {
  const worker = new Miniflare({ modules: true, script, cf: false, host: "127.0.0.1", ...options });
  onTestFinished(() => worker.dispose());
  return worker;
}
