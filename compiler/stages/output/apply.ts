/** Moves staged files into place, in a way that can be taken back. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { isExecutable, lstatOf } from "../../base/fs/disk.js";
import { reasonOf } from "../../base/fs/errors.js";
import { rename } from "../../base/fs/replace-file.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { type Change, ChangedMeanwhile, stateOf } from "./change.js";
import { WORK_FOLDER } from "./ownership.js";

/** Returns the highest folder on a file's path that is missing, or is no real folder. */
export function firstGapIn(folder: string, name: string): string | undefined {
  const parent = path.posix.dirname(name);
  if (parent === ".") return undefined;
  return firstGapIn(folder, parent) ?? (lstatOf(path.join(folder, parent))?.isDirectory() ? undefined : parent);
}

/** Whether a folder holds nothing but what a desktop or Python leaves behind. */
const isBare = (folder: string): boolean =>
  fs.readdirSync(folder).every((name) => /^(\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|__pycache__)$/.test(name));

/** Gives a file a second name, which must be free. Some disks have no hard links, so there it is a copy. */
function link(file: string, name: string): void {
  try {
    fs.linkSync(file, name);
  } catch {
    fs.copyFileSync(file, name, fs.constants.COPYFILE_EXCL);
  }
}

/** Takes a change's steps, with its files from `staged`. It adds to `undo` how to take back each one. */
export function apply({ folder, steps, expected, record }: Change, staged: string, undo: (() => void)[]): void {
  let backups = 0;
  const movedFolders = new Set<string>();
  const hasMoved = (name: string, end = name.indexOf("/")): boolean =>
    end > 0 && (movedFolders.has(name.slice(0, end)) || hasMoved(name, name.indexOf("/", end + 1)));

  /** An edit in the last instant went into the old file, so the check is made again on that, once it is set aside. */
  function setAside(name: string, move: (file: string, backup: string) => void, planned?: PlannedFile): void {
    const [file, backup] = [path.join(folder, name), `${staged}-old-${backups++}`];
    move(file, backup);
    undo.push(() => stateOf(file) === (planned?.sha256 ?? null) && rename(backup, file));
    if (lstatOf(backup)?.isDirectory() ? !isBare(backup) : expected.has(name) && stateOf(backup) !== expected.get(name))
      throw new ChangedMeanwhile(file);
  }

  function pruneAbove(name: string): void {
    const parent = path.posix.dirname(firstGapIn(folder, name) ?? name);
    if (parent === "." || !isBare(path.join(folder, parent))) return;
    setAside(parent, rename);
    pruneAbove(parent);
  }

  function remove(name: string): void {
    // These paths come from a record, which anyone can edit.
    if (!isSafePath(name)) return;
    if (!firstGapIn(folder, name) && lstatOf(path.join(folder, name))?.isDirectory() === false) setAside(name, rename);
    pruneAbove(name);
  }

  function replace(planned: PlannedFile, oldMode: number): void {
    const from = path.join(staged, planned.path);
    const toggled = planned.executable ? oldMode | ((oldMode & 0o444) >> 2) : oldMode & ~0o111;
    fs.chmodSync(from, isExecutable(oldMode) === planned.executable ? oldMode : toggled);
    const swap = (file: string, backup: string): void => {
      link(file, backup);
      rename(from, file);
    };
    setAside(planned.path, swap, planned);
  }

  function discard({ path: name, sha256 }: PlannedFile): void {
    if (stateOf(path.join(folder, name)) === sha256) fs.unlinkSync(path.join(folder, name));
    pruneAbove(name);
  }

  function create(planned: PlannedFile): void {
    const name = planned.path;
    const gap = firstGapIn(folder, name);
    const [from, to] = [staged, folder].map((top) => path.join(top, gap ?? name)) as [string, string];
    // The survey has found that a folder here has no file left, and that a symlink here is listed as ours.
    if (!gap && lstatOf(to)?.isFile() === false) fs.rmSync(to, { recursive: true });
    try {
      // A new folder moves whole. For a file, a link fails if someone has just saved one of that name.
      (gap || !expected.has(name) ? rename : link)(from, to);
    } catch (error) {
      throw /^(EEXIST|ENOTEMPTY)$/.test(reasonOf(error)) ? new ChangedMeanwhile(to) : error;
    }
    if (gap) movedFolders.add(gap);
    undo.push(() => discard(planned));
  }

  // If the process is killed, this copy of the new record tells the next write which files are ours.
  const pending = path.join(folder, WORK_FOLDER, `record-${Math.random()}`);
  if (record && lstatOf(path.join(staged, record))) link(path.join(staged, record), pending);
  undo.push(() => fs.rmSync(pending, { force: true }));

  for (const step of steps) {
    if (typeof step === "string") remove(step);
    else if (hasMoved(step.path)) undo.push(() => discard(step));
    else {
      const old = firstGapIn(folder, step.path) ? undefined : lstatOf(path.join(folder, step.path));
      if (old?.isFile() && expected.get(step.path) !== null) replace(step, old.mode & 0o7777);
      else create(step);
    }
  }
}
