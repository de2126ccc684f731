/** Says where a project's sources are, for the code that reads them or must not overwrite them. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { everyAgent } from "../../../runtime/manifest.js";
import { isFolder, rawTextOf } from "../../base/fs/disk.js";
import { findUp, isInside, realPath, repositoryOf } from "../../base/fs/paths.js";
import type { Plan } from "../model/plan.js";
import { folderAt, LOCK_FILE, PNPM_FILE, type Project } from "./project.js";

export type SourcePlaces = Pick<Project, "root" | "configFiles" | "agent" | "out" | "outs" | "skillDirs" | "sources">;

export const hasSources = (project: SourcePlaces): boolean =>
  isFolder(project.agent.path) || project.skillDirs.length + project.sources.length > 0;

/** The folders of `skillDirs` and of path sources. */
export const localSkillFolders = ({ root, skillDirs, sources }: SourcePlaces): string[] => [
  ...skillDirs.map((folder) => folder.path),
  ...sources
    .filter(({ kind }) => kind === "path")
    .map(({ location, dir = "." }) => path.join(folderAt(location, root, root).path, dir)),
];

const isWorkspace = (folder: string): boolean =>
  fs.existsSync(path.join(folder, PNPM_FILE)) ||
  /"workspaces"\s*:/.test(rawTextOf(path.join(folder, "package.json")) ?? "");

/** The top of the project's repository. A container often has no .git, and there the workspace stands in. */
export const topOf = (root: string): string => repositoryOf(root) ?? findUp(root, isWorkspace) ?? root;

export const ownTop = (root: string): string => realPath(topOf(root));

/** Returns a test of whether a real folder is in the project's repository, and not in a submodule or installed package. */
export function ownFolderTest(root: string): (folder: string) => boolean {
  const top = ownTop(root);
  const known = new Map([[top, true]]);
  return function isOwn(folder): boolean {
    const answer =
      known.get(folder) ??
      (isInside(folder, top) &&
        path.basename(folder) !== "node_modules" &&
        isOwn(path.dirname(folder)) &&
        !fs.existsSync(path.join(folder, ".git")));
    known.set(folder, answer);
    return answer;
  };
}

/** Returns the path of evals.yaml for the subagent at `names`, or for the root agent if `names` is empty. */
export const evalsFile = ({ agent }: SourcePlaces, names: string[]): string =>
  path.join(agent.path, ...names.flatMap((name) => ["subagents", name]), "evals.yaml");

/** Describes how a real path overlaps the folders that a build reads, if it does. */
export function overlapWithSources(place: string, project: SourcePlaces): string | undefined {
  const [root, agent] = [realPath(project.root), realPath(project.agent.path)];
  const agentParts = ["skills", "instructions", "subagents", "lib"].map((name) => path.join(agent, name));
  // Skip a path source that contains the whole project, because it contains the output too.
  const others = localSkillFolders(project).filter((folder) => !isInside(root, realPath(folder)));
  const sources = [
    ...agentParts,
    ...others,
    ...project.skillDirs.map((folder) => folder.path),
    // Where the agent folder is the project folder, the default output is inside it.
    ...(agent === root ? [] : [agent]),
  ];
  for (const source of sources.map(realPath)) {
    if (isInside(source, place)) return "holds the sources";
    if (isInside(place, source)) return "is among the sources";
  }
  return isInside(root, place) ? "holds the project" : undefined;
}

/** Lists the files that a plan was compiled from, by the paths that the author uses. */
export function sourceFilesOf(plan: Plan, { root, configFiles }: SourcePlaces): string[] {
  const prompts = everyAgent(plan.manifest).flatMap(({ agent }) => agent.instructions.map(({ source }) => source));
  return [
    ...[...configFiles, LOCK_FILE, ...prompts].map((name) => path.resolve(root, name)),
    ...plan.files.flatMap(({ origin }) => origin ?? []),
    ...plan.moduleInputs,
    ...plan.included,
  ];
}
