import type { Dirent } from "node:fs";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { byName } from "../../../runtime/paths.js";
import type { Disk } from "../../base/fs/disk.js";
import { attempt, reasonOf } from "../../base/fs/errors.js";
import { isJunk } from "../../base/fs/junk.js";
import { isInside, realPath, repositoryOf } from "../../base/fs/paths.js";
import { LIMITS } from "../../base/text/limits.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Located } from "../../core/model/plan.js";
import type { Folder, Project } from "../../core/project/project.js";

export type WalkSettings = Pick<Project, "root" | "agent" | "skillDirs" | "allowRoots" | "exclude">;

export interface Entry extends Located {
  /** The file name, normalised to Unicode NFC. */
  name: string;
  source: string;
  isFolder: boolean;
  parent: Entry | undefined;
  depth: number;
  isLinked: boolean;
  /** The offset in `source` of the path relative to the skill folder. */
  start: number;
}

export interface Walker {
  report: Report;
  root(folder: Folder): Entry | undefined;
  /** Lists a folder in sorted order, following symlinks. Junk, excluded and unwanted entries are skipped silently. */
  children(folder: Entry, isWanted?: (name: string) => boolean): Entry[];
  /** Returns the entry at a relative path. The path cannot go above the folder. */
  find(folder: Entry, relativePath: string): Entry | undefined;
  /** Returns a walker that sends its findings to another `report`. */
  reportingTo(report: Report): Walker;
  isExcluded(...paths: string[]): boolean;
  /** The `exclude` patterns that have matched so far. */
  usedPatterns: Set<string>;
}

/** Returns the prefix for the `source` of a folder's children. A source's label ends in a colon, and takes no slash. */
const prefixOf = ({ source, parent }: Entry): string =>
  source === "." ? "" : !parent && source.endsWith(":") ? source : `${source}/`;

/** Makes the entry a skill folder, from which the depth limit and `exclude` patterns count. */
export const asTop = (folder: Entry): Entry => ({ ...folder, depth: 0, start: prefixOf(folder).length });

/** The real folders that a symlink or an include may lead into. */
export const linkRootsOf = ({ root, agent, allowRoots, skillDirs }: WalkSettings): string[] =>
  [repositoryOf(root) ?? root, agent.path, ...allowRoots, ...skillDirs.map((dir) => dir.path)].map(realPath);

/** Whether `exclude` names a path or a folder above it, after `prefix` or from any folder on the way. */
export function isExcludedPath(prefix: string, file: string, walker: Walker): boolean {
  const names = file.split("/");
  const upTo = (end: number): string[] => [
    prefix + names.slice(0, end).join("/"),
    ...names.slice(0, end).map((_, start) => names.slice(start, end).join("/")),
  ];
  return walker.isExcluded(...names.flatMap((_, last) => upTo(last + 1)));
}

export function createWalker(project: WalkSettings, disk: Disk, report: Report, used = new Set<string>()): Walker {
  let linkRoots: string[] | undefined;
  let nestedLinks = 0;

  const topOf = (entry: Entry): Entry => (entry.parent ? topOf(entry.parent) : entry);

  function mayLinkTo(target: string, link: Entry): boolean {
    linkRoots ??= linkRootsOf(project);
    return [...linkRoots, topOf(link).real].some((folder) => isInside(target, folder));
  }

  function isLoop(target: string, folder: Entry | undefined): boolean {
    return folder !== undefined && (isInside(folder.real, target) || isLoop(target, folder.parent));
  }

  function followLink(link: Entry): { isFile(): boolean; isDirectory(): boolean } | undefined {
    if (link.isLinked && ++nestedLinks > LIMITS.nestedLinks) {
      if (nestedLinks === LIMITS.nestedLinks + 1)
        report("too-deep", link, "symlinks inside symlinked folders", LIMITS.nestedLinks);
      return undefined;
    }
    const target = attempt(() => fs.realpathSync.native(link.real));
    if (target === undefined) {
      const written = attempt(() => fs.readlinkSync(link.real)) ?? "";
      // Record the missing target as an input, so that watch mode notices when it appears.
      disk.stat(path.resolve(path.dirname(link.real), written));
      report("broken-link", link, `points to ${written}, which cannot be found`);
    } else if (!mayLinkTo(target, link)) report("link-outside", link, target);
    else if (isLoop(target, link.parent)) report("broken-link", link, "loops back to a folder that holds it");
    else if (target.split(path.sep).includes(".git")) report("broken-link", link, "leads into .git");
    else return disk.stat(Object.assign(link, { real: target, isLinked: true }).real);
    return undefined;
  }

  function isExcluded(...paths: string[]): boolean {
    const hits = project.exclude.filter(({ matches }) => paths.some((each) => matches(each)));
    for (const { pattern } of hits) used.add(pattern);
    return hits.length > 0;
  }

  function toEntry(folder: Entry, dirent: Dirent): Entry | undefined {
    const name = dirent.name.normalize();
    const source = prefixOf(folder) + name;
    if (project.exclude.length > 0 && isExcluded(source, source.slice(folder.start))) return undefined;
    const file = folder.file + path.sep + dirent.name;
    const real = folder.real === folder.file ? file : folder.real + path.sep + dirent.name;
    const { depth, isLinked, start } = folder;
    const entry = { name, source, file, real, isFolder: false, parent: folder, depth: depth + 1, isLinked, start };
    const kind = dirent.isSymbolicLink() ? followLink(entry) : dirent;
    if (!kind) return undefined;
    entry.isFolder = kind.isDirectory();
    if (entry.isFolder && entry.depth > LIMITS.folderDepth) {
      report("too-deep", entry, "nested folders", LIMITS.folderDepth);
    } else if (entry.isFolder || kind.isFile()) return entry;
    else report("not-compiled", entry, "This is a pipe, socket or device", "Remove it.");
    return undefined;
  }

  const walker: Walker = {
    report,
    isExcluded,
    usedPatterns: used,
    reportingTo: (other) => createWalker(project, disk, other, used),
    find(folder, relativePath) {
      const names = relativePath
        .normalize()
        .split(/[/\\]/)
        .filter((name) => name !== "" && name !== ".");
      return names.reduce<Entry | undefined>(
        (parent, name) =>
          parent?.isFolder ? walker.children(parent, (each) => each.normalize() === name)[0] : undefined,
        folder,
      );
    },
    root({ path: file, label: source }) {
      if (!disk.stat(file)?.isDirectory()) return undefined;
      const place = { name: path.basename(file).normalize(), file, real: realPath(file), source };
      return { ...place, isFolder: true, parent: undefined, depth: 0, isLinked: false, start: 0 };
    },
    children(folder, isWanted) {
      let dirents: readonly Dirent[] = [];
      try {
        dirents = disk.list(folder.real);
      } catch (error) {
        report("unreadable", folder, reasonOf(error));
      }
      const entries: Entry[] = [];
      for (const dirent of dirents) {
        if (isJunk(dirent.name) || isWanted?.(dirent.name) === false) continue;
        const entry = toEntry(folder, dirent);
        if (entry) entries.push(entry);
      }
      return entries.length > 1 ? entries.sort(byName) : entries;
    },
  };
  return walker;
}
