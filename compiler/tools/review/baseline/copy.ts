/** Copies a revision to a temporary folder, and links in what git lacks: neighbouring folders and packages. */

import { fs, path } from "../../../../runtime/adapters/node-builtins.js";
import { namesIn } from "../../../base/fs/disk.js";
import { attempt } from "../../../base/fs/errors.js";
import { foldersUpTo, isInside, realPath } from "../../../base/fs/paths.js";
import type { Repository } from "../../../base/git/git.js";
import { copyCommit, type Gap } from "../../../base/git/git-tree.js";
import { packageOf } from "../../../base/text/lockfile.js";
import type { FolderPair, Revision } from "./revision.js";

/** Creates a symlink, unless the commit already has something at that path. */
function link(target: string, file: string): void {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  attempt(() => fs.symlinkSync(target, file, "junction"));
}

/** Returns where to copy the repository. Its parents mirror the real ones, so that a path out of it still resolves. */
function placeForCopy(top: string, scratch: string): string {
  const { root } = path.parse(top);
  const mirrored = (file: string): string => path.join(scratch, path.relative(root, file));
  for (const inner of foldersUpTo(top, root).slice(0, -1)) {
    for (const neighbour of namesIn(path.dirname(inner)).map((name) => path.join(path.dirname(inner), name))) {
      if (neighbour !== inner) link(neighbour, mirrored(neighbour));
    }
  }
  return mirrored(top);
}

/** An installed package that is a symlink to a folder in the repository. */
export interface WorkspaceLink {
  name: string;
  /** The symlink's target, in the working tree. */
  target: string;
}

/** Links a folder's installed packages into the copy. Workspace packages point to their old versions in the copy. */
function linkPackages(from: string, to: string, top: string, copy: string): WorkspaceLink[] {
  const modules = path.join(from, "node_modules");
  const names = namesIn(modules).flatMap((name) =>
    name.startsWith("@") ? namesIn(path.join(modules, name)).map((inner) => `${name}/${inner}`) : name,
  );
  return names.flatMap((name) => {
    const target = realPath(path.join(modules, name));
    const isWorkspace = isInside(target, top) && !packageOf(target.slice(top.length));
    link(isWorkspace ? path.join(copy, path.relative(top, target)) : target, path.join(to, "node_modules", name));
    return isWorkspace ? { name, target } : [];
  });
}

export interface Copy {
  /** The copy of the repository root. */
  folder: string;
  /** `toCopy` and `toWorkingTree` map a path between the two trees. Any other path is returned unchanged. */
  toCopy(file: string): string;
  toWorkingTree(file: string): string;
  gaps: Gap[];
  /** The working tree's repository, and those of its submodules. */
  repositories: Repository[];
  links: WorkspaceLink[];
  /** The folders that may have packages of their own. */
  packageFolders: FolderPair[];
}

/** `project` is the project folder, at the revision and today. */
export function copyRevision({ repository, commit, paths }: Revision, project: FolderPair, scratch: string): Copy {
  const { top } = repository;
  const folder = placeForCopy(top, scratch);
  const toCopy = (file: string): string =>
    isInside(file, top) && !isInside(file, scratch) ? path.join(folder, path.relative(top, file)) : file;
  const toWorkingTree = (file: string): string =>
    isInside(file, folder) ? path.join(top, path.relative(folder, file)) : file;
  const copied = copyCommit(repository, commit, folder);
  const manifests = paths.filter((name) => /(^|\/)package\.json$/.test(name) && !name.includes("node_modules/"));
  const owners = new Set([...foldersUpTo(project[0], top), ...manifests.map((name) => path.join(top, name, ".."))]);
  const packageFolders = [...owners].map((was): FolderPair => (was === project[0] ? project : [was, was]));
  const links = packageFolders.flatMap(([was, now]) => linkPackages(now, toCopy(was), top, folder));
  return { folder, toCopy, toWorkingTree, ...copied, links, packageFolders };
}
