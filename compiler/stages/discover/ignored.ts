import { path } from "../../../runtime/adapters/node-builtins.js";
import { memoized } from "../../base/fs/memoized.js";
import { isInside, realPath, relativeTo, repositoryOf } from "../../base/fs/paths.js";
import { trackedIn } from "../../base/git/git.js";
import { type GitFiles, type Hidden, readIgnoreRules } from "../../base/git/gitignore.js";
import type { Report } from "../../core/diagnostics/report.js";
import { isNeverShipped } from "../../core/model/names.js";
import { fileInSource, type SkillSource } from "../../core/model/skill.js";
import type { Project } from "../../core/project/project.js";
import { ownTop, topOf } from "../../core/project/source-places.js";

type Settings = Pick<Project, "root" | "include" | "committed">;
type Sibling = SkillSource["siblings"][number];

/** A package manager, and not the user, decides what is in node_modules. */
const isInstalled = (file: string): boolean => file.includes(`${path.sep}node_modules${path.sep}`);

/** Whether `include` names the file or a folder above it, by its path in the project or in the skills' folder. */
function isIncluded(skill: SkillSource, { path: inSkill }: Sibling, { include }: Settings): boolean {
  const parts = `${path.posix.dirname(fileInSource(skill))}/${inSkill}`.split("/");
  const start = parts.length - inSkill.split("/").length - (skill.category?.split("/").length ?? 0) - 1;
  const paths = parts.flatMap((_, last) => [0, Math.max(0, start)].map((first) => parts.slice(first, last + 1)));
  return include.some(({ matches }) => paths.some((each) => each.length > 0 && matches(each.join("/"))));
}

/** Returns where the search for .gitignore files ends if there is no repository: at the workspace or project, or at the skill. */
function topsWithoutGit(skills: SkillSource[], root: string): (folder: string) => boolean {
  const roots = [topOf(root), ownTop(root)];
  const outside = skills
    .flatMap(({ file, real }) => [file, real])
    .filter((file) => !roots.some((each) => isInside(file, each)));
  const candidates = new Set([...roots, ...outside.map((file) => path.dirname(file))]);
  return (folder) => candidates.has(folder) && !repositoryOf(folder);
}

type IgnoreTest = (file: string) => Hidden | undefined;

/** Git does not ignore a file that it tracks. Starting git is slow, so it is asked only once a rule has matched. */
function unlessTracked(byRules: IgnoreTest): IgnoreTest {
  const trackedAt = memoized(trackedIn);
  return (file) => {
    const hidden = byRules(file);
    return hidden && !trackedAt(hidden.top).has(file.normalize()) ? hidden : undefined;
  };
}

/** Returns a function that says why git ignores a file of these skills, or `undefined` if it ignores none. */
export async function ignoredAmong(
  skills: SkillSource[],
  { root, committed }: Settings,
  gitFiles: GitFiles,
): Promise<IgnoreTest | undefined> {
  const isUnchecked = (file: string): boolean =>
    isInstalled(file) || (committed !== undefined && isInside(file, committed));
  const checked = skills.filter(({ real }) => !isUnchecked(real));
  if (checked.length === 0) return undefined;
  const files: string[] = [];
  for (const skill of checked) {
    files.push(skill.file, skill.real);
    // The folders inside a skill have been listed, but not those that a symlink leads to.
    for (const { file, real } of skill.siblings) if (file !== real) files.push(real);
  }
  const byRules = await readIgnoreRules(files, gitFiles, topsWithoutGit(checked, root));
  return byRules && unlessTracked((file) => (isUnchecked(file) ? undefined : byRules(file)));
}

/** Like `ignoredAmong`, for files that are not known beforehand. */
export async function ignoreTestFor(
  { root, committed }: Omit<Settings, "include">,
  gitFiles: GitFiles,
): Promise<IgnoreTest> {
  const byRules = await readIgnoreRules(undefined, gitFiles, topsWithoutGit([], root));
  return unlessTracked((file) => (committed !== undefined && isInside(file, committed) ? undefined : byRules?.(file)));
}

/**
 * Takes the files that git ignores out of each skill, because no reviewer has seen them. A skill that git ignores as a
 * whole is kept whole: its owner has chosen to build something that is not committed.
 */
export async function leaveOutIgnored(
  all: SkillSource[],
  settings: Settings,
  gitFiles: GitFiles,
  report: Report,
): Promise<void> {
  const { root } = settings;
  const skills = all.filter(({ siblings, pinned }) => siblings.length > 0 && !pinned);
  const hiddenAt = await ignoredAmong(skills, settings, gitFiles);
  if (!hiddenAt) return;
  for (const skill of skills) {
    skill.siblings = skill.siblings.filter((sibling) => {
      // A file is judged both where the skill has it and, if that is a symlink, where it really is.
      const view = (sibling.file === sibling.real ? (["file"] as const) : (["file", "real"] as const)).find(
        (key) => hiddenAt(sibling[key]) && !hiddenAt(skill[key]),
      );
      if (!view || sibling.isIncoming || isNeverShipped(sibling.path) || isIncluded(skill, sibling, settings))
        return true;
      const { entry, pattern, folder } = hiddenAt(sibling[view]) as Hidden;
      const skillFolder = path.dirname(skill.file);
      const file = entry !== skillFolder && isInside(entry, skillFolder) ? entry : sibling.file;
      const rule = `"${pattern}" in ${relativeTo(view === "real" ? realPath(root) : root, path.join(folder, ".gitignore"))}`;
      report(
        "ignored-file",
        { file },
        relativeTo(skillFolder, file),
        rule,
        path.posix.join(path.posix.dirname(fileInSource(skill)), relativeTo(skillFolder, file)),
      );
      return false;
    });
  }
}
