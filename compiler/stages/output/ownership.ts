/** Decides which files in a folder skillc owns. The writer never replaces or removes any other file. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { headOf, namesIn, rawTextOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { OwnershipRecord, Recorded } from "../../core/model/plan.js";

/** This subfolder exists while a write is under way, and remains if the write is killed. */
export const WORK_FOLDER = ".skillc-work";

/** Lists the records that killed writes have left in the work folder. */
export function pendingRecords(folder: string): string[] {
  const work = path.join(folder, WORK_FOLDER);
  const entries = attempt(() => fs.readdirSync(work, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isFile()).map(({ name }) => path.join(work, name));
}

/** Whether a file starts with the generated-file mark, which identifies it even when the record is lost. */
export const isMarked = (folder: string, name: string): boolean =>
  attempt(() => headOf(path.join(folder, name), 64).includes(GENERATED_MARK)) === true;

export const isEmpty = (folder: string): boolean => namesIn(folder).every((name) => name === WORK_FOLDER);

/** Reads each version of the folder's record, including those left by a killed write or a merge conflict. */
export const recordsIn = (folder: string, record: OwnershipRecord): Recorded[] =>
  [path.join(folder, record.path), ...pendingRecords(folder)].flatMap(
    (file) =>
      record.recall?.(file) ??
      versionsOf(rawTextOf(file) ?? "").flatMap((text) => attempt(() => record.read(text)) ?? []),
  );

export function ownedFiles(folder: string, record: OwnershipRecord, records = recordsIn(folder, record)): Set<string> {
  const marked = record.marked.filter((name) => isMarked(folder, name));
  const listed = records.flatMap(({ files }) => files.map((file) => file.path));
  return new Set([...listed, ...marked, ...(records.length + marked.length > 0 ? [record.path] : [])]);
}
