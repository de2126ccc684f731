import { path } from "../../runtime/adapters/node-builtins.js";
import type { PlannedFile } from "../model/plan.js";
import type { Table } from "../project/cache.js";
import { attempt } from "../util/attempt.js";
import { hashFile, isExecutable, lookAt } from "../util/disk.js";
import { mix, type Stamp, stampOf } from "../util/stamp.js";

/** How the file in the output differs from the planned one, if it does. Trusts nothing but its bytes. */
export function differenceOf(file: PlannedFile, out: string): string | undefined {
  const target = out + path.sep + file.path;
  const stats = lookAt(target);
  if (!stats) return "is missing";
  if (!stats.isFile()) return "is not a plain file";
  if (isExecutable(stats.mode) !== file.executable && process.platform !== "win32") {
    return `should ${file.executable ? "" : "not "}be executable`;
  }
  const isSame = stats.size === file.size && attempt(() => hashFile(target, stats.size).sha256) === file.sha256;
  return isSame ? undefined : "differs from what the sources give";
}

/** Ties a file in the output to the content that it is known to have. */
function contentStampOf({ path: name, sha256, executable }: PlannedFile, out: string): Stamp {
  const stats = lookAt(out + path.sep + name);
  const stamp = stats && stampOf(stats);
  return stamp && mix(mix(stamp, Number(executable)), Number.parseInt(sha256.slice(0, 13), 16));
}

/** The files that the output does not have yet. It reads only those that `known` cannot vouch for. */
export function outdated(files: readonly PlannedFile[], out: string, known: Table<number>): PlannedFile[] {
  return files.filter((file) => {
    const stamp = contentStampOf(file, out);
    const isKnown = stamp !== undefined && known.before.get(file.path) === stamp;
    if (!isKnown && differenceOf(file, out)) return true;
    if (stamp) known.after.set(file.path, stamp);
    return false;
  });
}

export function rememberWritten(files: readonly PlannedFile[], out: string, known: Table<number>): void {
  for (const file of files) {
    const stamp = contentStampOf(file, out);
    if (stamp) known.after.set(file.path, stamp);
  }
}
