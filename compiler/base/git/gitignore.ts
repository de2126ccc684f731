/** Applies .gitignore files without git, so that a container gives the same answer, and global rules have no say. */

import type { Ignore } from "ignore";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { type Disk, rawTextOf } from "../fs/disk.js";
import { toPosix } from "../fs/paths.js";

const IGNORE_FILE = ".gitignore";

/** `path.dirname`, for a normalised path, at a fraction of the cost. */
const folderOf = (file: string): string => file.slice(0, file.lastIndexOf(path.sep)) || path.sep;

export interface GitFiles {
  /** Notes the .git and .gitignore in each folder that it lists, which saves two system calls for each folder. */
  disk: Disk;
  has(folder: string, name: ".git" | typeof IGNORE_FILE): boolean;
  /** The listed folders that have one of them. */
  withGitFiles: string[];
}

export function watchForGitFiles({ list, stat }: Disk): GitFiles {
  const listed = new Map<string, readonly { name: string }[] | undefined>();
  const withGitFiles: string[] = [];
  const disk: Disk = {
    stat,
    list(folder) {
      const entries = list(folder);
      const hasAny = entries.some(({ name }) => name.startsWith(".git"));
      listed.set(folder, hasAny ? entries : undefined);
      if (hasAny) withGitFiles.push(folder);
      return entries;
    },
  };
  const has: GitFiles["has"] = (folder, name) =>
    listed.has(folder)
      ? listed.get(folder)?.some((entry) => entry.name === name) === true
      : fs.existsSync(path.join(folder, name));
  return { disk, has, withGitFiles };
}

export interface Hidden {
  /** The file itself, or the highest folder above it that is ignored. */
  entry: string;
  /** The pattern that hides it, and the folder of that pattern's .gitignore. */
  pattern: string;
  folder: string;
  /** The root of the repository. */
  top: string;
}

interface Scope {
  top: string;
  /** The .gitignore files that apply, nearest first. */
  rules: { folder: string; matcher: Ignore; lastParts: Ignore }[];
  hidden?: Hidden;
}

function judge({ top, rules, hidden }: Scope, entry: string, suffix: "" | "/"): Hidden | undefined {
  if (hidden) return hidden;
  // Most names match the last part of no pattern. That is quick to tell, because the answer for a name is cached.
  const name = entry.slice(entry.lastIndexOf(path.sep) + 1).normalize();
  if (!rules.some(({ lastParts }) => lastParts.ignores(name))) return undefined;
  const relative = (folder: string): string => toPosix(entry.slice(folder.length)).replace(/^\//, "").normalize();
  for (const [index, { folder, matcher }] of rules.entries()) {
    const { ignored, unignored, rule } = matcher.test(relative(folder) + suffix);
    if (ignored) return { entry, pattern: rule?.pattern ?? "", folder, top };
    if (!unignored) continue;
    // A matcher knows only its own file, and would otherwise go on hiding what is in this folder.
    for (const outer of suffix ? rules.slice(index + 1) : [])
      outer.matcher.add(`!/${relative(outer.folder).replace(/[*?[\]\\ ]/g, "\\$&")}/`);
    break;
  }
  return undefined;
}

/**
 * Returns a function that says why a file is hidden. With `files`, it returns `undefined` if there is no .gitignore
 * above any of them, or in a listed folder. The search for rules ends at a repository's root, and where `isTop` is true.
 */
export async function readIgnoreRules(
  files: Iterable<string> | undefined,
  { disk, has, withGitFiles }: GitFiles,
  isTop: (folder: string) => boolean,
): Promise<((file: string) => Hidden | undefined) | undefined> {
  const kinds = new Map<string, { isTop: boolean; hasRules: boolean }>();
  function lookAbove(file: string): void {
    for (let folder = folderOf(file); !kinds.has(folder); folder = path.dirname(folder)) {
      const isRepository = has(folder, ".git");
      const kind = {
        isTop: isRepository || path.dirname(folder) === folder || isTop(folder),
        hasRules: has(folder, IGNORE_FILE),
      };
      kinds.set(folder, kind);
      // This records the file, so that watch mode follows it.
      if (kind.hasRules || isRepository) disk.stat(path.join(folder, IGNORE_FILE));
      if (kind.isTop) break;
    }
  }
  for (const file of files ?? []) lookAbove(file);
  const hasRules =
    [...kinds.values()].some((kind) => kind.hasRules) || withGitFiles.some((each) => has(each, IGNORE_FILE));
  if (files && !hasRules) return undefined;

  const { default: ignore } = await import("ignore");
  const ignorecase = process.platform === "darwin" || process.platform === "win32";
  const matcherOf = (rules: string | string[]): Ignore => ignore({ ignorecase, allowRelativePaths: true }).add(rules);
  const scopes = new Map<string, Scope>();
  function scopeOf(folder: string): Scope {
    let scope = scopes.get(folder);
    if (scope) return scope;
    const kind = kinds.get(folder);
    scope = kind?.isTop === false ? scopeOf(path.dirname(folder)) : { top: folder, rules: [] };
    const hidden = judge(scope, folder, "/");
    if (hidden) scope = { ...scope, hidden };
    else if (kind?.hasRules) {
      const text = (rawTextOf(path.join(folder, IGNORE_FILE)) ?? "").replace(/^\ufeff/, "").normalize();
      const patterns = text.split(/\r?\n/).filter((line) => /^[^#!]/.test(line) && line.trim());
      const lastParts = matcherOf(patterns.map((line) => `/${line.replace(/\/ *$/, "").split("/").at(-1)}`));
      scope = { ...scope, rules: [{ folder, matcher: matcherOf(text), lastParts }, ...scope.rules] };
    }
    scopes.set(folder, scope);
    return scope;
  }
  return (file) => {
    lookAbove(file);
    return judge(scopeOf(folderOf(file)), file, "");
  };
}
