/** Gets one source's files, and finds the skills that the config selects from them. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { type Disk, realDisk } from "../../base/fs/disk.js";
import { findUp, foldersUpTo } from "../../base/fs/paths.js";
import { fullGitUrl, isLocalPath, lastNamesOf, withoutCredentials } from "../../base/git/git-url.js";
import type { GitFiles } from "../../base/git/gitignore.js";
import { someOf } from "../../base/text/text.js";
import { type Finding, type Place, type Report, reportTo } from "../../core/diagnostics/report.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import type { SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, OpenedSource, Pin } from "../../core/model/source.js";
import { CONFIG_FILE, folderAt, type Project } from "../../core/project/project.js";
import { choose, type Locked } from "../discover/choose.js";
import { collectionIn } from "../discover/collection.js";
import { createWalker, type Walker, type WalkSettings } from "../discover/walk.js";
import { cachedCommit, isFileRow, isIntact, readListing } from "./commit-cache.js";
import { lockedNames, pinnedOf, reportOmission, rowsBySkill } from "./digests.js";
import type { Remote } from "./remote.js";
import { howToAdd, type Submodule, submodulesIn } from "./submodules.js";

export type SourceSettings = WalkSettings &
  Pick<Project, "sources" | "offline" | "onProgress" | "include" | "committed" | "workingRoot">;

export interface Context {
  project: SourceSettings;
  disk: Disk;
  walker: Walker;
  gitFiles: GitFiles;
  findings: Finding[];
}

export interface Opened {
  source: OpenedSource;
  /** Absent if the source has errors, which have been reported. */
  skills?: SkillSource[];
}

export function placeOfSource({ label }: Pick<DeclaredSource, "label">, { root }: SourceSettings): Place {
  const place = placeOfKey(path.join(root, CONFIG_FILE), label);
  // A source that is being added is not in the file yet.
  return place.line === 1 && place.column === 1 ? { file: place.file } : place;
}

export const urlOf = ({ location }: DeclaredSource): string => withoutCredentials(fullGitUrl(location));

/** Maps each selected skill to the name that it has in the source. */
async function chosenSkills(
  source: OpenedSource,
  disk: Disk,
  context: Context,
  { locked, submodules = [] }: { locked?: Locked; submodules?: Submodule[] } = {},
): Promise<Map<SkillSource, string> | undefined> {
  const { label, kind, location, folder, dir } = source;
  const report = reportTo(context.findings);
  const fail = (problem: string, fix = submodules.map(howToAdd).join(" ") || undefined): undefined =>
    void report("no-such-skill", placeOfSource(source, context.project), label, problem, fix);
  // Collect the findings apart, so that those about unselected skills can be dropped.
  const found: Finding[] = [];
  const walker = createWalker(context.project, disk, reportTo(found), context.walker.usedPatterns);
  const top = walker.root({ path: folder, label: `${label}:` });
  const start = top && walker.find(top, dir ?? ".");
  if (!start?.isFolder) return fail(`It has no folder "${dir ?? "."}".`);

  const isRepository =
    kind !== "path" || [".git", "package.json"].some((name) => fs.existsSync(path.join(folder, name)));
  const name = start === top && isRepository ? lastNamesOf(kind === "path" ? folder : location)[1] : undefined;
  const collection = collectionIn(walker, start, { name, isSkillFolder: dir !== undefined || !isRepository });
  const { chosen, notRun, internal, unmatched } = await choose(collection, source, locked);
  source.modules = notRun.map((module) => ({ name: module.name, source: module.source }));

  const places = new Set([...chosen.keys()].map(({ form, file }) => (form === "package" ? path.dirname(file) : file)));
  const isRelevant = ({ file }: Finding): boolean =>
    !source.skills || foldersUpTo(file, folder).some((each) => places.has(each));
  for (const finding of found.filter(isRelevant)) context.findings.push(finding);
  const advice =
    kind === "git"
      ? "Code from a git source never runs."
      : 'If you trust it, pass --modules to `skillc add`, or set "modules": true in its source.';
  for (const module of notRun) report("module-not-run", module, advice);
  for (const skill of internal) report("internal-skill", skill, skill.name);
  for (const { written, isModule, others } of unmatched)
    isModule
      ? fail(`"${written}" is a module, and is not run.`, advice)
      : fail(`"${written}" matches no skill. ${others}`);
  if (unmatched.length > 0) return undefined;
  if (chosen.size > 0) return chosen;
  if (notRun.length > 0) return fail("No skill was found in it, and its modules are not run.", advice);
  if (internal.length > 0)
    return fail("All its skills are internal.", `Ask for them by name: ${someOf(internal.map((each) => each.name))}.`);
  return fail(
    "No skill was found in it.",
    submodules.length > 0 ? undefined : 'Name the folder that has them, with --dir or "dir".',
  );
}

