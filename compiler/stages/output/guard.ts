import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { overlapWithSources, type SourcePlaces } from "../../core/project/source-places.js";

/** Refuses an output folder that holds the sources or lies among them. */
export function guardSources(target: string, project: SourcePlaces): void {
  const overlap = overlapWithSources(realPath(target), project);
  if (overlap) throw new UsageError("unsafe-output", `${target} ${overlap}. Choose another place for the output.`);
}

/** Refuses a place inside the output of any profile. */
export function guardOutputs(target: string, { outs }: Pick<SourcePlaces, "outs">): void {
  if (outs.some((out) => isInside(realPath(path.resolve(target)), realPath(out))))
    throw new UsageError("unsafe-output", `${target} is in the build's output. Choose another place.`);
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
