import { path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { lstatOf, namesIn, realDisk } from "../../base/fs/disk.js";
import { isJunk } from "../../base/fs/junk.js";
import { isInside } from "../../base/fs/paths.js";
import { isIgnored, trackedIn } from "../../base/git/git.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import { fileListAt, withFileList } from "../../core/model/file-list.js";
import { TARGET_RECORD } from "../../core/model/output-files.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { formatterAdvice } from "../../core/project/generated-paths.js";
import { type Change, pathOf, type Step } from "../output/change.js";
import { modeFix } from "../output/checkout.js";
import { differenceOf } from "../output/compare.js";
import { foldCase } from "../output/guard.js";
import { reportIgnored } from "../output/ignored.js";
import { isUpToDate, surveyFolder } from "../output/survey.js";
import type { PlacedTarget } from "./places.js";
import { checkOwner, pathToAgent, type TargetContext } from "./target.js";

/** The name of the skill or subagent that a path in a target belongs to. */
const nameAt = (file: string): string => foldCase(file.replace(/\/.*|\.md$/s, ""));

/** Lists what is at `name` in a folder and below it. A symlink, or a folder that `enters` declines, is listed as it is. */
const pathsAt = (folder: string, name: string, enters: (name: string) => boolean): string[] =>
  enters(path.basename(name)) && lstatOf(path.join(folder, name))?.isDirectory()
    ? namesIn(path.join(folder, name)).flatMap((inner) => pathsAt(folder, `${name}/${inner}`, enters))
    : [name];

/** Finds hand-written skills or subagents that have the name of a generated one, by path or by frontmatter. */
function clashingNames({ real, kind }: PlacedTarget, files: PlannedFile[], owned: Set<string>): [string, string][] {
  const planned = new Map(files.map((file) => [file.path, file]));
  const names = new Set(files.map((file) => nameAt(file.path)));
  // Claude Code also finds subagents in subfolders, where only the frontmatter names them.
  const entries = namesIn(real).flatMap((name) =>
    pathsAt(real, name, (each) => kind !== "skills" && !each.startsWith(".")),
  );
  return entries.flatMap((entry) => {
    const main = kind === "skills" ? `${entry}/${SKILL_FILE}` : entry;
    const file = planned.get(main);
    if (owned.has(main) || !main.endsWith(".md") || !realDisk.stat(path.join(real, main))?.isFile()) return [];
    // A file that matches the plan counts as generated, even if the file list has been lost.
    if (file && !differenceOf(file, real)) return [];
    const yaml = splitFrontmatter(sourceText(path.join(real, main)))?.yaml ?? "";
    const declared = /^name:[ \t]*["']?([^\s"']+)/m.exec(yaml)?.[1] ?? "";
    const name = [entry.includes("/") ? "" : nameAt(main), foldCase(declared)].find((each) => names.has(each));
    return name ? [[main, name]] : [];
  });
}

/** Finds files that someone has put into generated skills. What a script may have left there counts only if git tracks it. */
function addedFiles(folder: string, files: PlannedFile[], owned: Set<string>): string[] {
  const planned = new Set(files.map((file) => file.path));
  const skills = new Set(files.map((file) => file.path.replace(/\/.*/s, "")));
  const added = [...skills]
    .flatMap((name) => pathsAt(folder, name, (each) => !isJunk(each)))
    .filter((name) => !skills.has(name) && !planned.has(name) && !owned.has(name));
  const tracked = added.length > 0 ? [...trackedIn(folder)] : [];
  return added.filter((name) => {
    const file = path.join(folder, name);
    return tracked.some((each) => isInside(each, file)) || !(isJunk(path.basename(name)) || isIgnored(file, folder));
  });
}

/** Plans a target folder. Without `files`, it is a former target, from which all that skillc wrote is removed. */
export function prepareFolder(target: PlacedTarget, files: PlannedFile[] | undefined, context: TargetContext): Change {
  const { project, report, check, force } = context;
  const record = fileListAt(TARGET_RECORD);
  const tree = files ? withFileList(files, record, pathToAgent(target.real, project)) : { files: [], record };
  const survey = surveyFolder(tree, target.real);
  const at = (name: string) => ({ file: path.join(target.path, name) });
  const origins = new Map(tree.files.map(({ path: name, origin }) => [name, origin && context.nameOf(origin)]));

  checkOwner(at(TARGET_RECORD).file, target.real, survey.agent, context);
  reportIgnored(target.path, TARGET_RECORD, files ?? [], report);
  const clashes = new Map(clashingNames(target, files ?? [], survey.owned));
  const clashing = new Set(clashes.values());
  for (const [file, name] of clashes) {
    const source = origins.get(files?.find((each) => nameAt(each.path) === name)?.path ?? "");
    report("target-clash", at(file), `the name "${name}", which it has by its path or frontmatter,`, source);
  }
  for (const name of survey.obstacles.filter((each) => !clashing.has(nameAt(each))))
    report("target-clash", at(name), "this path", origins.get(name));
  for (const name of force ? [] : survey.edited)
    report("target-edited", at(name), "This file", origins.get(name), formatterAdvice(project));

  function staleness(step: Step): string | undefined {
    if (typeof step === "string") return lstatOf(at(step).file) && "is no longer generated from the sources";
    return isUpToDate(step, target.real, record) ? undefined : differenceOf(step, target.real);
  }
  for (const step of check && clashes.size === 0 ? survey.steps : []) {
    const [name, difference, source] = [pathOf(step), staleness(step), origins.get(pathOf(step))];
    if (difference && !survey.edited.includes(name))
      report(
        "stale-output",
        at(name),
        `This file ${difference}${source ? ` (from ${source})` : ""}.`,
        modeFix(difference, at(name).file, project.root),
      );
  }
  for (const name of check && files && target.kind === "skills" ? addedFiles(target.real, files, survey.owned) : []) {
    const fix = "Move it into the skill's source, where it is reviewed, or delete it.";
    report("stale-output", at(name), "A build would not write this file, and it is inside a generated skill.", fix);
  }
  return survey;
}
