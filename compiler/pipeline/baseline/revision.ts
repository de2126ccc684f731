import { path } from "../../../runtime/adapters/node-builtins.js";
import { realDisk, toPosix } from "../../util/disk.js";
import { UsageError } from "../../util/errors.js";
import { changedSince, commitOf, commitTime, mergeBaseOf, openRepository, type Repository } from "../../util/git.js";
import { treeOf } from "../../util/git-tree.js";

export interface Against {
  /** A ref, or `REF...` or `REF...HEAD` for the point where HEAD left it. */
  against: string;
  mergeBase?: boolean;
}

/** A folder's path in the working tree: where it was at a revision, and where it is. */
export type FolderPair = [was: string, now: string];

/** The commit that a diff compares with. Its methods take absolute paths in the working tree. */
export interface Revision {
  repository: Repository;
  commit: string;
  /** What messages call it. */
  label: string;
  /** Its files and submodules, from the top of the repository. */
  paths: string[];
  /** The path from the top of the repository, with forward slashes; "" for the top. */
  nameOf(file: string): string;
  /** True for a folder too. */
  has(file: string): boolean;
  read(file: string): string | undefined;
  /** The files that differ in the working tree, from the top of the repository. */
  changed(): string[];
  /** Whether a file or folder that git does not have has been left alone since before the commit was made. */
  predates(file: string): boolean;
}

function chooseCommit(
  repository: Repository,
  { against, mergeBase }: Against,
  note: (text: string) => void,
): [string, string] {
  const [, left, right] = /^(.*)\.\.\.(.*)$/s.exec(against) ?? [];
  if (right && commitOf(repository, right) !== commitOf(repository, "HEAD")) {
    throw new UsageError("bad-call", `A diff ends at the working tree. Check out ${right}, and give ${left}... alone.`);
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
  let made: number | undefined;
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
      made ??= commitTime(repository, commit);
      // No program can set ctime back.
      return (realDisk.stat(file)?.ctimeMs ?? made) < made;
    },
  };
}
