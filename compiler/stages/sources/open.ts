/** Finds the skills that the config selects from a source's files, and opens a package or a folder. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Disk } from "../../base/fs/disk.js";
import { findUp, foldersUpTo } from "../../base/fs/paths.js";
import { lastNamesOf } from "../../base/git/git-url.js";
import type { GitFiles } from "../../base/git/gitignore.js";
import { someOf } from "../../base/text/text.js";
import { type Finding, type Place, reportTo } from "../../core/diagnostics/report.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import { fileInSource, rootOf, type SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, OpenedSource } from "../../core/model/source.js";
import { folderAt, type Project } from "../../core/project/project.js";
import { choose, type Locked } from "../discover/choose.js";
import { collectionIn } from "../discover/collection.js";
import { createWalker, isExcludedPath, type Walker, type WalkSettings } from "../discover/walk.js";
import { howToAdd, type Submodule } from "./submodules.js";

export type SourceSettings = WalkSettings &
  Pick<
    Project,
    | "configFiles"
    | "defaultAgent"
    | "profile"
    | "sources"
    | "offline"
    | "onProgress"
    | "include"
    | "committed"
    | "workingRoot"
  >;

export interface Context {
  project: SourceSettings;
  walker: Walker;
  gitFiles: GitFiles;
  findings: Finding[];
}

export interface Opened {
  source: OpenedSource;
  /** Absent if the source has errors, which have been reported. */
  skills?: SkillSource[];
  /** Its forks, also those that this profile does not take. */
  copies?: SkillSource[];
}

export function placeOfSource({ label }: Pick<DeclaredSource, "label">, { configFiles }: SourceSettings): Place {
  const places = configFiles.map((file) => placeOfKey(file, label));
  // A source that is being added is in no file yet.
  return places.find(({ line, column }) => line !== 1 || column !== 1) ?? { file: configFiles[0] as string };
}

/** Maps each selected skill to the name that it has in the source. */
export async function chosenSkills(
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
  const { chosen, notRun, internal, unmatched: all } = await choose(collection, source, locked);
  // What one profile lacks, another may have.
  const isForOthers = (written: string): boolean =>
    source.isChoiceShared || (source.isPerProfile === true && !source.skills?.includes(written));
  const unmatched = all.filter(({ written }) => !isForOthers(written));
  // A skill that is asked for by name is also searched for where `exclude` counts from another folder.
  const listed = new Set(collection.listed.map(({ file }) => file));
  for (const skill of context.project.profile === undefined ? [] : chosen.keys())
    if (!listed.has(skill.file) && isExcludedPath(`${label}:`, fileInSource(skill), walker)) chosen.delete(skill);
  source.home = {
    prefix: `${label}:`,
    folder,
    skills: new Set([...collection.listed, ...chosen.keys()].map(({ file }) => file)),
  };
  source.modules = notRun.map((module) => ({ name: module.name, source: module.source }));

  const places = new Set([...chosen.keys()].map(rootOf));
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
  if (chosen.size > 0 || source.isChoiceShared || source.skills?.length === 0) return chosen;
  if (notRun.length > 0) return fail("No skill was found in it, and its modules are not run.", advice);
  if (internal.length > 0)
    return fail("All its skills are internal.", `Ask for them by name: ${someOf(internal.map((each) => each.name))}.`);
  return fail(
    "No skill was found in it.",
    submodules.length > 0 ? undefined : 'Name the folder that has them, with --dir or "dir".',
  );
}

export async function openLocal(declared: DeclaredSource, context: Context): Promise<Opened | undefined> {
  const { project } = context;
  const { disk } = context.gitFiles;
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
