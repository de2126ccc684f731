/** What the two kinds of target, a folder and a Markdown file, have in common. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { realPath, relativeTo } from "../../base/fs/paths.js";
import type { Report } from "../../core/diagnostics/report.js";
import { CONFIG_FILE, type Project } from "../../core/project/project.js";
import type { SourcePlaces } from "../../core/project/source-places.js";

export interface TargetOptions {
  /** Report each difference from the plan. */
  check?: boolean;
  /** Overwrite hand edits. */
  force?: boolean;
}

export type TargetSettings = Pick<Project, "targets"> & SourcePlaces;

export interface TargetContext extends TargetOptions {
  project: TargetSettings;
  report: Report;
  /** Returns the path that messages show for a source file. */
  nameOf(file: string): string;
}

/** The relative path from a target's folder to the agent folder. The target records it as its owner. */
export const pathToAgent = (folder: string, { agent }: TargetSettings): string =>
  relativeTo(folder, realPath(agent.path));

/** Reports a target that another agent wrote, unless that one is gone. The two would remove each other's files. */
export function checkOwner(file: string, folder: string, recorded: string | undefined, context: TargetContext): void {
  const { project, force, report } = context;
  if (force || recorded === undefined || recorded === pathToAgent(folder, project)) return;
  const [other, root] = [path.resolve(folder, recorded), realPath(project.root)];
  const isOtherProject = path.dirname(other) !== root && fs.existsSync(path.join(other, "..", CONFIG_FILE));
  if (isOtherProject || fs.existsSync(other)) report("target-taken", { file }, relativeTo(root, other));
}
