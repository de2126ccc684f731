import { fs, path } from "../../runtime/adapters/node-builtins.js";
import type { Table } from "../cache.js";
import { attempt, hashFile, isExecutable, stampOf } from "../disk.js";
import type { PlannedFile } from "../model.js";

const lookAt = (target: string) => attempt(() => fs.lstatSync(target, { throwIfNoEntry: false }));

/** A copy also answers for its source's stamp, in case the source changed between hashing and copying. */
const noteOf = (file: PlannedFile, stamp: string | undefined): string | undefined =>
  stamp && (!file.copy || file.copy.stamp) && `${file.sha256.slice(0, 16)} ${stamp} ${file.copy?.stamp ?? ""}`;

/** How the file in the output differs from the planned one, if it does. */
export function differenceOf(file: PlannedFile, out: string, known?: Table<string>): string | undefined {
  const target = out + path.sep + file.path;
  const stats = lookAt(target);
  if (!stats) return "is missing";
  if (!stats.isFile()) return "is not a plain file";
  if (isExecutable(stats.mode) !== file.executable && process.platform !== "win32") {
    return `should ${file.executable ? "" : "not "}be executable`;
  }
  const note = noteOf(file, stampOf(stats));
  const isKnown = note !== undefined && known?.before.get(file.path) === note;
  if (!isKnown && (stats.size !== file.size || attempt(() => hashFile(target).sha256) !== file.sha256)) {
    return "differs from what the sources give";
  }
  if (note) known?.after.set(file.path, note);
  return undefined;
}

export function rememberWritten(files: readonly PlannedFile[], out: string, known: Table<string>): void {
  for (const file of files) {
    const stats = lookAt(out + path.sep + file.path);
    const note = stats && noteOf(file, stampOf(stats));
    if (note) known.after.set(file.path, note);
  }
}
