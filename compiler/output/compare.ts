import { path } from "../../runtime/adapters/node-builtins.js";
import type { Table } from "../project/cache.js";
import { attempt, hashFile, isExecutable, lookAt } from "../util/disk.js";
import type { PlannedFile } from "../model/skill.js";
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
function noteOf({ path: name, sha256, executable, copy }: PlannedFile, out: string): Stamp {
  const stats = lookAt(out + path.sep + name);
  const stamp = stats && stampOf(stats);
  // A copy also answers for its source's stamp, in case the source changed between hashing and copying.
  const source = copy ? copy.stamp : Number(executable);
  if (stamp === undefined || source === undefined) return undefined;
  return mix(mix(stamp, source), Number.parseInt(sha256.slice(0, 13), 16));
}

/** The files that the output does not have yet. It reads only those that `known` cannot vouch for. */
export function outdated(files: readonly PlannedFile[], out: string, known: Table<number>): PlannedFile[] {
  return files.filter((file) => {
    const note = noteOf(file, out);
    const isKnown = note !== undefined && known.before.get(file.path) === note;
    if (!isKnown && differenceOf(file, out)) return true;
    if (note) known.after.set(file.path, note);
    return false;
  });
}

export function rememberWritten(files: readonly PlannedFile[], out: string, known: Table<number>): void {
  for (const file of files) {
    const note = noteOf(file, out);
    if (note) known.after.set(file.path, note);
  }
}
