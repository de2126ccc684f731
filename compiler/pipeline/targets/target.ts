/** What the two kinds of target, a folder and a Markdown file, have in common. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import type { Report } from "../../diagnostics/codes.js";
import type { Written } from "../../output/write.js";
import { CONFIG_FILE, type Project } from "../../project/project.js";
import { realPath, relativeTo } from "../../util/disk.js";

export interface TargetOptions {
  /** Report each difference from the plan. */
  check?: boolean;
  /** Give up hand edits. */
  force?: boolean;
}

export interface TargetContext extends TargetOptions {
  project: Project;
  report: Report;
  /** What a message calls a source file. */
  nameOf(file: string): string;
}

export interface PreparedTarget {
  /** As the config has it. */
  path: string;
  /** The paths that it gives count from the target, or for a Markdown file from its folder. */
  write(): Promise<Written>;
}

/** The way from a target's folder to the agent folder, which the target records. */
export const wayToAgent = (folder: string, { agent }: Project): string => relativeTo(folder, realPath(agent.path));

/** Two agents that shared a target would remove each other's files. One that has moved away has left it to this one. */
export function checkOwner(file: string, folder: string, recorded: string | undefined, context: TargetContext): void {
  const { project, force, report } = context;
  if (force || recorded === undefined || recorded === wayToAgent(folder, project)) return;
  const [other, root] = [path.resolve(folder, recorded), realPath(project.root)];
  const isOtherProject = path.dirname(other) !== root && fs.existsSync(path.join(other, "..", CONFIG_FILE));
  if (isOtherProject || fs.existsSync(other)) report("target-taken", { file }, relativeTo(root, other));
}
