import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { lstatOf } from "../../base/fs/disk.js";
import { rename, withRetries } from "../../base/fs/replace-file.js";

/** True if every ancestor of the file in `out` is a real folder, not a symlink. `out` is a real path. */
function hasRealParents(out: string, file: string): boolean {
  const parent = path.posix.dirname(file);
  return parent === "." || (hasRealParents(out, parent) && lstatOf(path.join(out, parent))?.isDirectory() === true);
}

/** Removes files, and the folders that become empty. The paths are untrusted, since anyone can edit a manifest. */
export function removeFiles(out: string, files: readonly string[]): void {
  for (const file of files.filter(isSafePath)) {
    let target = file;
    while (target !== "." && !hasRealParents(out, target)) target = path.posix.dirname(target);
    if (target === file && lstatOf(path.join(out, file))?.isDirectory() === false)
      withRetries(() => fs.unlinkSync(path.join(out, file)));
    for (let folder = path.posix.dirname(target); folder !== "."; folder = path.posix.dirname(folder)) {
      const names = fs.readdirSync(path.join(out, folder));
      // Remove a folder that has only junk such as .DS_Store. `isJunk` also matches .git, and a checkout must stay.
      if (!names.every((name) => /^(\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|__pycache__)$/.test(name))) break;
      fs.rmSync(path.join(out, folder), { recursive: true });
    }
  }
}

/** Moves the staged files into place. A folder that is new moves with a single rename. */
export function moveInto(staged: string, target: string): void {
  for (const entry of fs.readdirSync(staged, { withFileTypes: true })) {
    const [from, to] = [path.join(staged, entry.name), path.join(target, entry.name)];
    const isFolderThere = lstatOf(to)?.isDirectory();
    if (isFolderThere && entry.isDirectory()) moveInto(from, to);
    else {
      // `obstaclesIn` has checked that no file remains in this folder.
      if (isFolderThere) fs.rmSync(to, { recursive: true });
      rename(from, to);
    }
  }
}
