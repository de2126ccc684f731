/** Copies a commit to a folder, with its submodules and LFS files, without the network or the working tree's index. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { isSafePath } from "../../runtime/paths.js";
import { attempt } from "./attempt.js";
import { digestOf, lookAt } from "./disk.js";
import { commitOf, fieldsOf, gitPath, openRepository, type Repository, repositoryAt } from "./git.js";
import { LARGEST_POINTER, lfsIdIn } from "./lfs.js";

export interface TreeEntry {
  mode: string;
  id: string;
}

/** What a copy lacks because this clone does. `now` is the same kind of id for the working tree, if it has one. */
export interface Gap {
  kind: "submodule" | "lfs";
  /** In the copy. */
  file: string;
  was: string | undefined;
  now: string | undefined;
}

const SUBMODULE = "160000";

function entriesIn(listing: string): Map<string, TreeEntry> {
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
  const stats = lookAt(file);
  return stats?.isFile() && stats.size < LARGEST_POINTER ? lfsIdIn(fs.readFileSync(file, "latin1")) : undefined;
}

/** Replaces a pointer with its content, from the working tree or from the clone's LFS store. */
function restoreLfs(file: string, today: string, store: string): Gap[] {
  const then = lfsIdOf(file);
  if (!then) return [];
  const pointer = lfsIdOf(today);
  if (pointer === then) return [];
  const found = [today, path.join(store, then.slice(0, 2), then.slice(2, 4), then)].find(
    (each) => digestOf(each) === then,
  );
  const { mode } = fs.statSync(file);
  if (found) fs.copyFileSync(found, file);
  fs.chmodSync(file, mode);
  return found && !pointer ? [] : [{ kind: "lfs", file, was: then, now: pointer ?? digestOf(today) }];
}

/** The repositories that may hold a submodule's commits: the one checked out, and the one kept under its name. */
function submoduleRepositories(parent: Repository, name: string, copy: string): Repository[] {
  const top = path.join(parent.top, name);
  const paths = fieldsOf(
    parent.ask("config", "-z", "--file", path.join(copy, ".gitmodules"), "--get-regexp", "\\.path$"),
  );
  const key = paths.find((row) => row.endsWith(`.path\n${name}`))?.slice("submodule.".length, -`.path\n${name}`.length);
  const kept = key && isSafePath(key) && gitPath(parent, `modules/${key}`);
  return [
    ...(fs.existsSync(path.join(top, ".git")) ? [attempt(() => openRepository(top))] : []),
    ...(kept && fs.existsSync(kept) ? [repositoryAt(top, kept)] : []),
  ].filter((each) => each !== undefined);
}

/**
 * Writes a folder of the commit ("" for all of it) into `into`. Also gives the repositories that it came from.
 * `todayOf` gives the file that one in the folder will be compared with.
 */
export function copyCommit(
  repository: Repository,
  commit: string,
  folder: string,
  into: string,
  todayOf = (name: string): string => path.join(repository.top, folder, name),
): { gaps: Gap[]; repositories: Repository[] } {
  // Besides holding the index, this marks the edge of the repository, as in a checkout.
  fs.mkdirSync(path.join(into, ".git"), { recursive: true });
  const settings = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "submodule.recurse=false",
  ]
    .concat("filter.lfs.process=", "filter.lfs.smudge=", "filter.lfs.required=false")
    .flatMap((setting) => ["-c", setting]);
  repository.run([...settings, "read-tree", `${commit}:${folder}`], into);
  repository.run([...settings, "checkout-index", "--all"], into);

  const tree = treeOf(repository, `${commit}:${folder}`);
  const store = path.join(gitPath(repository, "objects"), "../lfs/objects");
  const copied = { gaps: [] as Gap[], repositories: [repository] };
  for (const [name, { mode }] of tree) {
    if (mode.startsWith("100")) copied.gaps.push(...restoreLfs(path.join(into, name), todayOf(name), store));
  }
  // A submodule that was removed keeps its index, which then says nothing of the working tree.
  const isCheckedOut = !folder && fs.existsSync(path.join(repository.top, ".git"));
  const index = entriesIn(isCheckedOut ? repository.run(["ls-files", "--stage", "-z"]) : "");
  const submodules = new Set([...tree, ...index].flatMap(([name, { mode }]) => (mode === SUBMODULE ? name : [])));
  for (const name of submodules) {
    const [then, pinned] = [tree, index].map((each) =>
      each.get(name)?.mode === SUBMODULE ? each.get(name)?.id : undefined,
    );
    const isLeftEmpty = pinned !== undefined && !fs.existsSync(path.join(repository.top, name, ".git"));
    if (isLeftEmpty && pinned === then) continue;
    const holder = then && submoduleRepositories(repository, name, into).find((each) => commitOf(each, then));
    const inner = holder && copyCommit(holder, then, "", path.join(into, name));
    if (inner) {
      copied.gaps.push(...inner.gaps);
      copied.repositories.push(...inner.repositories);
    }
    if (isLeftEmpty || (then && !inner))
      copied.gaps.push({ kind: "submodule", file: path.join(into, name), was: then, now: pinned });
  }
  return copied;
}
