import { fs } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "./errors.js";
import { stampOfAll } from "./stamp.js";
import type { StampJob } from "./stamp-ahead.js";

for (const { groups, prefix, call, stamps } of process.getBuiltinModule("node:worker_threads")
  .workerData as StampJob[]) {
  const stat = (file: string) => attempt(() => fs[call](prefix + file, { throwIfNoEntry: false }));
  // The build starts at the other end, so the two do not repeat each other's work if it catches up.
  for (let index = groups.length - 1; index >= 0; index--)
    stamps[index] = stampOfAll((groups[index] as string).split("\0").map(stat)) ?? 0;
}