export async function openLocal(declared: DeclaredSource, context: Context): Promise<Opened | undefined> {
  const { project, disk } = context;
  const { kind, label, location } = declared;
  const report = reportTo(context.findings);
  const isFolder = (folder: string): boolean => disk.stat(folder)?.isDirectory() === true;
  const installedIn = (folder: string): string => path.join(folder, "node_modules", location);
  const holder = kind === "package" && findUp(project.root, (each) => isFolder(installedIn(each)));
  if (holder === undefined) {
    const problem = `The package ${location} is not installed.`;
    return void report("source-unavailable", placeOfSource(declared, project), label, problem, "Install it.");
  }
  const folder = holder ? installedIn(holder) : folderAt(location, project.root, project.root).path;
  if (!isFolder(folder)) return void report("missing-folder", placeOfSource(declared, project), location);
  const source = { ...declared, folder };
  const chosen = await chosenSkills(source, disk, context);
  return { source, skills: chosen && [...chosen.keys()] };
}

/** Runs `work` on a git source's remote. A failure is reported, and gives `undefined`. */
export async function withRemote<Result>(
  source: DeclaredSource,
  project: SourceSettings,
  report: Report,
  work: (remote: Remote) => Promise<Result>,
): Promise<Result | undefined> {
  const { label, location } = source;
  const fail = (problem: string, remedy: string): undefined =>
    void report("source-unavailable", placeOfSource(source, project), label, problem, remedy);
  if (project.offline)
    return fail("It must be fetched, and --offline forbids that.", "Run this once without --offline.");
  const onProgress = (step: string): void => project.onProgress?.(`Fetching ${label}… ${step}`);
  onProgress("");
  try {
    // Git would resolve a relative path from the top of the repository that it runs in.
    const url = isLocalPath(location) ? path.resolve(project.root, location) : fullGitUrl(location);
    return await work({ url, cwd: project.workingRoot ?? project.root, onProgress });
  } catch (error) {
    if (error instanceof Error && "remedy" in error) return fail(error.message, String(error.remedy));
    throw error;
  }
}

/** Downloads a commit into the cache, and returns whether that worked. */
export async function fetchCommit(
  source: DeclaredSource,
  commit: string,
  { project, findings }: Context,
): Promise<boolean> {
  const fetch = async (remote: Remote) =>
    (await import("./download.js")).download(remote, commit, source.ref, cachedCommit(commit));
  return (await withRemote(source, project, reportTo(findings), (remote) => fetch(remote).then(() => true))) === true;
}

/** Whether `exclude` names a path of a commit or a folder above it, from the top or from any folder on the way. */
export function isExcludedPath(label: string, file: string, walker: Walker): boolean {
  const names = file.split("/");
  const upTo = (end: number): string[] => [
    `${label}:${names.slice(0, end).join("/")}`,
    ...names.slice(0, end).map((_, start) => names.slice(start, end).join("/")),
  ];
  return walker.isExcluded(...names.flatMap((_, last) => upTo(last + 1)));
}

/**
 * Opens a git source, fetching the commit only if it is not cached. `locked` is the lock's pin, which may be for an
 * earlier commit if this one `isProposed`.
 */
export async function openGit(
  declared: DeclaredSource,
  commit: string,
  context: Context,
  { locked, isProposed }: { locked?: Pin; isProposed: boolean },
): Promise<Opened | undefined> {
  const { label, ref } = declared;
  const { project, findings } = context;
  const report = reportTo(findings);
  const cached = cachedCommit(commit);
  // Without a lock to compare with, a file that the cache has lost would pass for one that the commit lacks.
  const isMissing = isProposed ? !isIntact(cached) : !fs.existsSync(cached.folder);
  if (isMissing && !(await fetchCommit(declared, commit, context))) return undefined;
  const reportChangedCache = (): undefined =>
    void report("changed-cache", placeOfSource(declared, project), label, cached.folder);
  const rows = readListing(cached);
  if (!rows) return reportChangedCache();

  const pin = { url: urlOf(declared), ref, commit, skills: new Map<string, string>(), forks: new Map() };
  const source: OpenedSource = { ...declared, folder: cached.files, pin };
  const own: Finding[] = [];
  // Use `realDisk`, which records nothing: a commit never changes, so watch mode and diff need not track its files.
  const submodules = submodulesIn(rows, cached, pin.url);
  const known = {
    locked: locked && { nameOf: lockedNames(locked), names: locked.commit === commit ? locked.skills : undefined },
    submodules,
  };
  const chosen = await chosenSkills(source, realDisk, { ...context, findings: own }, known);
  if (!chosen && !isIntact(cached)) return reportChangedCache();
  for (const finding of own) findings.push(finding);
  if (!chosen) return { source };

  const groups = rowsBySkill([...chosen.keys()], rows);
  for (const [skill, name] of chosen) {
    skill.pinned = pinnedOf(skill, groups.get(skill) ?? [], cached, label);
    if (!skill.pinned) return reportChangedCache();
    pin.skills.set(name, skill.pinned.digest);
  }
  for (const [skill, group] of groups) {
    for (const row of skill || !declared.skills ? group.filter((each) => !isFileRow(each)) : []) {
      if (isExcludedPath(label, row[0], context.walker)) continue;
      const submodule = submodules.find((each) => each.path === row[0]);
      if (submodule) report("source-submodule", { file: path.join(cached.files, row[0]) }, howToAdd(submodule));
      else reportOmission(row, cached, skill !== undefined, report);
    }
  }
  return { source, skills: [...chosen.keys()] };
}
