import type { Dirent, FSWatcher, Stats } from "node:fs";
import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { type Disk, realDisk } from "../util/disk.js";
import { isLitter } from "../util/junk.js";
import { UsageError } from "../model/skill.js";

interface Watched {
  watcher: FSWatcher;
  /** Once a folder has been listed, every name in it matters. */
  isListed: boolean;
  listing: readonly Dirent[] | undefined;
  /** The names that have been asked about. */
  names: Set<string>;
}

/**
 * A disk that remembers each answer until the system says that it changed, and then calls `onChange`. It watches
 * exactly what a build looked at, by folder: a watch on a file would not survive an editor's save-by-rename.
 */
export function watchedDisk(onChange: (file: string) => void): Disk & { close(): void } {
  const folders = new Map<string, Watched>();
  const stats = new Map<string, Stats | undefined>();

  function forget(file: string): void {
    stats.delete(file);
    const folder = folders.get(file);
    folders.delete(file);
    folder?.watcher.close();
    for (const name of folder?.names ?? []) forget(path.join(file, name));
  }

  function changed(folder: string, name: string | null): void {
    const watched = folders.get(folder);
    if (!watched || (name !== null && !watched.names.has(name) && (!watched.isListed || isLitter(name)))) return;
    const file = name === null ? folder : path.join(folder, name);
    watched.listing = undefined;
    forget(file);
    onChange(file);
  }

  /** Every folder above is watched for the name that leads here, so that a move or a new folder is noticed too. */
  function follow(file: string): boolean {
    const parent = path.dirname(file);
    return parent !== file && watch(parent)?.names.add(path.basename(file)) !== undefined;
  }

  function watch(folder: string): Watched | undefined {
    if (folders.has(folder)) return folders.get(folder);
    follow(folder);
    try {
      const watcher = fs.watch(folder, (_, name) => changed(folder, name)).on("error", () => changed(folder, null));
      folders.set(folder, { watcher, isListed: false, listing: undefined, names: new Set() });
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ENOSPC" || code === "EMFILE") {
        throw new UsageError(
          "bad-call",
          "The system allows no more watches. On Linux, raise fs.inotify.max_user_watches.",
        );
      }
    }
    return folders.get(folder);
  }

  return {
    list(folder) {
      const watched = watch(folder);
      if (!watched) return realDisk.list(folder);
      watched.isListed = true;
      watched.listing ??= realDisk.list(folder);
      return watched.listing;
    },
    stat(file) {
      const known = stats.get(file);
      if (known) return known;
      const isFollowed = follow(file);
      const found = realDisk.stat(file);
      if (isFollowed) stats.set(file, found);
      return found;
    },
    close() {
      for (const { watcher } of folders.values()) watcher.close();
      folders.clear();
    },
  };
}
