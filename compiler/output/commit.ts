import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../runtime/paths.js";
import { lookAt } from "../util/disk.js";
import { UsageError } from "../model/skill.js";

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
    if (target === file && lookAt(path.join(out, file))?.isDirectory() === false) fs.unlinkSync(path.join(out, file));
    for (let folder = path.posix.dirname(target); folder !== "."; folder = path.posix.dirname(folder)) {
      const names = fs.readdirSync(path.join(out, folder));
      // Litter such as .DS_Store must not keep a removed skill's folder alive; a nested checkout must stay.
      if (!names.every((name) => /^(\.DS_Store|Thumbs\.db|__pycache__)$/.test(name))) break;
      fs.rmSync(path.join(out, folder), { recursive: true });
    }
  }
}

/** Refuses, before anything is touched, to write through a link or over something that no build wrote. */
export function guardTargets(out: string, files: readonly string[], removed: ReadonlySet<string>): void {
  const folders = new Map<string, boolean>([[".", true]]);
  const refuse = (file: string): never => {
    const message = `${path.join(out, file)} is in the way, and skillc did not write it. Remove it and build again.`;
    throw new UsageError("unsafe-output", message);
  };
  const exists = (folder: string): boolean => {
    let found = folders.get(folder);
    if (found === undefined) {
      const stats = exists(path.posix.dirname(folder)) && !removed.has(folder) && lookAt(path.join(out, folder));
      if (stats && !stats.isDirectory()) refuse(folder);
      found = Boolean(stats);
      folders.set(folder, found);
    }
    return found;
  };
  const isEmptied = (folder: string): boolean =>
    fs.readdirSync(path.join(out, folder), { withFileTypes: true }).every((entry) => {
      const inner = `${folder}/${entry.name}`;
      return entry.isDirectory() ? isEmptied(inner) : removed.has(inner);
    });
  for (const file of files) {
    if (exists(path.posix.dirname(file)) && lookAt(path.join(out, file))?.isDirectory() && !isEmptied(file))
      refuse(file);
  }
}

/** Renames what is staged into place, whole folders where they are new, and the entry named `last` after the rest. */
export function moveInto(staged: string, target: string, last?: string): void {
  const entries = fs.readdirSync(staged, { withFileTypes: true });
  entries.sort((a, b) => Number(a.name === last) - Number(b.name === last));
  for (const entry of entries) {
    const [from, to] = [path.join(staged, entry.name), path.join(target, entry.name)];
    const isFolderThere = lookAt(to)?.isDirectory();
    if (isFolderThere && entry.isDirectory()) moveInto(from, to);
    else {
      // guardTargets has seen that it holds no file.
      if (isFolderThere) fs.rmSync(to, { recursive: true });
      fs.renameSync(from, to);
    }
  }
}
