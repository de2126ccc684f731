/** Which files in a folder are skillc's. The writer replaces or removes no other. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { GENERATED_MARK } from "../model/output-files.js";
import type { OwnershipRecord } from "../model/plan.js";
import { attempt } from "../util/attempt.js";
import { versionsOf } from "../util/conflicts.js";
import { headOf, rawTextOf } from "../util/disk.js";

/** Inside the folder while a write is under way, and after one was killed. */
export const WORK_FOLDER = ".skillc-work";

/** A write puts its new record here before it touches a file, so that the next write can finish for a killed one. */
export function pendingRecords(folder: string): string[] {
  const work = path.join(folder, WORK_FOLDER);
  const entries = attempt(() => fs.readdirSync(work, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => entry.isFile()).map(({ name }) => path.join(work, name));
}

/** Whether a generated file says that it is one, which it does even when the record is lost. */
export const isMarked = (folder: string, name: string): boolean =>
  attempt(() => headOf(path.join(folder, name), 64).includes(GENERATED_MARK)) === true;

/** The text of the folder's record, and of any that a killed write or a merge conflict has left. */
export const recordVersions = (folder: string, record: OwnershipRecord): string[] =>
  [path.join(folder, record.path), ...pendingRecords(folder)].flatMap((file) => versionsOf(rawTextOf(file) ?? ""));

/** The paths that the folder's record lists. Empty when it has none that can be read. */
export const recordedFiles = (folder: string, record: OwnershipRecord): string[] =>
  recordVersions(folder, record).flatMap((text) => attempt(() => record.list(text)) ?? []);

export function ownedFiles(folder: string, record: OwnershipRecord): Set<string> {
  const marked = record.marked.filter((name) => isMarked(folder, name));
  return new Set([...recordedFiles(folder, record), ...marked, ...(marked.length > 0 ? [record.path] : [])]);
}
