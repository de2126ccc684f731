/** Compares and resolves paths, and searches their ancestors. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "./errors.js";

export const toPosix = (file: string): string => file.split(path.sep).join("/");

export const relativeTo = (folder: string, file: string): string => toPosix(path.relative(folder, file)) || ".";

/** True for the folder itself too. */
export const isInside = (file: string, folder: string): boolean =>
  file === folder || file.startsWith(folder.endsWith(path.sep) ? folder : folder + path.sep);

export function findUp(start: string, isFound: (folder: string) => boolean): string | undefined {
  if (isFound(start)) return start;
  const parent = path.dirname(start);
  return parent === start ? undefined : findUp(parent, isFound);
}

/** Lists a folder and its ancestors, up to and including `top`. */
export const foldersUpTo = (folder: string, top: string): string[] =>
  isInside(folder, top) ? [folder, ...(folder === top ? [] : foldersUpTo(path.dirname(folder), top))] : [];

export const repositoryOf = (folder: string): string | undefined =>
  findUp(folder, (each) => fs.existsSync(path.join(each, ".git")));

/** The nearest folder, from this one up, that has a package.json. */
export const packageFolderOf = (folder: string): string | undefined =>
  findUp(folder, (each) => fs.existsSync(path.join(each, "package.json")));

/** Resolves symlinks in as much of the path as exists. */
export function realPath(file: string): string {
  const parent = path.dirname(file);
  const real = attempt(() => fs.realpathSync.native(file));
  return real ?? (parent === file ? file : path.join(realPath(parent), path.basename(file)));
}

/** Like `realPath`, but also follows a symlink whose target does not exist yet. */
export function destinationOf(file: string, linksLeft = 8): string {
  const parent = path.dirname(file);
  const place = parent === file ? file : path.join(destinationOf(parent, linksLeft), path.basename(file));
  const link = linksLeft > 0 && !fs.existsSync(place) && attempt(() => fs.readlinkSync(place));
  return link ? destinationOf(path.resolve(place, "..", link), linksLeft - 1) : realPath(place);
}
