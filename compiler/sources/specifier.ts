/** What the argument of `skillc add` names. */

import { fs, path } from "../../runtime/adapters/node-builtins.js";
import type { SourceConfig } from "../project/config.js";
import { isInside, realPath, relativeTo } from "../util/disk.js";
import { isLocalPath, lastNamesOf } from "../util/git-url.js";

const GITHUB_PAGE = /^(https:\/\/github\.com\/[^/]+\/[^/]+)\/(?:tree|blob)\/([^/]+)\/?(.*?)\/?(?:SKILL\.md)?$/;
const SAYS_NOTHING = /^((agent|claude|claude-code)-)?(skills?|plugins?|agents?)$/i;

/** A folder is taken through git, and so pinned, if it is the top of a repository other than the project's. */
function folderSource(folder: string, root: string): SourceConfig {
  const has = (...names: string[]): boolean => names.every((name) => fs.existsSync(path.join(folder, name)));
  const isRepository =
    (has(".git") && !isInside(realPath(root), realPath(folder)) && !isInside(folder, root)) || has("HEAD", "objects");
  const relative = relativeTo(root, folder);
  return isRepository ? { git: isLocalPath(relative) ? relative : `./${relative}` } : { path: relative };
}

export function sourceNamedBy(written: string, root: string): SourceConfig {
  const [, prefix, rest = ""] = /^(npm|path):(.*)$/s.exec(written) ?? [];
  if (prefix) return prefix === "npm" ? { package: rest } : { path: relativeTo(root, path.resolve(rest)) };
  if (isLocalPath(written) || fs.existsSync(written)) return folderSource(path.resolve(written), root);
  const [, git, ref, dir] = GITHUB_PAGE.exec(written) ?? [];
  if (git) return { git, ref, dir: dir ? decodeURIComponent(dir) : undefined };
  return /^@|^[^/:]*$/.test(written) ? { package: written } : { git: written.replace(/^git\+(?=https?:|file:)/, "") };
}

/** The repository's or package's name, or its owner's where that is only "skills". */
export function labelFor(location: string): string {
  const [owner, name] = lastNamesOf(location);
  return ((SAYS_NOTHING.test(name) && owner) || name).replace(/[^\w.-]+/g, "-").replace(/^[-_.]+|-$/g, "") || "source";
}
