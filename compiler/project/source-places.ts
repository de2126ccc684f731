/** Where a project's sources are, for whatever must not write over them. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { everyAgent } from "../../runtime/manifest.js";
import type { Plan } from "../model/plan.js";
import { isInside, realPath } from "../util/disk.js";
import { CONFIG_FILE, LOCK_FILE, localSkillFolders, type Project } from "./project.js";

/** How a real path meets the folders that a build reads, if it does. */
export function overlapWithSources(place: string, project: Project): string | undefined {
  const [root, agent] = [realPath(project.root), realPath(project.agent.path)];
  const read = ["skills", "instructions", "subagents", "lib"].map((name) => path.join(agent, name));
  // A path source may hold the whole project, and so its output.
  const others = localSkillFolders(project).filter((folder) => !isInside(root, realPath(folder)));
  const sources = [
    ...read,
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

/** The files that a plan was made from, by the paths that their author knows. */
export function sourceFilesOf(plan: Plan, { root }: Project): string[] {
  const prompts = everyAgent(plan.manifest).flatMap(({ agent }) => agent.instructions.map(({ source }) => source));
  return [
    ...[CONFIG_FILE, LOCK_FILE, ...prompts].map((name) => path.resolve(root, name)),
    ...plan.files.flatMap(({ origin }) => origin ?? []),
    ...plan.moduleInputs,
  ];
}
