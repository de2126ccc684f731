/** A relative path that cannot leave its folder, whichever slash the system takes as a separator. */
export const isSafePath = (path: string): boolean => !/(^|[/\\])\.{0,2}([/\\]|$)|\0/.test(path);

/** A name that can be one folder's name, and one line of a prompt. */
export const isSafeName = (name: string): boolean => isSafePath(name) && !/[/\\\p{Cc}\s]/u.test(name);

/** A path in a skill, as the manifest spells it. */
export const tidyPath = (path: string): string => path.replace(/^\.\//, "").normalize();

/** The same, less a placeholder for the skill's folder, such as Claude Code's `${CLAUDE_SKILL_DIR}` or `{baseDir}`. */
export const pathInSkill = (path: string): string =>
  tidyPath(path).replace(/^[$<{]+(\w*skill|base)[-_]?(dir|root|path)[}>]*\//i, "");

/** Which of a skill's paths is meant. A file whose name looks like a placeholder comes first. */
export const findPath = (asked: string, paths: readonly string[]): string | undefined =>
  [tidyPath(asked), pathInSkill(asked)].find((each) => paths.includes(each));

/** Each way to read a path as a skill's name and a file in it, as for `../cups/sizes.md` or `.claude/skills/cups/sizes.md`. */
export const skillsAndFiles = (path: string): [name: string, file: string][] =>
  path
    .split("/")
    .slice(-40)
    .map((name, index, names) => [name, names.slice(index + 1).join("/")]);

/** By code unit, so that no locale has a say. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
export const byName = (a: { name: string }, b: { name: string }): number => compareText(a.name, b.name);
export const byPath = (a: { path: string }, b: { path: string }): number => compareText(a.path, b.path);
