/** Reads a fork's files, on disk and upstream, and plans what changes on disk. The main file's key is always SKILL.md. */

import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { isExecutable, lstatOf, namesIn, realDisk } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { isJunk } from "../../base/fs/junk.js";
import { isInside, realPath, relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { ignoreRulesFor } from "../../base/git/git.js";
import type { Content, FileSet } from "../../base/git/merge.js";
import { isGitTemplate, isNeverShipped } from "../../core/model/names.js";
import { plannedContent } from "../../core/model/plan.js";
import { rootOf, type SkillSource } from "../../core/model/skill.js";
import { isTestFile } from "../../core/model/test-files.js";
import { isSkillFile } from "../../stages/discover/kinds.js";
import { type Change, pathOf, type Step, writtenBy } from "../../stages/output/change.js";
import { foldCase, inTheWay, obstaclesIn } from "../../stages/output/guard.js";
import { cachedCommit, isFileRow, readListing } from "../../stages/sources/commit-cache.js";

/** A skill in the agent folder: a folder, or one Markdown file. */
export type Place = Pick<SkillSource, "form" | "file">;

export const fileIn = ({ file }: Place, name: string): string =>
  name === SKILL_FILE ? file : path.join(path.dirname(file), name);

/** Where a skill of this name goes in a folder. Only a skill that is one file, and stays so, is `flat`. */
export const placeIn = (folder: string, name: string, isFlat: boolean): Place =>
  isFlat
    ? { form: "flat", file: path.join(folder, `${name}.md`) }
    : { form: "package", file: path.join(folder, name, SKILL_FILE) };

/** Reads all of a copy, with the files that a build leaves out, since those move with it. */
export function readCopy(copy: SkillSource): FileSet {
  const below = (name: string): string[] =>
    lstatOf(fileIn(copy, name))?.isDirectory() || name === "."
      ? namesIn(fileIn(copy, name)).flatMap((inner) => (isJunk(inner) ? [] : below(path.posix.join(name, inner))))
      : [name];
  const others = copy.form === "flat" ? [] : [...below("."), ...copy.siblings.map((sibling) => sibling.path)];
  const files: FileSet = new Map();
  for (const name of new Set([SKILL_FILE, ...others.filter((each) => !isSkillFile(each))])) {
    const stats = realDisk.stat(fileIn(copy, name));
    if (stats?.isFile())
      files.set(name.normalize(), { bytes: fs.readFileSync(fileIn(copy, name)), executable: isExecutable(stats.mode) });
  }
  return files;
}

/** Reads the skill at a path of a cached commit. `isExcluded` takes a path in the commit. */
export function readUpstream(commit: string, at: string, isExcluded: (path: string) => boolean): FileSet {
  const cached = cachedCommit(commit);
  const files: FileSet = new Map();
  for (const [name, , executable = false] of readListing(cached)?.filter(isFileRow) ?? []) {
    const prefix = at && `${at}/`;
    const inner = name === at ? SKILL_FILE : name.startsWith(prefix) && name.slice(prefix.length);
    // The dot files at the top of a repository belong to its tools.
    if (!inner || inner.split("/").some(isJunk) || (at === "" && inner.startsWith(".")) || isExcluded(name)) continue;
    const bytes = fs.readFileSync(path.join(cached.files, name));
    files.set(isSkillFile(inner) ? SKILL_FILE : inner, { bytes, executable });
  }
  return files;
}

/** Whether one of upstream's files stays out of the agent folder, where git or a test runner would act on it. */
export const staysOut = ({ name, isUntrusted }: Pick<SkillSource, "name" | "isUntrusted">, file: string): boolean =>
  isNeverShipped(file) || isGitTemplate(file) || (isUntrusted === true && isTestFile(name, file));

/** Says which files a fork shares with upstream. A test file that it lacks was left out for lack of trust, and stays out. */
export const mergedFiles =
  (skill: SkillSource, base: FileSet, ours: FileSet) =>
  (file: string): boolean =>
    !staysOut(skill, file) && !(base.has(file) && !ours.has(file) && isTestFile(skill.name, file));

export const filtered = (files: FileSet, isKept: (name: string) => boolean): FileSet =>
  new Map([...files].filter(([name]) => isKept(name)));

export const isSameContent = (one: Content | undefined, other: Content | undefined): boolean =>
  one !== undefined && other !== undefined && one.bytes.equals(other.bytes) && one.executable === other.executable;

/** Plans the change from one state of a copy to another, which may be at another place. `root` is the project folder. */
export function changeOf(root: string, before: [Place, FileSet] | undefined, after: [Place, FileSet]): Change {
  const folder = realPath(root);
  const byPath = ([place, files]: [Place, FileSet]): FileSet => {
    const home = path.join(realPath(path.dirname(rootOf(place))), path.basename(rootOf(place)));
    if (!isInside(home, folder))
      throw new UsageError("bad-call", `${rootOf(place)} is outside the project folder, so it cannot be a fork.`);
    const real = { ...place, file: place.form === "flat" ? home : path.join(home, path.basename(place.file)) };
    return new Map([...files].map(([name, content]) => [relativeTo(folder, fileIn(real, name)), content]));
  };
  const [old, now] = [before ? byPath(before) : (new Map() as FileSet), byPath(after)];
  const removed = [...old.keys()].filter((name) => !now.has(name));
  const written = [...now].flatMap(([name, content]): Step[] =>
    isSameContent(old.get(name), content)
      ? []
      : [{ ...plannedContent(name, content.bytes), executable: content.executable }],
  );
  const touched = [...removed, ...written.map(pathOf)];
  const link = touched.find((name) => old.has(name) && realPath(path.join(folder, name)) !== path.join(folder, name));
  if (link) {
    const problem = `Upstream has changed ${link}, which is behind a symlink here. Replace the symlink with a copy.`;
    throw new UsageError("unsafe-output", problem);
  }
  const [obstacle] = obstaclesIn(folder, written.map(pathOf), new Set(old.keys()), removed);
  if (obstacle) throw inTheWay(path.join(folder, obstacle));

  // Old files go last, so that a kill leaves each edit in the project. Only one that is in the way goes first.
  const newPaths = written.map((step) => `${foldCase(pathOf(step))}/`);
  const isInTheWay = (name: string): boolean =>
    newPaths.some((each) => each.startsWith(`${foldCase(name)}/`) || `${foldCase(name)}/`.startsWith(each));
  const stateOf = (name: string): string | null => (old.has(name) ? sha256(old.get(name)?.bytes as Buffer) : null);
  return {
    folder,
    steps: [...removed.filter(isInTheWay), ...written, ...removed.filter((name) => !isInTheWay(name))],
    expected: new Map(touched.map((name) => [name, stateOf(name)])),
  };
}

/** Lists the files that a change writes, and that the user's git ignores. */
export function ignoredWrites(change: Change): string[] {
  const { written } = writtenBy(change);
  return written.length > 0 && repositoryOf(change.folder) ? [...ignoreRulesFor(written, change.folder).keys()] : [];
}
