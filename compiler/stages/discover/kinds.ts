/** Classifies files by name alone. */

// Most of these match only in capitals, because security.md and changelog.md are good names for skills.
const DOCUMENT =
  /^(CHANGELOG|CHANGES|CONTRIBUTING|CODE_OF_CONDUCT|SECURITY|NOTICE|AUTHORS|COPYING|AGENTS|CLAUDE|GEMINI|CODEOWNERS|(README|LICEN[CS]E)[-_]\w+)(\.|$)/;
const DOCUMENT_IN_ANY_CASE = /^(readme|licen[cs]e)(\.|$)/i;
const DEVELOPMENT =
  /\.(test|spec|d)\.[cm]?[jt]sx?$|^(__(tests|mocks|snapshots|fixtures)__|package\.json|tsconfig\.json)$/;

export const isDocument = (name: string): boolean => DOCUMENT.test(name) || DOCUMENT_IN_ANY_CASE.test(name);

/** Whether an entry is ignored beside skills, instructions and subagents. Inside a package, it still ships. */
export const isIgnoredOutsidePackage = ({ name, isFolder }: { name: string; isFolder: boolean }): boolean =>
  DEVELOPMENT.test(name) || (!isFolder && (name.startsWith(".") || isDocument(name)));

export const isMarkdown = (name: string): boolean => /\.md$/i.test(name);
export const isModule = (name: string): boolean => /\.[cm]?[jt]s$/.test(name);
export const isSkillFile = (name: string): boolean => name.length === 8 && name.toLowerCase() === "skill.md";

export const stemOf = (name: string): string => name.replace(/\.[^.]*$/, "");
export const toName = (stem: string): string => stem.trim().replace(/\s+/g, "-");
