/** Runs a command on every project of a workspace. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { rawTextOf } from "../base/fs/disk.js";
import { UsageError } from "../base/fs/errors.js";
import { type Diagnostic, keyOfDiagnostic } from "../core/diagnostics/diagnostic.js";
import { seenFrom } from "../core/diagnostics/formats.js";
import { CONFIG_FILE, findProject, PNPM_FILE, type ProjectOptions } from "../core/project/project.js";

export interface Workspace {
  root: string;
  /** `name` is the project's folder relative to `root`, and `cwd` the same as an absolute path. */
  projects: { name: string; cwd: string }[];
}

/** Spares a single project the loading of the parsers. `\u` is the only other way to spell a key in JSON. */
const mayListProjects = (root: string): boolean =>
  [PNPM_FILE, "package.json", CONFIG_FILE].some((name) => {
    const text = rawTextOf(path.join(root, name));
    return text !== undefined && (name === PNPM_FILE || /"workspaces"|"projects"|\\u/.test(text));
  });

/** Returns the workspace whose root the command runs in, unless its only project is the root, or a folder is named. */
export async function openWorkspace({
  agent,
  all,
  profile,
}: ProjectOptions & { all?: boolean }): Promise<Workspace | undefined> {
  if (agent !== undefined && all) throw new UsageError("bad-call", "Give a folder or --all, and not both.");
  if (agent !== undefined) return undefined;
  const { root } = findProject({});
  if (!mayListProjects(root)) return undefined;
  const { projectsAt } = await import("../core/project/workspace.js");
  const projects = projectsAt(root, profile).map((name) => ({ name, cwd: path.join(root, name) }));
  return projects.some(({ name }) => name !== ".") ? { root, projects } : undefined;
}

/** Joins the diagnostics of several projects, with paths relative to `root`. What they share comes once. */
export function joinDiagnostics(root: string, runs: { diagnostics: Diagnostic[]; root: string }[]): Diagnostic[] {
  const all = runs.flatMap((run) => seenFrom(root, run));
  return [...new Map(all.map((each) => [keyOfDiagnostic(each), each])).values()];
}
