import { path } from "../../runtime/adapters/node-builtins.js";
import { isInside, realPath } from "../util/disk.js";
import { UsageError } from "../model/skill.js";
import type { Project } from "../project/project.js";

/** Refuses an output folder that holds the sources or lies among them. */
export function guardSources(target: string, project: Project): void {
  const out = realPath(target);
  const [root, agent] = [realPath(project.root), realPath(project.agent.path)];
  const read = ["skills", "instructions", "subagents", "lib"].map((name) => path.join(agent, name));
  // Where the agent folder is the project folder, the default output is inside it.
  const sources = [...read, ...project.skillDirs.map((folder) => folder.path), ...(agent === root ? [] : [agent])];
  const refuse = (problem: string): never => {
    throw new UsageError("unsafe-output", `${target} ${problem}. Choose another place for the output.`);
  };
  for (const source of sources.map(realPath)) {
    if (isInside(source, out)) refuse("holds the sources");
    if (isInside(out, source)) refuse("is among the sources");
  }
  if (isInside(root, out)) refuse("holds the project");
}
