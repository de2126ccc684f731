/** Decides which files in a folder skillc owns. The writer never replaces or removes any other file. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { headOf, lstatOf, namesIn, rawTextOf } from "../../base/fs/disk.js";
import { attempt, UsageError } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { GENERATED_MARK } from "../../core/model/output-files.js";
import type { OwnershipRecord, Recorded } from "../../core/model/plan.js";
import type { SourcePlaces } from "../../core/project/source-places.js";
import { overlapWithSources } from "../../core/project/source-places.js";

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
  [path.join(folder, record.path), ...pendingRecords(folder)]
    .flatMap((file) => versionsOf(rawTextOf(file) ?? ""))
    .flatMap((text) => attempt(() => record.read(text)) ?? []);

export function ownedFiles(folder: string, record: OwnershipRecord, records = recordsIn(folder, record)): Set<string> {
  const marked = record.marked.filter((name) => isMarked(folder, name));
  const listed = records.flatMap(({ files }) => files.map((file) => file.path));
  return new Set([...listed, ...marked, ...(records.length + marked.length > 0 ? [record.path] : [])]);
}

/** Refuses an output folder that holds the sources or lies among them. */
export function guardSources(target: string, project: SourcePlaces): void {
  const overlap = overlapWithSources(realPath(target), project);
  if (overlap) throw new UsageError("unsafe-output", `${target} ${overlap}. Choose another place for the output.`);
}

/** Whether the file exists with exactly this letter case, even on a case-insensitive disk. */
const existsWithExactCase = (out: string, file: string): boolean =>
  file === "." ||
  (existsWithExactCase(out, path.posix.dirname(file)) &&
    fs.readdirSync(path.join(out, path.posix.dirname(file))).includes(path.posix.basename(file)));

export const foldCase = (file: string): string => file.normalize().toLowerCase();

/** Lists what blocks writing `files`: symlinks on their paths, and anything in their place that skillc does not own. */
export function obstaclesIn(out: string, files: string[], owned: ReadonlySet<string>, removed: string[]): string[] {
  const obstacles: string[] = [];
  const removedPaths = new Set(removed);
  const removedFolded = new Set(removed.map(foldCase));
  const willBeRemoved = (file: string): boolean =>
    removedPaths.has(file) || (removedFolded.has(foldCase(file)) && !existsWithExactCase(out, file));
  const folders = new Map<string, boolean>([[".", true]]);
  const exists = (folder: string): boolean => {
    if (!folders.has(folder)) {
      const stats = exists(path.posix.dirname(folder)) && lstatOf(path.join(out, folder));
      if (stats && !stats.isDirectory() && !willBeRemoved(folder)) obstacles.push(folder);
      folders.set(folder, stats ? stats.isDirectory() : false);
    }
    return folders.get(folder) === true;
  };
  const willBeEmpty = (folder: string): boolean =>
    fs.readdirSync(path.join(out, folder), { withFileTypes: true }).every((entry) => {
      const inner = `${folder}/${entry.name}`;
      return entry.isDirectory() ? willBeEmpty(inner) : willBeRemoved(inner);
    });
  for (const file of files) {
    const stats = exists(path.posix.dirname(file)) && lstatOf(path.join(out, file));
    const isFree = !stats || (stats.isDirectory() ? willBeEmpty(file) : owned.has(file) || willBeRemoved(file));
    if (!isFree) obstacles.push(file);
  }
  return obstacles;
}

export const inTheWay = (file: string): UsageError =>
  new UsageError("unsafe-output", `${file} is in the way: skillc has no record of writing it. Move or delete it.`);
