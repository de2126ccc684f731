/** Turns the argument of `skillc add` into a source for the config. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { isInside, realPath, relativeTo } from "../../base/fs/paths.js";
import { isLocalPath, lastNamesOf } from "../../base/git/git-url.js";
import type { SourceConfig } from "../../core/project/config.js";

const GITHUB_PAGE = /^(https:\/\/github\.com\/[^/]+\/[^/]+)\/(?:tree|blob)\/([^/]+)\/?(.*?)\/?(?:SKILL\.md)?$/;
const GENERIC_NAME = /^((agent|claude|claude-code)-)?(skills?|plugins?|agents?)$/i;

/** A folder becomes a git source, and so is pinned, if it is the root of a repository other than the project's. */
function folderSource(folder: string, root: string): SourceConfig {
  const has = (...names: string[]): boolean => names.every((name) => fs.existsSync(path.join(folder, name)));
  const isRepository =
    (has(".git") && !isInside(realPath(root), realPath(folder)) && !isInside(folder, root)) || has("HEAD", "objects");
  const relative = relativeTo(root, folder);
  return isRepository ? { git: isLocalPath(relative) ? relative : `./${relative}` } : { path: relative };
}

export function sourceNamedBy(specifier: string, root: string): SourceConfig {
  const [, prefix, rest = ""] = /^(npm|path):(.*)$/s.exec(specifier) ?? [];
  if (prefix) return prefix === "npm" ? { package: rest } : { path: relativeTo(root, path.resolve(rest)) };
  if (isLocalPath(specifier) || fs.existsSync(specifier)) return folderSource(path.resolve(specifier), root);
  const [, git, ref, dir] = GITHUB_PAGE.exec(specifier) ?? [];
  if (git) return { git, ref, dir: dir ? decodeURIComponent(dir) : undefined };
  return /^@|^[^/:]*$/.test(specifier)
    ? { package: specifier }
    : { git: specifier.replace(/^git\+(?=https?:|file:)/, "") };
}

/** Chooses a label: the name of the repository or package, or of its owner if that is generic, such as "skills". */
export function labelFor(location: string): string {
  const [owner, name] = lastNamesOf(location);
  return ((GENERIC_NAME.test(name) && owner) || name).replace(/[^\w.-]+/g, "-").replace(/^[-_.]+|-$/g, "") || "source";
}
