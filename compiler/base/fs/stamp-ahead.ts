/** A rebuild is mostly `stat` calls. A second thread makes those that can be foreseen, while this one lists folders. */

import { attempt } from "./errors.js";
import { distFile } from "./package-files.js";
import type { Stamp } from "./stamp.js";

export interface StampRequest {
  /** What each stamp is asked for by. */
  keys: string[];
  /** For each key, the paths of its files, with NUL between them. */
  groups: string[];
  /** Goes before each path. */
  prefix: string;
  call: "statSync" | "lstatSync";
}

/** `stamps` is memory that both threads share. It has each group's stamp, or 0 while that is not known. */
export type StampJob = Omit<StampRequest, "keys"> & { stamps: Float64Array };

/** Returns the stamp that some files had earlier in this build, if the thread has got that far. It never waits. */
export type StampAhead = (key: string) => Stamp;

export function stampAhead(requests: StampRequest[]): StampAhead[] {
  const jobs = requests.map(
    ({ keys, ...job }): StampJob => ({ ...job, stamps: new Float64Array(new SharedArrayBuffer(8 * keys.length)) }),
  );
  const { Worker } = process.getBuiltinModule("node:worker_threads");
  const options = { workerData: jobs, execArgv: [], resourceLimits: { maxYoungGenerationSizeMb: 3 } };
  // If the thread fails, the build asks the disk itself.
  attempt(() => new Worker(distFile("stamp-thread.cjs"), options).on("error", () => {}).unref());
  return requests.map(({ keys }, index) => {
    const positions = new Map<string, number>();
    keys.forEach((key, position) => void positions.set(key, position));
    return (key) => jobs[index]?.stamps[positions.get(key) ?? -1] || undefined;
  });
}
