/** Turns the argument of `skillc add` into a source for the config. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { attempt } from "../../base/fs/errors.js";
import { isInside, realPath, relativeTo } from "../../base/fs/paths.js";
import { isCommitId, isLocalPath, lastNamesOf } from "../../base/git/git-url.js";
import type { SourceConfig } from "../../core/project/config.js";

/** Each captures a repository, and the ref and path of a page in it: on GitLab, wherever it is hosted, or on GitHub. */
const PAGES = [
  /^(https?:\/\/[^?#]+?)\/-\/(?:tree|blob|commit)\/([^?#]+)/,
  /^(https:\/\/github\.com\/[^/?#]+\/[^/?#]+)\/(?:tree|blob|commit)\/([^?#]+)/,
];
/** What a browser adds to the address of a repository's front page. */
const FRONT_PAGE_QUERY = /^(https:\/\/git(?:hub|lab)\.com\/[^?#]+)\?[^#]*/;
const GENERIC_NAME = /^((agent|claude|claude-code)-)?(skills?|plugins?|agents?)$/i;

/** A folder becomes a git source, and so is pinned, if it is the root of a repository other than the project's. */
function folderSource(folder: string, root: string): SourceConfig {
  const has = (...names: string[]): boolean => names.every((name) => fs.existsSync(path.join(folder, name)));
  const isRepository =
    (has(".git") && !isInside(realPath(root), realPath(folder)) && !isInside(folder, root)) || has("HEAD", "objects");
  const relative = relativeTo(root, folder);
  return isRepository ? { git: isLocalPath(relative) ? relative : `./${relative}` } : { path: relative };
}

/** Lists the branches and tags of a repository. */
type RefsOf = (git: string) => Promise<string[]>;

/** A page's address does not say where a ref such as release/v2 ends and the path begins. The remote does. */
async function pageSource(git: string, rest: string, refsOf: RefsOf): Promise<SourceConfig> {
  const names = (attempt(() => decodeURIComponent(rest)) ?? rest).split("/").filter(Boolean);
  const refs = names.length > 1 && !isCommitId(names[0] as string) ? await refsOf(git) : [];
  const length = Math.max(1, names.findLastIndex((_, last) => refs.includes(names.slice(0, last + 1).join("/"))) + 1);
  const inner = names.slice(length);
  const file = /\.md$/i.test(inner.at(-1) ?? "") ? inner.pop() : undefined;
  const skills = file && !/^(skill|readme)\.md$/i.test(file) ? [[...inner, file].join("/")] : undefined;
  return { git, ref: names.slice(0, length).join("/"), dir: inner.join("/") || undefined, skills };
}

async function urlSource(written: string, refsOf: RefsOf): Promise<SourceConfig> {
  const url = written
    .replace(/^git\+(?=https?:|file:)/, "")
    .replace(/^(?:https?:\/\/)?(?:www\.)?(?=git(hub|lab)\.com\/)/, "https://");
  const [, repository, rest] = PAGES.map((page) => page.exec(url)).find(Boolean) ?? [];
  if (repository && rest) return pageSource(repository, rest, refsOf);
  const [git = "", fragment] = url.replace(FRONT_PAGE_QUERY, "$1").split(/#(.*)/s);
  // On a web page, it may be an anchor such as #readme.
  const isAnchor =
    fragment &&
    /^https?:/.test(written) &&
    !git.endsWith(".git") &&
    !isCommitId(fragment) &&
    !(await refsOf(git)).includes(fragment);
  return { git, ref: isAnchor ? undefined : fragment || undefined };
}

export async function sourceNamedBy(specifier: string, root: string, refsOf: RefsOf): Promise<SourceConfig> {
  const [, prefix, rest = ""] = /^(npm|path):(.*)$/s.exec(specifier) ?? [];
  if (prefix) return prefix === "npm" ? { package: rest } : { path: relativeTo(root, path.resolve(rest)) };
  if (isLocalPath(specifier) || fs.existsSync(specifier)) return folderSource(path.resolve(specifier), root);
  return /^@|^[^/:]*$/.test(specifier) ? { package: specifier } : urlSource(specifier, refsOf);
}

/** Chooses a label: the name of the repository or package, or of its owner if that is generic, such as "skills". */
export function labelFor(location: string): string {
  const [owner, name] = lastNamesOf(location);
  return ((GENERIC_NAME.test(name) && owner) || name).replace(/[^\w.-]+/g, "-").replace(/^[-_.]+|-$/g, "") || "source";
}
