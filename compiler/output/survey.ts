/** Looks at a folder that skillc shares with its user, before anything is written to it. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../runtime/paths.js";
import { contentDigest, readFileList } from "../model/file-list.js";
import { type PlannedFile, plannedContent, type Tree } from "../model/plan.js";
import { nextCache, type Table } from "../project/cache.js";
import { attempt } from "../util/attempt.js";
import { versionsOf } from "../util/conflicts.js";
import { hashFile, lookAt, rawTextOf } from "../util/disk.js";
import { groupBy } from "../util/lists.js";
import { differenceOf, outdated } from "./compare.js";
import { obstaclesIn } from "./guard.js";
import { recordVersions } from "./ownership.js";

export interface Survey {
  /** What to write. A generated file keeps the line ends that git gave it, so that a clone stays clean. */
  tree: Tree;
  /** The paths that skillc wrote. */
  owned: Set<string>;
  /** Those of them that a write would replace or remove, and that hold something else by now. */
  edited: string[];
  /** What skillc did not write, and lies where it must. */
  obstacles: string[];
  /** Why each path is not as planned, line ends aside. */
  stale: Map<string, string>;
  /** The way to the agent folder, as the record has it. */
  agent: string | undefined;
  /** Spares the write that follows from reading every file again. */
  known: Table<number>;
}

function digestAt(file: string): string | undefined {
  if (!lookAt(file)?.isFile()) return undefined;
  return attempt(() => contentDigest({ ...hashFile(file), read: () => fs.readFileSync(file) }));
}

/** `tree` has a file list as its record. */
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
  const removed = [...owned].filter((name) => !planned.has(name) && lookAt(path.join(out, name)));

  const isAsPlanned = (file: PlannedFile | undefined): boolean =>
    file !== undefined && digestAt(path.join(out, file.path)) === contentDigest(file);
  const isEdited = (name: string): boolean => {
    const stats = lookAt(path.join(out, name));
    if (!stats || stats.isDirectory() || isAsPlanned(planned.get(name))) return false;
    const digest = digestAt(path.join(out, name));
    const versions = new Set(recorded.get(name)?.map((file) => file.digest));
    // Git wrote this, from two generated files.
    const isConflict = versions.size > 1 && versionsOf(rawTextOf(path.join(out, name)) ?? "").length > 1;
    return versions.size > 0 && !versions.has(digest ?? "") && !isConflict;
  };
  const written = changed.map((file) => file.path);
  const stale = new Map(removed.map((name) => [name, "is one that the sources no longer give"]));
  for (const file of changed) {
    const difference = differenceOf(file, out);
    if (difference && (difference.endsWith("executable") || !isAsPlanned(file))) stale.set(file.path, difference);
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
    // Another build may have written the very file in the meantime.
    obstacles: obstaclesIn(out, written, owned, removed).filter((name) => {
      const file = planned.get(name);
      return !file || differenceOf(file, out);
    }),
    stale,
    agent: lists[0]?.agent,
    known: { before: outputs.after, after: new Map() },
  };
}
