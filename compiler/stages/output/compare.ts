import { path } from "../../../runtime/adapters/node-builtins.js";
import { hashFile, isExecutable, lstatOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { mix, type Stamp, stampOfAll } from "../../base/fs/stamp.js";
import type { PlannedFile } from "../../core/model/plan.js";
import type { Table } from "../../core/project/cache.js";
import type { Change } from "./change.js";

/** Windows has no executable bit. */
export const hasWrongMode = (file: PlannedFile, out: string, stats = lstatOf(out + path.sep + file.path)): boolean =>
  isExecutable(stats?.mode ?? 0) !== file.executable && process.platform !== "win32";

/** Describes how a file in the output differs from the plan, if it does. Reads the file, and uses no cache. */
export function differenceOf(file: PlannedFile, out: string): string | undefined {
  const target = out + path.sep + file.path;
  const stats = lstatOf(target);
  if (!stats) return "is missing";
  if (!stats.isFile()) return "is not a regular file";
  if (hasWrongMode(file, out, stats)) return `should ${file.executable ? "" : "not "}be executable`;
  const isSame = stats.size === file.size && attempt(() => hashFile(target, stats.size).sha256) === file.sha256;
  return isSame ? undefined : "differs from what a build would write";
}

/** Combines the stamp of an output file with its planned digest and executable bit. */
function contentStampOf({ path: name, sha256, executable }: PlannedFile, out: string, early?: Stamp): Stamp {
  const stamp = early ?? stampOfAll([lstatOf(out + path.sep + name)]);
  return stamp && mix(mix(stamp, Number(executable)), Number.parseInt(sha256.slice(0, 13), 16));
}

/** Returns the planned files that are missing or differ in the output. One whose stamp is `known` is not read. */
export function outdated(files: readonly PlannedFile[], out: string, known: Table<number>): PlannedFile[] {
  return files.filter((file) => {
    const stamp = contentStampOf(file, out, known.ahead?.(file.path));
    const isKnown = stamp !== undefined && known.before.get(file.path) === stamp;
    if (!isKnown && differenceOf(file, out)) return true;
    if (stamp) known.after.set(file.path, stamp);
    return false;
  });
}

export function rememberWritten({ folder: out, steps }: Change, known: Table<number>): void {
  for (const file of steps.filter((step) => typeof step !== "string")) {
    const stamp = contentStampOf(file, out);
    if (stamp) known.after.set(file.path, stamp);
  }
}
