import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../runtime/paths.js";
import { lookAt, rename, withRetries } from "../util/disk.js";

/** True when no link lies on the way to the file. `out` is a real path. */
function isReallyIn(out: string, file: string): boolean {
  const parent = path.posix.dirname(file);
  return parent === "." || (isReallyIn(out, parent) && lookAt(path.join(out, parent))?.isDirectory() === true);
}

/** Removes files, and the folders that this empties. The paths come from a manifest, which anyone may have edited. */
export function removeFiles(out: string, files: readonly string[]): void {
  for (const file of files.filter(isSafePath)) {
    let target = file;
    while (target !== "." && !isReallyIn(out, target)) target = path.posix.dirname(target);
    if (target === file && lookAt(path.join(out, file))?.isDirectory() === false)
      withRetries(() => fs.unlinkSync(path.join(out, file)));
    for (let folder = path.posix.dirname(target); folder !== "."; folder = path.posix.dirname(folder)) {
      const names = fs.readdirSync(path.join(out, folder));
      // Junk such as .DS_Store must not keep a removed skill's folder alive; a nested checkout must stay.
      if (!names.every((name) => /^(\.DS_Store|Thumbs\.db|__pycache__)$/.test(name))) break;
      fs.rmSync(path.join(out, folder), { recursive: true });
    }
  }
}

/** Renames what is staged into place, whole folders where they are new. */
export function moveInto(staged: string, target: string): void {
  for (const entry of fs.readdirSync(staged, { withFileTypes: true })) {
    const [from, to] = [path.join(staged, entry.name), path.join(target, entry.name)];
    const isFolderThere = lookAt(to)?.isDirectory();
    if (isFolderThere && entry.isDirectory()) moveInto(from, to);
    else {
      // obstaclesIn has seen that it holds no file.
      if (isFolderThere) fs.rmSync(to, { recursive: true });
      rename(from, to);
    }
  }
}
