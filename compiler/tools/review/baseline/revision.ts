import { path } from "../../../../runtime/adapters/node-builtins.js";
import { realDisk } from "../../../base/fs/disk.js";
import { UsageError } from "../../../base/fs/errors.js";
import { memoized } from "../../../base/fs/memoized.js";
import { toPosix } from "../../../base/fs/paths.js";
import {
  changedSince,
  commitOf,
  commitTime,
  mergeBaseOf,
  openRepository,
  type Repository,
} from "../../../base/git/git.js";
import { type TreeEntry, treeOf } from "../../../base/git/git-tree.js";
import type { Files } from "../../../core/project/workspace.js";

export interface Against {
  /** A git ref. `REF...` and `REF...HEAD` stand for the merge base of REF and HEAD. */
  against: string;
  mergeBase?: boolean;
}

/** A folder's path in the working tree: where it was at a revision, and where it is. */
export type FolderPair = [was: string, now: string];

/** The commit that a diff compares with. Its methods take absolute paths in the working tree. */
export interface Revision extends Files {
  repository: Repository;
  commit: string;
  /** The name that messages use for the commit. */
  label: string;
  /** The commit's files and submodules, relative to the repository root. */
  paths: string[];
  /** Returns the path relative to the repository root, with forward slashes. The root itself is "". */
  nameOf(file: string): string;
  /** Whether the commit has this file or folder. */
  has(file: string): boolean;
  /** The files and submodules below a folder, by their paths in it. */
  entriesIn(folder: string): [name: string, entry: TreeEntry][];
  /** The folders below a folder, by their paths in it. */
  foldersIn(folder: string): string[];
  /** Lists the files that differ in the working tree, relative to the repository root. */
  changed(): string[];
  /** Whether an untracked file or folder was last changed before the commit was made. */
  predates(file: string): boolean;
}

function chooseCommit(
  repository: Repository,
  { against, mergeBase }: Against,
  note: (text: string) => void,
): [string, string] {
  const [, left, right] = /^(.*)\.\.\.(.*)$/s.exec(against) ?? [];
  if (right && commitOf(repository, right) !== commitOf(repository, "HEAD")) {
    throw new UsageError(
      "bad-call",
      `--against always compares with the working tree. Check out ${right}, and give ${left}... alone.`,
    );
  }
  const ref = left === undefined ? against : left || "HEAD";
  if (/^[^:]*\.\./.test(ref))
    throw new UsageError("git-failed", `"${ref}" is a range. For a merge base, use three dots.`);
  const isShallow = repository.ask("rev-parse", "--is-shallow-repository") === "true";
  const deepen = "run `git fetch --unshallow`, or in GitHub Actions set fetch-depth: 0";
  const commit = commitOf(repository, ref);
  if (!commit) {
    const remedy = `Check the name (a branch may need origin/), or fetch it first${isShallow ? `. This clone is shallow: ${deepen}` : " with `git fetch`"}`;
    throw new UsageError("git-failed", `"${ref}" is not a commit in this repository. ${remedy}.`);
  }
  if (left === undefined && !mergeBase) {
    if (repository.ask("merge-base", "--is-ancestor", commit, "HEAD") === undefined) {
      note(
        `${ref} is not an ancestor of HEAD, so its own changes show in reverse. Use --merge-base to leave them out.`,
      );
    }
    return [commit, ref];
  }
  const base = mergeBaseOf(repository, commit);
  if (base) return [base, `the merge base with ${ref}`];
  const remedy = isShallow
    ? `This clone is too shallow: ${deepen}`
    : "They share no history: compare without --merge-base";
  throw new UsageError("git-failed", `Cannot find the merge base of ${ref} and HEAD. ${remedy}.`);
}

export function openRevision(root: string, options: Against, note: (text: string) => void): Revision {
  const repository = openRepository(root);
  const [commit, label] = chooseCommit(repository, options, note);
  const tree = treeOf(repository, commit);
  const paths = [...tree.keys()];
  const nameOf = (file: string): string => toPosix(path.relative(repository.top, file));
  function entriesIn(folder: string): [string, TreeEntry][] {
    const prefix = nameOf(folder) && `${nameOf(folder)}/`;
    const names = paths.filter((name) => name.startsWith(prefix));
    return names.map((name) => [name.slice(prefix.length), tree.get(name) as TreeEntry]);
  }
  const blobAt = memoized((id) => repository.ask("cat-file", "blob", id));
  function read(file: string, linksLeft = 8): string | undefined {
    const entry = tree.get(nameOf(file));
    if (!entry) return undefined;
    const text = blobAt(entry.id);
    return entry.mode === "120000" && text && linksLeft > 0
      ? read(path.resolve(file, "..", text), linksLeft - 1)
      : text;
  }
  let changed: string[] | undefined;
  let committedAt: number | undefined;
  return {
    repository,
    commit,
    label,
    paths,
    nameOf,
    has(file) {
      const name = nameOf(file);
      return paths.some((each) => each === name || each.startsWith(`${name}/`)) || (name === "" && paths.length > 0);
    },
    read,
    entriesIn,
    list: (folder) => [...new Set(entriesIn(folder).map(([name]) => name.replace(/\/.*/s, "")))],
    foldersIn(folder) {
      const folders = new Set(entriesIn(folder).map(([name]) => path.posix.dirname(name)));
      for (const each of folders) folders.add(path.posix.dirname(each));
      return [...folders];
    },
    changed() {
      changed ??= changedSince(repository, commit);
      return changed;
    },
    predates(file) {
      committedAt ??= commitTime(repository, commit);
      // This uses ctime because, unlike mtime, no program can set it back.
      return (realDisk.stat(file)?.ctimeMs ?? committedAt) < committedAt;
    },
  };
}
