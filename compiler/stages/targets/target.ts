/** What the two kinds of target, a folder and a Markdown file, have in common. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { realPath, relativeTo } from "../../base/fs/paths.js";
import type { Report } from "../../core/diagnostics/report.js";
import { CONFIG_FILE, type Project } from "../../core/project/project.js";
import type { Written } from "../output/write.js";

export interface TargetOptions {
  /** Report each difference from the plan. */
  check?: boolean;
  /** Overwrite hand edits. */
  force?: boolean;
}

export interface TargetContext extends TargetOptions {
  project: Project;
  report: Report;
  /** Returns the path that messages show for a source file. */
  nameOf(file: string): string;
}

export interface PreparedTarget {
  /** The target's path as the config writes it. */
  path: string;
  /** Writes the target. The returned paths are relative to the target, or to a Markdown target's folder. */
  write(): Promise<Written>;
}

/** The relative path from a target's folder to the agent folder. The target records it as its owner. */
export const pathToAgent = (folder: string, { agent }: Project): string => relativeTo(folder, realPath(agent.path));

/**
 * Reports a target that another agent wrote, because the two would remove each other's files. If that agent no longer
 * exists, this one takes the target over.
 */
export function checkOwner(file: string, folder: string, recorded: string | undefined, context: TargetContext): void {
  const { project, force, report } = context;
  if (force || recorded === undefined || recorded === pathToAgent(folder, project)) return;
  const [other, root] = [path.resolve(folder, recorded), realPath(project.root)];
  const isOtherProject = path.dirname(other) !== root && fs.existsSync(path.join(other, "..", CONFIG_FILE));
  if (isOtherProject || fs.existsSync(other)) report("target-taken", { file }, relativeTo(root, other));
}
