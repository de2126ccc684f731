/** Decides which files in a folder skillc owns. The writer never replaces or removes any other file. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { headOf, rawTextOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { OwnershipRecord } from "../../core/model/plan.js";

/** This subfolder exists while a write is under way, and remains if the write is killed. */
export const WORK_FOLDER = ".skillc-work";

/**
 * Lists the records in the work folder. A write puts its new record there before it touches a file, so that the next
 * write can finish the job if this one is killed.
 */
export function pendingRecords(folder: string): string[] {
  const work = path.join(folder, WORK_FOLDER);
  const entries = attempt(() => fs.readdirSync(work, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isFile()).map(({ name }) => path.join(work, name));
}

/** Whether a file starts with the generated-file mark, which identifies it even when the record is lost. */
export const isMarked = (folder: string, name: string): boolean =>
  attempt(() => headOf(path.join(folder, name), 64).includes(GENERATED_MARK)) === true;

/** Returns each version of the folder's record, including those left by a killed write or a merge conflict. */
export const recordVersions = (folder: string, record: OwnershipRecord): string[] =>
  [path.join(folder, record.path), ...pendingRecords(folder)].flatMap((file) => versionsOf(rawTextOf(file) ?? ""));

/** Returns the paths that the folder's record lists, or none if there is no readable record. */
export const recordedFiles = (folder: string, record: OwnershipRecord): string[] =>
  recordVersions(folder, record).flatMap((text) => attempt(() => record.list(text)) ?? []);

export function ownedFiles(folder: string, record: OwnershipRecord): Set<string> {
  const marked = record.marked.filter((name) => isMarked(folder, name));
  return new Set([...recordedFiles(folder, record), ...marked, ...(marked.length > 0 ? [record.path] : [])]);
}
