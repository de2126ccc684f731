import { path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { suggest } from "../../../runtime/nearest.js";
import { byName, isSafeName } from "../../../runtime/paths.js";
import type { Disk } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import type { Report } from "../../core/diagnostics/report.js";
import { checkStandInAt } from "../../core/model/damage.js";
import { checkClashes, checkWindowsName } from "../../core/model/names.js";
import { type AgentSources, EXAMPLES_FILE, type Source } from "../../core/model/skill.js";
import type { Project } from "../../core/project/project.js";
import { isIgnoredOutsidePackage, isMarkdown, isModule, stemOf, toName } from "./kinds.js";
import { skillsAcross } from "./skill-dirs.js";
import type { Entry, Walker } from "./walk.js";

const FOLDERS = ["instructions", "skills", "subagents"];

const isPrompt = (entry: Entry): boolean => !entry.isFolder && (isMarkdown(entry.name) || isModule(entry.name));

function toSource({ name, file, real, source }: Entry): Source {
  return { name: stemOf(name), form: isModule(name) ? "module" : "flat", file, real, source };
}

/** Returns the one of `FOLDERS` that a name matches or misspells. Any other entry belongs to the host. */
const reservedNameFor = (name: string): string | undefined => {
  const stem = name.split(".")[0] as string;
  return suggest(stem, FOLDERS, stem.length > 8 ? 2 : 1);
};

function reportConflicts(entries: Entry[], report: Report): Entry[] {
  for (const entry of entries.slice(1)) report("instructions-conflict", entry, (entries[0] as Entry).name);
  return entries;
}

function instructionParts(walker: Walker, folder: Entry): Entry[] {
  return walker.children(folder).filter((entry) => {
    if (isIgnoredOutsidePackage(entry)) return false;
    if (!isPrompt(entry) && !checkStandInAt(entry, walker.report)) {
      const fix = "Put .md files and modules directly in instructions/, and helpers in lib/.";
      walker.report("not-compiled", entry, "This is not a part of the instructions", fix);
    }
    return isPrompt(entry);
  });
}

function subagentsIn(walker: Walker, folder: Entry): AgentSources[] {
  const { report } = walker;
  const folders: Entry[] = [];
  for (const entry of walker.children(folder)) {
    if (isIgnoredOutsidePackage(entry) || entry.name.startsWith(".")) continue;
    if (entry.isFolder) folders.push({ ...entry, name: toName(entry.name) });
    else if (isModule(entry.name)) report("host-subagent", entry);
    else if (!checkStandInAt(entry, report))
      report("not-compiled", entry, "A subagent is a folder", "Move this to <subagent name>/instructions.md.");
  }
  checkClashes(folders, report);
  for (const entry of folders) {
    if (isSafeName(entry.name)) checkWindowsName(entry.name, entry, report);
    else report("invalid-name", entry, entry.name);
  }
  return folders.sort(byName).map((entry) => agentIn(walker, entry));
}

function agentIn(walker: Walker, folder: Entry, root?: { readsOwnSkills: boolean; extra: Entry[] }): AgentSources {
  const { report } = walker;
  const isSettings = (name: string): boolean => !root && stemOf(name) === "agent" && isModule(name);
  const isExamples = (name: string): boolean => /^examples?\.(ya?ml(\.txt)?|json)$/i.test(name);
  const entries = walker.children(folder, (name) => isSettings(name) || isExamples(name) || !!reservedNameFor(name));
  const folders = new Map<string, Entry>();
  const prompts: Entry[] = [];
  for (const entry of entries) {
    if (isExamples(entry.name) && entry.name !== EXAMPLES_FILE) report("near-miss", entry, entry.name, EXAMPLES_FILE);
    const reserved = reservedNameFor(entry.name);
    if (!reserved || isIgnoredOutsidePackage(entry)) continue;
    if (entry.isFolder && entry.name === reserved) folders.set(reserved, entry);
    else if (isPrompt(entry) && stemOf(entry.name) === "instructions") prompts.push(entry);
    else if (entry.isFolder) report("near-miss", entry, `${entry.name}/`, `${reserved}/`);
    else if (entry.name === reserved && checkStandInAt(entry, report)) continue;
    else if (reserved === "instructions") report("near-miss", entry, entry.name, "instructions.md");
    else if (entry.name === reserved) report("near-miss", entry, `The file ${reserved}`, `a folder, ${reserved}/`);
  }
  const readFolder = <Item>(name: string, read: (walker: Walker, folder: Entry) => Item[]): Item[] => {
    const inner = folders.get(name);
    return inner ? read(walker, inner) : [];
  };
  const instructions = [...reportConflicts(prompts, report), ...readFolder("instructions", instructionParts)];
  if (instructions.length === 0) report("no-instructions", folder);
  const own = root?.readsOwnSkills === false ? undefined : folders.get("skills");
  const settings = entries.filter((entry) => !entry.isFolder && isSettings(entry.name));
  return {
    name: folder.name,
    instructions: instructions.map(toSource),
    skills: skillsAcross(walker, own, root?.extra ?? []),
    settings: reportConflicts(settings, report).map(toSource)[0],
    examples: entries.find((entry) => !entry.isFolder && entry.name === EXAMPLES_FILE),
    subagents: readFolder("subagents", subagentsIn),
  };
}

/** Guesses what a folder really is, when it was given as the agent folder and has no sources. */
function guessFolderKind(folder: string, disk: Disk): string | undefined {
  const has = (...names: string[]): boolean => disk.stat(path.join(folder, ...names)) !== undefined;
  if (has(SKILL_FILE)) return "one skill";
  const names = attempt(() => disk.list(folder).map(({ name }) => name)) ?? [];
  return path.basename(folder) === "skills" || names.some((name) => has(name, SKILL_FILE))
    ? "a skill folder"
    : undefined;
}

/** Finds every source of the project. Runs nothing. */
export function discover(
  project: Pick<Project, "root" | "agent" | "skillDirs" | "sources" | "readsOwnSkills">,
  walker: Walker,
  disk: Disk,
): AgentSources {
  const { report } = walker;
  const extra = project.skillDirs.flatMap((folder) => {
    const entry = walker.root(folder);
    if (!entry) report("missing-folder", { file: folder.path }, folder.label);
    return entry ?? [];
  });
  const folder = walker.root(project.agent);
  if (folder) {
    const agent = agentIn(walker, folder, { readsOwnSkills: project.readsOwnSkills, extra });
    const isEmpty = agent.instructions.length + agent.skills.length + agent.subagents.length === 0;
    const kind = isEmpty && guessFolderKind(folder.real, disk);
    if (kind) report("wrong-folder", folder, kind);
    return agent;
  }
  const name = path.basename(project.agent.path);
  return { name, instructions: [], skills: skillsAcross(walker, undefined, extra), settings: undefined, subagents: [] };
}
