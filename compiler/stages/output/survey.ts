/** Inspects a folder that skillc shares with the user, before anything is written to it. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { hashFile, lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { versionsOf } from "../../base/text/conflicts.js";
import { groupBy } from "../../base/text/lists.js";
import { contentDigest, readFileList } from "../../core/model/file-list.js";
import { type PlannedFile, plannedContent, type Tree } from "../../core/model/plan.js";
import { nextCache, type Table } from "../../core/project/cache.js";
import { differenceOf, hasWrongMode, outdated } from "./compare.js";
import { obstaclesIn } from "./guard.js";
import { recordVersions } from "./ownership.js";

export interface Survey {
  /** The files to write. A generated file keeps the line endings that git gave it, so that a clone stays clean. */
  tree: Tree;
  /** The paths that skillc wrote. */
  owned: Set<string>;
  /** The owned files that were edited since they were written, and that a write would replace or remove. */
  edited: string[];
  /** The paths that skillc needs, but where there is something that it did not write. */
  obstacles: string[];
  /** How each stale path differs from the plan. Line endings are ignored. */
  stale: Map<string, string>;
  /** The path to the agent folder, as stored in the record. */
  agent: string | undefined;
  /** The stamps of unchanged files, so that the write that follows need not read them again. */
  known: Table<number>;
}

function digestAt(file: string): string | undefined {
  if (!lstatOf(file)?.isFile()) return undefined;
  return attempt(() => contentDigest({ ...hashFile(file), read: () => fs.readFileSync(file) }));
}

/** The tree's record must be a file list. */
export function surveyFolder({ files, record }: Tree, out: string): Survey {
  const lists = recordVersions(out, record).flatMap((text) => attempt(() => readFileList(text)) ?? []);
  const recorded = groupBy(
    lists.flatMap((list) => list.files).filter((file) => isSafePath(file.path)),
    (file) => file.path,
  );
  const owned = new Set([...recorded.keys(), ...(lists.length > 0 ? [record.path] : [])]);
  const planned = new Map(files.map((file) => [file.path, file]));
  const { outputs } = nextCache();
  const changed = outdated(files, out, outputs);
  const removed = [...owned].filter((name) => !planned.has(name) && lstatOf(path.join(out, name)));

  const isAsPlanned = (file: PlannedFile | undefined): boolean =>
    file !== undefined && digestAt(path.join(out, file.path)) === contentDigest(file);
  const isEdited = (name: string): boolean => {
    const stats = lstatOf(path.join(out, name));
    if (!stats || stats.isDirectory() || isAsPlanned(planned.get(name))) return false;
    const digest = digestAt(path.join(out, name));
    const versions = new Set(recorded.get(name)?.map((file) => file.digest));
    // A merge conflict between two generated versions is git's work, not a hand edit.
    const isConflict = versions.size > 1 && versionsOf(rawTextOf(path.join(out, name)) ?? "").length > 1;
    return versions.size > 0 && !versions.has(digest ?? "") && !isConflict;
  };
  const differsInLineEndingsOnly = (file: PlannedFile): boolean => {
    const stats = lstatOf(path.join(out, file.path));
    return stats !== undefined && !hasWrongMode(file, stats.mode) && isAsPlanned(file);
  };
  const written = changed.map((file) => file.path);
  const stale = new Map(removed.map((name) => [name, "is no longer generated from the sources"]));
  for (const file of changed) {
    const difference = differenceOf(file, out);
    if (difference && !differsInLineEndingsOnly(file)) stale.set(file.path, difference);
  }
  const asCheckedOut = (file: PlannedFile): PlannedFile =>
    owned.has(file.path) && !file.copyOf && !stale.has(file.path)
      ? { ...plannedContent(file.path, fs.readFileSync(path.join(out, file.path))), executable: file.executable }
      : file;
  const differing = new Set(changed);
  return {
    tree: { record, files: files.map((file) => (differing.has(file) ? asCheckedOut(file) : file)) },
    owned,
    edited: [...written, ...removed].filter(isEdited),
    // Another build may have written the same content in the meantime.
    obstacles: obstaclesIn(out, written, owned, removed).filter((name) => {
      const file = planned.get(name);
      return !file || differenceOf(file, out);
    }),
    stale,
    agent: lists[0]?.agent,
    known: { before: outputs.after, after: new Map() },
  };
}
