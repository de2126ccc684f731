import { fs, path } from "../../runtime/adapters/node-builtins.js";
import type { Project } from "../project/project.js";
import { overlapWithSources } from "../project/source-places.js";
import { lookAt, realPath } from "../util/disk.js";
import { UsageError } from "../util/errors.js";

/** Refuses an output folder that holds the sources or lies among them. */
export function guardSources(target: string, project: Project): void {
  const overlap = overlapWithSources(realPath(target), project);
  if (overlap) throw new UsageError("unsafe-output", `${target} ${overlap}. Choose another place for the output.`);
}

/** True only under this very spelling, even on a disk that ignores letter case. */
const isSpeltSo = (out: string, file: string): boolean =>
  file === "." ||
  (isSpeltSo(out, path.posix.dirname(file)) &&
    fs.readdirSync(path.join(out, path.posix.dirname(file))).includes(path.posix.basename(file)));

export const foldCase = (file: string): string => file.normalize().toLowerCase();

/** The links that writing these files would go through, and what it would replace that skillc does not own. */
export function obstaclesIn(out: string, files: string[], owned: ReadonlySet<string>, removed: string[]): string[] {
  const obstacles: string[] = [];
  const leaving = new Set(removed);
  const leavingInAnyCase = new Set(removed.map(foldCase));
  const isLeaving = (file: string): boolean =>
    leaving.has(file) || (leavingInAnyCase.has(foldCase(file)) && !isSpeltSo(out, file));
  const folders = new Map<string, boolean>([[".", true]]);
  const exists = (folder: string): boolean => {
    if (!folders.has(folder)) {
      const stats = exists(path.posix.dirname(folder)) && lookAt(path.join(out, folder));
      if (stats && !stats.isDirectory() && !isLeaving(folder)) obstacles.push(folder);
      folders.set(folder, stats ? stats.isDirectory() : false);
    }
    return folders.get(folder) === true;
  };
  const isEmptied = (folder: string): boolean =>
    fs.readdirSync(path.join(out, folder), { withFileTypes: true }).every((entry) => {
      const inner = `${folder}/${entry.name}`;
      return entry.isDirectory() ? isEmptied(inner) : isLeaving(inner);
    });
  for (const file of files) {
    const stats = exists(path.posix.dirname(file)) && lookAt(path.join(out, file));
    const isFree = !stats || (stats.isDirectory() ? isEmptied(file) : owned.has(file) || isLeaving(file));
    if (!isFree) obstacles.push(file);
  }
  return obstacles;
}

export const inTheWay = (file: string): UsageError =>
  new UsageError("unsafe-output", `${file} is in the way: skillc has no record of writing it. Move or delete it.`);
