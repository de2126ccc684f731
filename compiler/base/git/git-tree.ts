/** Copies a commit to a folder, with its submodules and LFS files, without the network or the working tree's index. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../../runtime/paths.js";
import { digestOf, lstatOf } from "../fs/disk.js";
import { attempt } from "../fs/errors.js";
import { commitOf, fieldsOf, gitPath, openRepository, type Repository, repositoryAt } from "./git.js";
import { LARGEST_POINTER, lfsIdIn } from "./lfs.js";

export interface TreeEntry {
  mode: string;
  id: string;
}

/**
 * A submodule or LFS file that the copy lacks, because this clone does not have it. `was` is its commit id or digest at
 * the commit. `now` is the same for the working tree, if it is there.
 */
export interface Gap {
  kind: "submodule" | "lfs";
  /** Its path in the copy. */
  file: string;
  was: string | undefined;
  now: string | undefined;
}

const SUBMODULE = "160000";

export function entriesIn(listing: string): Map<string, TreeEntry> {
  return new Map(
    fieldsOf(listing).map((row) => {
      const [, mode = "", id = "", name = ""] = /^(\d+) (?:[a-z]+ )?([0-9a-f]+)[^\t]*\t(.*)$/s.exec(row) ?? [];
      return [name, { mode, id }];
    }),
  );
}

/** Every file and submodule of a commit or a tree, by path. */
export const treeOf = (repository: Repository, treeish: string): Map<string, TreeEntry> =>
  entriesIn(repository.run(["ls-tree", "-r", "-z", "--full-tree", treeish]));

function lfsIdOf(file: string): string | undefined {
  const stats = lstatOf(file);
  return stats?.isFile() && stats.size < LARGEST_POINTER ? lfsIdIn(fs.readFileSync(file, "latin1")) : undefined;
}

/** Replaces an LFS pointer with its content, from the working tree or from the clone's LFS store. */
function restoreLfs(file: string, workingFile: string, store: string): Gap[] {
  const committedId = lfsIdOf(file);
  if (!committedId) return [];
  const pointer = lfsIdOf(workingFile);
  if (pointer === committedId) return [];
  const found = [workingFile, path.join(store, committedId.slice(0, 2), committedId.slice(2, 4), committedId)].find(
    (each) => digestOf(each) === committedId,
  );
  const { mode } = fs.statSync(file);
  if (found) fs.copyFileSync(found, file);
  fs.chmodSync(file, mode);
  return found && !pointer ? [] : [{ kind: "lfs", file, was: committedId, now: pointer ?? digestOf(workingFile) }];
}

/** Lists the repositories that may have a submodule's commits: its checkout, and its folder in .git/modules. */
function submoduleRepositories(parent: Repository, name: string, copy: string): Repository[] {
  const top = path.join(parent.top, name);
  const paths = fieldsOf(
    parent.ask("config", "-z", "--file", path.join(copy, ".gitmodules"), "--get-regexp", "\\.path$"),
  );
  const key = paths.find((row) => row.endsWith(`.path\n${name}`))?.slice("submodule.".length, -`.path\n${name}`.length);
  const gitDir = key && isSafePath(key) && gitPath(parent, `modules/${key}`);
  return [
    ...(fs.existsSync(path.join(top, ".git")) ? [attempt(() => openRepository(top))] : []),
    ...(gitDir && fs.existsSync(gitDir) ? [repositoryAt(top, gitDir)] : []),
  ].filter((each) => each !== undefined);
}

/** The id that git gives a file with this content. `length` is that of the repository's ids. */
export const blobId = (content: Uint8Array, length: number): string =>
  process
    .getBuiltinModule("node:crypto")
    .createHash(length === 40 ? "sha1" : "sha256")
    .update(`blob ${content.length}\0`)
    .update(content)
    .digest("hex");

/**
 * Writes entries of a tree to `into`, and returns the LFS files whose content is missing. `workingFileOf` maps an
 * entry's name to the working tree's file that it will be compared with.
 */
export function copyFiles(
  repository: Repository,
  entries: ReadonlyMap<string, TreeEntry>,
  into: string,
  workingFileOf: (name: string) => string,
): Gap[] {
  // This folder holds the index, and marks the repository root as it does in a checkout.
  fs.mkdirSync(path.join(into, ".git"), { recursive: true });
  const settings = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "submodule.recurse=false",
  ]
    .concat("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false")
    .flatMap((setting) => ["-c", setting]);
  const listing = [...entries].map(([name, { mode, id }]) => `${mode} ${id}\t${name}\0`).join("");
  repository.run([...settings, "update-index", "-z", "--index-info"], into, listing);
  repository.run([...settings, "checkout-index", "--all"], into);

  const pointers = [...entries].filter(([name, { mode }]) => mode.startsWith("100") && lfsIdOf(path.join(into, name)));
  const store = pointers.length > 0 ? path.join(gitPath(repository, "objects"), "../lfs/objects") : "";
  return pointers.flatMap(([name]) => restoreLfs(path.join(into, name), workingFileOf(name), store));
}

/** Copies a commit to `into`. Returns what is missing, and the repositories that it read. */
export function copyCommit(
  repository: Repository,
  commit: string,
  into: string,
): { gaps: Gap[]; repositories: Repository[] } {
  const tree = treeOf(repository, commit);
  const gaps = copyFiles(repository, tree, into, (name) => path.join(repository.top, name));
  const copied = { gaps, repositories: [repository] };
  // A removed submodule keeps its index, which then no longer describes the working tree.
  const isCheckedOut = fs.existsSync(path.join(repository.top, ".git"));
  const index = entriesIn(isCheckedOut ? repository.run(["ls-files", "--stage", "-z"]) : "");
  const submodules = new Set([...tree, ...index].flatMap(([name, { mode }]) => (mode === SUBMODULE ? name : [])));
  for (const name of submodules) {
    const [committedId, pinned] = [tree, index].map((each) =>
      each.get(name)?.mode === SUBMODULE ? each.get(name)?.id : undefined,
    );
    const isLeftEmpty = pinned !== undefined && !fs.existsSync(path.join(repository.top, name, ".git"));
    if (isLeftEmpty && pinned === committedId) continue;
    const holder =
      committedId && submoduleRepositories(repository, name, into).find((each) => commitOf(each, committedId));
    const inner = holder && copyCommit(holder, committedId, path.join(into, name));
    if (inner) {
      copied.gaps.push(...inner.gaps);
      copied.repositories.push(...inner.repositories);
    }
    if (isLeftEmpty || (committedId && !inner))
      copied.gaps.push({ kind: "submodule", file: path.join(into, name), was: committedId, now: pinned });
  }
  return copied;
}
