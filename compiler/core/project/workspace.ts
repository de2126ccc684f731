/** Lists the projects of a repository: those in the root config's `projects`, or else its workspace's packages. */

import glob from "fast-glob";
import picomatch from "picomatch";
import { path } from "../../../runtime/adapters/node-builtins.js";
import { isRecord } from "../../../runtime/fields.js";
import { compareText } from "../../../runtime/paths.js";
import { namesIn, rawTextOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { positionAt } from "../../base/text/text.js";
import { parseYaml, yamlProblem } from "../../base/text/yaml.js";
import { failureOf } from "../diagnostics/diagnostic.js";
import { type Finding, type Report, reportTo } from "../diagnostics/report.js";
import { placeOfKey } from "../diagnostics/source-text.js";
import { flatten, profilesIn, type Settings } from "./layers.js";
import { AGENT_PART, CONFIG_FILE, DEFAULT_PROFILE, PNPM_FILE } from "./project.js";
import { resolveConfig } from "./resolve-config.js";
import { layersAt, listIn, settingsIn } from "./settings.js";

/** The working tree or a commit. Paths are absolute. */
export interface Files {
  read(file: string): string | undefined;
  list(folder: string): string[];
}

export const WORKING_TREE: Files = { read: rawTextOf, list: namesIn };

export const settingsAt = (folder: string, { read }: Files): Settings =>
  flatten(layersAt(path.join(folder, CONFIG_FILE), read));

const tidy = (pattern: string): string => pattern.replace(/^(!?)(?:\.\/)+/, "$1").replace(/\/+$/, "");

function patternsIn(root: string, files: Files): { patterns: string[]; isListed: boolean } {
  const { read } = files;
  const { projects } = settingsAt(root, files);
  if (projects) return { patterns: listIn(projects).map(tidy), isListed: true };
  const pnpm = attempt(() => parseYaml(read(path.join(root, PNPM_FILE)) ?? ""));
  const workspace =
    isRecord(pnpm) && pnpm.packages ? pnpm : settingsIn(read(path.join(root, "package.json"))).workspaces;
  return { patterns: listIn(isRecord(workspace) ? workspace.packages : workspace).map(tidy), isListed: false };
}

export function hasAgent(folder: string, files: Files): boolean {
  if (files.list(path.join(folder, "agent")).some((name) => AGENT_PART.test(name))) return true;
  const { agent, skillDirs, sources } = settingsAt(folder, files);
  return Boolean(agent || skillDirs || sources);
}

/** Returns the projects at `root` in order, by their relative paths. `foldersFor` lists the folders that may match. */
export function projectsIn(root: string, files: Files, foldersFor: (patterns: string[]) => string[]): string[] {
  const { patterns, isListed } = patternsIn(root, files);
  const wanted = patterns.filter((each) => each && !each.startsWith("!"));
  const ignore = [...patterns.flatMap((each) => (each.startsWith("!") ? each.slice(1) : [])), "**/node_modules/**"];
  const members =
    wanted.length > 0 ? foldersFor(wanted).filter((name) => picomatch.isMatch(name, wanted, { ignore })) : [];
  const isPackage = (name: string): boolean => isListed || files.list(path.join(root, name)).includes("package.json");
  return [...new Set([".", ...members.filter(isPackage).sort(compareText)])].filter((name) =>
    hasAgent(path.join(root, name), files),
  );
}

function checkPnpmFile(file: string, report: Report): void {
  const text = rawTextOf(file) ?? "";
  try {
    parseYaml(text);
  } catch (error) {
    const { reason, offset } = yamlProblem(error);
    const fix = "Correct it, since it lists the workspace's projects.";
    report("invalid-config", { file, ...positionAt(text, offset) }, `This is not valid YAML: ${reason}.`, fix);
  }
}

export const hasProfile = (folder: string, profile: string | undefined, files: Files): boolean =>
  profile === undefined || profile === DEFAULT_PROFILE || profilesIn(settingsAt(folder, files)).includes(profile);

/**
 * Lists the projects in the working tree, or those that have `profile` if any does. Throws if the root's settings are
 * wrong, since a project may then be missed.
 */
export function projectsAt(root: string, profile?: string): string[] {
  const options = { cwd: root, onlyDirectories: true, followSymbolicLinks: false, suppressErrors: true };
  const names = projectsIn(root, WORKING_TREE, (all) => glob.sync(all, { ...options, ignore: ["**/node_modules"] }));
  const file = path.join(root, CONFIG_FILE);
  const findings: Finding[] = [];
  const config = rawTextOf(file) === undefined ? {} : resolveConfig(file, reportTo(findings)).config;
  if (!config?.projects) checkPnpmFile(path.join(root, PNPM_FILE), reportTo(findings));
  for (const pattern of config?.projects?.map(tidy).filter((each) => !each.startsWith("!")) ?? []) {
    if (names.some((name) => name === (pattern || ".") || picomatch.isMatch(name, pattern || "."))) continue;
    const problem = `"${pattern}" in "projects" matches no folder that has an agent.`;
    reportTo(findings)("invalid-config", placeOfKey(file, "projects"), problem);
  }
  const usesRoot = (name: string): boolean =>
    layersAt(path.join(root, name, CONFIG_FILE), rawTextOf).some((layer) => layer.file === file);
  const isUnused = names.length > 0 && !names.some(usesRoot);
  for (const key of (["protect", "knownHosts"] as const).filter((each) => isUnused && config?.[each])) {
    const problem = `"${key}" has no effect here, since this folder has no agent. Have each project's config extend this file.`;
    reportTo(findings)("invalid-config", placeOfKey(file, key), problem);
  }
  if (findings.length > 0) throw failureOf(findings, root);
  const chosen = names.filter((name) => hasProfile(path.join(root, name), profile, WORKING_TREE));
  return chosen.length > 0 ? chosen : names;
}
