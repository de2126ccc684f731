import type { FSWatcher } from "node:fs";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { realDisk } from "./disk.js";
import { reasonOf, UsageError } from "./errors.js";
import { isJunk } from "./junk.js";

/** The file system's clock runs up to a tick behind the process's. */
const TICK_MS = 5;

/**
 * Calls `onChange` when a followed path changes. `follow` adds paths, which were read at or after the time `since`.
 * Following a folder covers its entries. Only folders are watched, because a watch on a file would not survive an
 * editor's save-by-rename.
 */
export function watchPaths(
  onChange: (file: string) => void,
  persistent: boolean,
): { follow(paths: string[], since: number): void; close(): void } {
  const followed = new Set<string>();
  /** The watched folders. `names` are the entries that are followed, or that contain a followed path. */
  const folders = new Map<string, { watcher: FSWatcher; names: Set<string> }>();

  /** Drops the watches at and below a changed path, which may have been replaced. The next `follow` restores them. */
  function forget(file: string): void {
    const folder = folders.get(file);
    followed.delete(file);
    folders.delete(file);
    folder?.watcher.close();
    for (const name of folder?.names ?? []) forget(path.join(file, name));
  }

  function changed(folder: string, name: string | null): void {
    if (name !== null && !folders.get(folder)?.names.has(name) && (!followed.has(folder) || isJunk(name))) return;
    const file = path.join(folder, name ?? "");
    forget(file);
    onChange(file);
  }

  /** Watches each ancestor for the name that leads to `file`, so that a move or a new folder is noticed too. */
  function watchParent(file: string): void {
    const parent = path.dirname(file);
    if (parent !== file) watchFolder(parent)?.add(path.basename(file));
  }

  function watchFolder(folder: string): Set<string> | undefined {
    if (folders.has(folder)) return folders.get(folder)?.names;
    watchParent(folder);
    try {
      const watcher = fs
        .watch(folder, { persistent }, (_, name) => changed(folder, name))
        .on("error", () => changed(folder, null));
      folders.set(folder, { watcher, names: new Set() });
    } catch (error) {
      const advice =
        "The system's limit on file watches has been reached. On Linux, raise fs.inotify.max_user_watches and fs.inotify.max_user_instances.";
      if (/^(ENOSPC|EMFILE)$/.test(reasonOf(error))) throw new UsageError("bad-call", advice);
    }
    return folders.get(folder)?.names;
  }

  function follow(paths: string[], since: number): void {
    for (const file of paths.filter((each) => !followed.has(each))) {
      watchParent(file);
      if (realDisk.stat(file)?.isDirectory()) watchFolder(file);
      // A missing path may have no folder to watch yet, so it is tried again each time.
      const stats = realDisk.stat(file);
      if (stats) followed.add(file);
      // A change between the read and the start of the watch raises no event, so check for one.
      if (stats && stats.ctimeMs > since - TICK_MS) onChange(file);
    }
  }

  return { follow, close: () => [...folders.keys()].forEach(forget) };
}
