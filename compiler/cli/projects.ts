/** Runs a command on every project of a workspace. */

import { path } from "../../runtime/adapters/node-builtins.js";
import { UsageError } from "../base/fs/errors.js";
import type { Diagnostic } from "../core/diagnostics/diagnostic.js";
import { seenFrom } from "../core/diagnostics/formats.js";
import { findProject } from "../core/project/project.js";
import { projectsAt } from "../core/project/workspace.js";

export interface Workspace {
  root: string;
  /** `name` is the project's folder relative to `root`, and `cwd` the same as an absolute path. */
  projects: { name: string; cwd: string }[];
}

/** Returns the workspace whose root the command runs in, unless its only project is the root, or a folder is named. */
export function openWorkspace({ agent, all }: { agent?: string; all?: boolean }): Workspace | undefined {
  if (agent !== undefined && all) throw new UsageError("bad-call", "Give a folder or --all, and not both.");
  if (agent !== undefined) return undefined;
  const { root } = findProject({});
  const projects = projectsAt(root).map((name) => ({ name, cwd: path.join(root, name) }));
  return projects.some(({ name }) => name !== ".") ? { root, projects } : undefined;
}

/** Joins the diagnostics of several projects, with paths relative to `root`. What they share comes once. */
export function joinDiagnostics(root: string, runs: { diagnostics: Diagnostic[]; root: string }[]): Diagnostic[] {
  const all = runs.flatMap((run) => seenFrom(root, run));
  const keyOf = ({ code, severity, message, file, line, column }: Diagnostic): string =>
    JSON.stringify([code, severity, message, file, line, column]);
  return [...new Map(all.map((each) => [keyOf(each), each])).values()];
}
