/** Goes through what a rebuilt baseline read, and names each input that did not come from the commit. */

import { path } from "../../../../runtime/adapters/node-builtins.js";
import { digestOf, lstatOf, namesIn } from "../../../base/fs/disk.js";
import { isJunk } from "../../../base/fs/junk.js";
import { findUp, foldersUpTo, isInside, realPath, relativeTo } from "../../../base/fs/paths.js";
import { ignoredIn } from "../../../base/git/git.js";
import type { Gap } from "../../../base/git/git-tree.js";
import { groupBy } from "../../../base/text/lists.js";
import { packageOf } from "../../../base/text/lockfile.js";
import type { Compiled } from "../../../build/compile.js";
import { commitCacheFolder } from "../../../core/project/cache.js";
import type { Project } from "../../../core/project/project.js";
import { localSkillFolders, sourceFilesOf } from "../../../core/project/source-places.js";
import type { Uncertainty } from "../change.js";
import type { Copy } from "./copy.js";
import { checkPackages } from "./packages.js";
import type { Revision } from "./revision.js";

export const COMMIT_OUTPUT = "Review it by hand. Once the base branch has the output committed, it needs no build.";

/** A revision, copied to a folder and built. */
interface Rebuild {
  revision: Revision;
  /** Where the project folder was, in the working tree. */
  root: string;
  copy: Copy;
  /** The real path of everything that the build read, listed or looked for. */
  inputs: string[];
  /** The inputs that modules opened themselves. */
  readByModules: string[];
  /** The inputs of static modules that are not files, such as environment variables. */
  others: string[];
  hasErrors: boolean;
}

const GAPS = {
  lfs: ["the Git LFS content of this file", "Run `git lfs fetch --all` and `git lfs checkout`."],
  submodule: ["a commit of this submodule", "Run `git submodule update --init --recursive`, and fetch its history."],
} as const;

export function gapUncertainty({ kind, was, now }: Gap, input: string, label: string): Uncertainty {
  const [what, remedy] = GAPS[kind];
  return { input, cause: `This clone lacks ${what}, at ${label} or today.`, remedy, state: [was, now] };
}

/** Lists missing LFS content and submodules. `touched` has each input and its parents, as in the working tree. */
function gitGaps({ revision, root, copy, hasErrors }: Rebuild, touched: Set<string>, project: Project): Uncertainty[] {
  const own = (project.isLibrary ? ["skills", "plugins"] : ["."]).map((name) => path.join(project.agent.path, name));
  const sources = [...own, ...localSkillFolders(project)].map(realPath);
  return copy.gaps.flatMap((gap) => {
    const file = copy.toWorkingTree(gap.file);
    // A submodule that is new and not checked out was read by neither build.
    const isNewSource = !gap.was && sources.some((folder) => isInside(file, folder) || isInside(folder, file));
    return touched.has(file) || isNewSource || hasErrors
      ? gapUncertainty(gap, relativeTo(root, file), revision.label)
      : [];
  });
}

function packages({ revision, root, copy, inputs }: Rebuild, touched: Set<string>): Uncertainty[] {
  const owners = copy.packageFolders.filter(([was]) => touched.has(was) || isInside(root, was));
  const check = checkPackages(revision, owners, COMMIT_OUTPUT);
  // A package that is in git came from the commit like any other file.
  const installed = inputs.map(copy.toWorkingTree).filter((file) => {
    const folder = packageOf(file)?.folder;
    return folder !== undefined && !revision.has(folder);
  });
  return [
    ...check.installed(installed),
    ...copy.links.filter(({ target }) => touched.has(target)).flatMap(check.linked),
  ];
}

/** Lists changed inputs from outside the copy: outside the repository, or reached by an absolute path. */
function outsideFiles({ revision, root, copy, inputs }: Rebuild): Uncertainty[] {
  const { top } = revision.repository;
  const contentOf = (file: string): string => digestOf(file) ?? namesIn(file).sort().join("/");
  const isUnchanged = (file: string): boolean =>
    isInside(file, top) ? contentOf(file) === contentOf(copy.toCopy(file)) : revision.predates(file);
  const outside = new Set(inputs.filter((file) => !isInside(file, copy.folder) && !packageOf(file)));
  const outermost = (file: string): string => findUp(file, (each) => !outside.has(path.dirname(each))) ?? file;
  return [...groupBy(outside, outermost)].flatMap(([start, files]) => {
    if (files.every(isUnchanged)) return [];
    // Show only the base name, so that the report does not reveal this machine's paths.
    const [input, where] = isInside(start, top)
      ? [relativeTo(root, start), "is reached by an absolute path"]
      : [`<external>/${path.basename(start)}`, "lies outside the repository"];
    const cause = `This ${where}, so it was read as it is today, not as it was at ${revision.label}.`;
    return { input, cause, remedy: COMMIT_OUTPUT, state: files.sort().map(digestOf) };
  });
}

/** The real paths of the files that the working tree's plan was made from. */
function sourcesOf({ plan, project }: Compiled): string[] {
  const commitCache = realPath(commitCacheFolder());
  // Skip the commit cache. It may be inside the repository, but the lock already pins its content.
  return sourceFilesOf(plan, project)
    .map(realPath)
    .filter((file) => !isInside(file, commitCache));
}

/** Lists the inputs of either build that git ignores, and that no commit therefore has. */
function ignoredFiles({ revision, root, copy, inputs, readByModules }: Rebuild, head: Compiled): Uncertainty[] {
  const { top } = revision.repository;
  const listed = readByModules
    .map(copy.toWorkingTree)
    .flatMap((folder) => namesIn(folder).flatMap((name) => (isJunk(name) ? [] : path.join(folder, name))));
  const wanted = new Set([...sourcesOf(head), ...inputs.map(copy.toWorkingTree), ...listed]);
  const absent = [...wanted].filter((file) => !packageOf(file) && !lstatOf(copy.toCopy(file)) && lstatOf(file));
  if (absent.length === 0) return [];
  const ignored = new Set(copy.repositories.flatMap(ignoredIn));
  const groups = groupBy(absent, (file) => foldersUpTo(file, top).findLast((each) => ignored.has(each)));
  const cause = `Git ignores this, so what it held at ${revision.label} is unknown.`;
  const remedy = "Commit it, list it under `exclude`, or commit the output.";
  return [...groups].flatMap(([start, files]) =>
    start === undefined ? [] : { input: relativeTo(root, start), cause, remedy, state: files.sort().map(digestOf) },
  );
}

/** Lists the inputs that are not files: environment variables, the network and other programs. */
function nonFileInputs({ others, revision }: Rebuild): Uncertainty[] {
  return [...groupBy(others, (each) => (each.startsWith("$") ? "the environment" : each))].map(([input, names]) => {
    const what = `${names.slice(0, 5).join(", ")}${names.length > 5 ? " and more" : ""}`;
    const cause = `A module uses ${what}, which may have given something else at ${revision.label}.`;
    return { input, cause, remedy: COMMIT_OUTPUT };
  });
}

export function uncertainInputs(rebuild: Rebuild, head: Compiled): Uncertainty[] {
  const { inputs, copy } = rebuild;
  const touched = new Set(inputs.flatMap((file) => foldersUpTo(file, copy.folder)).map(copy.toWorkingTree));
  return [
    ...gitGaps(rebuild, touched, head.project),
    ...packages(rebuild, touched),
    ...outsideFiles(rebuild),
    ...ignoredFiles(rebuild, head),
    ...nonFileInputs(rebuild),
  ];
}
