/** Resolves the targets' real paths, and checks that skillc may write there. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, namesIn, rawTextOf, realDisk } from "../../base/fs/disk.js";
import { destinationOf, isInside, realPath, relativeTo, repositoryOf } from "../../base/fs/paths.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfText } from "../../core/diagnostics/source-text.js";
import type { Plan, PlannedFile } from "../../core/model/plan.js";
import { CONFIG_FILE, type Target } from "../../core/project/project.js";
import { overlapWithSources, sourceFilesOf } from "../../core/project/source-places.js";
import { otherFormOf } from "./limits.js";
import type { TargetSettings } from "./target.js";

export interface PlacedTarget extends Target {
  /** The path with symlinks resolved, even those whose target does not exist yet. */
  real: string;
  /** Whether the config no longer lists it. */
  isFormer: boolean;
}

const overlaps = (one: string, other: string): boolean => isInside(one, other) || isInside(other, one);

/** Follows a symlink that git checked out as a plain file holding a path, if that path is another target. */
function throughLinkFile(file: string, { targets }: TargetSettings): string {
  const isSmall = (realDisk.stat(file)?.size ?? 0) < 256;
  const named = path.resolve(file, "..", (isSmall && rawTextOf(file)) || ".");
  return named !== path.dirname(file) && targets.some((each) => each.path === named) ? named : file;
}

function problemWith(target: PlacedTarget, project: TargetSettings, sourceFiles: string[]): string | undefined {
  const { real, kind } = target;
  const root = realPath(project.root);
  const top = repositoryOf(root) ?? root;
  if (!isInside(real, top)) return `lies outside the ${repositoryOf(root) ? "repository" : "project folder"}`;
  if (relativeTo(top, real).toLowerCase().split("/").includes(".git")) return "lies in .git";
  if (project.outs.some((out) => isInside(real, realPath(out)))) return "lies in the output folder";
  const overlap = overlapWithSources(real, project);
  if (overlap) return overlap;
  if (isInside(realPath(project.out), real)) return "holds the output folder";
  const source = sourceFiles.find((file) => isInside(realPath(file), real));
  if (source) return `is also a source: the build reads it as ${relativeTo(project.root, source)}`;
  const isFolder = realDisk.stat(real)?.isDirectory();
  if (isFolder === (kind === "instructions")) return isFolder ? "is a folder" : "is neither a folder nor Markdown";
  return undefined;
}

/** Returns the targets that may be written, then the `former` that may be cleared. Each place comes only once. */
export function placeTargets(plan: Plan, project: TargetSettings, former: Target[], report: Report): PlacedTarget[] {
  const sourceFiles = [...sourceFilesOf(plan, project), ...(plan.moduleReads?.files ?? [])];
  const placed: PlacedTarget[] = [];
  for (const each of [...project.targets, ...former]) {
    const isFormer = former.includes(each);
    const target = { ...each, isFormer, real: destinationOf(throughLinkFile(each.path, project)) };
    const other = placed.find(({ real }) => overlaps(real, target.real));
    if (other?.real === target.real && other.kind === target.kind) continue;
    const problem = problemWith(target, project, sourceFiles) ?? (other && `overlaps the target ${other.label}`);
    const config = path.join(project.root, CONFIG_FILE);
    const place = () => placeOfText(config, JSON.stringify(each.label));
    const form = !isFormer && !problem && otherFormOf(each);
    if (form) report("invalid-target", place(), each.label, `would not be read: ${form.reads}`, `Use ${form.instead}.`);
    else if (!problem) placed.push(target);
    else if (!isFormer) report("invalid-target", place(), each.label, problem);
  }
  return placed;
}

/** Leaves out each skill that a symlink here, of any name, brings from its copy in another target. Installers make such links. */
export function withoutLinked(files: PlannedFile[], target: PlacedTarget, all: PlacedTarget[]): PlannedFile[] {
  const others = all.filter((each) => each !== target && !each.isFormer && each.kind === target.kind);
  const destinations = namesIn(target.real)
    .map((name) => path.join(target.real, name))
    .filter((place) => lstatOf(place)?.isSymbolicLink())
    .map((link) => destinationOf(link))
    .filter((place) => others.some(({ real }) => path.dirname(place) === real));
  const linked = new Set(destinations.map((place) => path.basename(place)));
  return files.filter((file) => !linked.has(file.path.slice(0, file.path.indexOf("/"))));
}
