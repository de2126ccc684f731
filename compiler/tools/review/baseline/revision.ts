import { path } from "../../../../runtime/adapters/node-builtins.js";
import { realDisk } from "../../../base/fs/disk.js";
import { UsageError } from "../../../base/fs/errors.js";
import { toPosix } from "../../../base/fs/paths.js";
import {
  changedSince,
  commitOf,
  commitTime,
  mergeBaseOf,
  openRepository,
  type Repository,
} from "../../../base/git/git.js";
import { treeOf } from "../../../base/git/git-tree.js";

export interface Against {
  /** A git ref. `REF...` and `REF...HEAD` stand for the merge base of REF and HEAD. */
  against: string;
  mergeBase?: boolean;
}

/** A folder's path in the working tree: where it was at a revision, and where it is. */
export type FolderPair = [was: string, now: string];

/** The commit that a diff compares with. Its methods take absolute paths in the working tree. */
export interface Revision {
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
  read(file: string): string | undefined;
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
  const paths = [...treeOf(repository, commit).keys()];
  const nameOf = (file: string): string => toPosix(path.relative(repository.top, file));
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
    read: (file) => repository.ask("cat-file", "blob", `${commit}:${nameOf(file)}`),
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
