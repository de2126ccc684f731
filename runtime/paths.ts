/** Whether a path is relative and cannot leave its folder, with either kind of slash as the separator. */
export const isSafePath = (path: string): boolean => !/(^|[/\\])\.{0,2}([/\\]|$)|\0/.test(path);

/** Whether a name is safe as one folder's name, and within one line of a prompt. */
export const isSafeName = (name: string): boolean => isSafePath(name) && !/[/\\\p{Cc}\s]/u.test(name);

/** Normalises a path in a skill to the manifest's spelling. */
export const tidyPath = (path: string): string => path.replace(/^\.\//, "").normalize();

/** Also strips a placeholder for the skill's folder, such as Claude Code's `${CLAUDE_SKILL_DIR}` or `{baseDir}`. */
export const pathInSkill = (path: string): string =>
  tidyPath(path).replace(/^[$<{]+(\w*skill|base)[-_]?(dir|root|path)[}>]*\//i, "");

/** Finds the path that was asked for among a skill's paths. A literal match wins over stripping a placeholder. */
export const findPath = (asked: string, paths: readonly string[]): string | undefined =>
  [tidyPath(asked), pathInSkill(asked)].find((each) => paths.includes(each));

/** Lists every split of a path, such as `../cups/sizes.md`, into a skill's name and a file in it. */
export const skillsAndFiles = (path: string): [name: string, file: string][] =>
  path
    .split("/")
    .slice(-40)
    .map((name, index, names) => [name, names.slice(index + 1).join("/")]);

/** Compares by code unit, so that the order is the same in every locale. */
export const compareText = (a: string, b: string): number => (a < b ? -1 : +(a > b));
export const byName = (a: { name: string }, b: { name: string }): number => compareText(a.name, b.name);
export const byPath = (a: { path: string }, b: { path: string }): number => compareText(a.path, b.path);
