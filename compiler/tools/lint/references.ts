/** Finds the paths in a Markdown file, and judges whether the model can follow them. */

import type MarkdownIt from "markdown-it";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { suggest } from "../../../runtime/nearest.js";
import { pathInSkill, skillsAndFiles } from "../../../runtime/paths.js";
import { attempt } from "../../base/fs/errors.js";
import { LINKED_FOLDER } from "../../core/model/expansion.js";
import { isDocument, isSkillFile } from "../../stages/discover/kinds.js";

export type Token = ReturnType<InstanceType<typeof MarkdownIt>["parse"]>[number];

/** The file being checked, among the files that it may refer to. */
export interface SkillFiles {
  self: string;
  paths: string[];
  /** The paths in another skill of the agent, if it has one of this name. */
  pathsOf(skill: string): string[] | undefined;
  /** The folder of the author's file. */
  folder: string;
  isInLibrary?: boolean | undefined;
}

export interface Reference {
  kind: "link" | "code" | "prose";
  /** The path exactly as the text writes it. */
  written: string;
  /** The decoded path, without a placeholder for the skill's folder. */
  target: string;
}

export interface ReferenceProblem {
  isOutside?: boolean;
  /** The file of the library that it leads to, outside every skill. */
  inLibrary?: string | undefined;
  cause?: string;
  meant?: string | undefined;
  /** The reference in the right letter case, where that is all that is wrong. */
  corrected?: string | undefined;
}

const BARE_PATH = /(?<![\w./}>-])(?:\$?\{\w{1,30}\}\/)?[\w./-]{1,200}\.[A-Za-z]{1,5}(?![\w/]|\.\w)/g;

/** Lists the relative links and bare paths in a paragraph, in order. */
export function referencesIn(inline: Token): Reference[] {
  let linkDepth = 0;
  return (inline.children ?? []).flatMap((token): Reference[] => {
    linkDepth += token.type === "link_open" ? 1 : token.type === "link_close" ? -1 : 0;
    const href = token.attrGet("href") ?? token.attrGet("src");
    if (typeof href === "string") {
      const written = href.replace(/[#?].*/, "");
      const target = pathInSkill(attempt(() => decodeURIComponent(written)) ?? "");
      const isRelative = target && !/^([a-z][\w+.-]*:|[/~]|www\.)|[<>{}$*[\]]|\.\.\./i.test(target);
      return isRelative ? [{ kind: "link", written, target }] : [];
    }
    if (linkDepth > 0 || (token.type !== "text" && token.type !== "code_inline")) return [];
    const kind = token.type === "text" ? "prose" : "code";
    return (token.content.match(BARE_PATH) ?? []).map((written) => ({ kind, written, target: pathInSkill(written) }));
  });
}

/** A path may be relative to the file that holds it, or to the skill's folder. */
const candidatePaths = (target: string, self: string): string[] => [
  path.posix.join(path.posix.dirname(self), target).replace(/\/$/, ""),
  path.posix.normalize(target).replace(/\/$/, ""),
];

const includesPath = (paths: string[], place: string): boolean =>
  place === "." || place === "" || paths.some((each) => each === place || each.startsWith(`${place}/`));

/** The folders in which the specification keeps a skill's own files. */
const SKILL_SUBFOLDER = /^(references?|scripts|assets)\//;
/** Matches file names that are placeholders, such as foo.md or your-topic.md. */
const PLACEHOLDER_NAME =
  /(^|\/)(foo|bar|baz|x{1,3}|(\w+[-_])?name|file(name)?|script|topic|example|(your|my)[-_][\w-]+)\.\w+$|\.\.\./i;
/** Matches prose about a file that is only an example, or that is somewhere else. */
const HYPOTHETICAL = /\b(examples?\W{0,2}:|for example|e\.g\.|would|such as|must\s+contain|the [\w-]+ skill's)/i;

/** Rewrites a reference in the letter case of the file `meant`. A prefix such as `../` is kept. */
function withCorrectCase(meant: string, { written }: Reference): string | undefined {
  const right = meant.split("/");
  const names = written.split("/").map((name, index, all) => {
    const same = right.at(index - all.length);
    if (same?.toLowerCase() === name.toLowerCase()) return same;
    return same && encodeURI(same).toLowerCase() === name.toLowerCase() ? encodeURI(same) : name;
  });
  return names.join("/") === written ? undefined : names.join("/");
}

const isCarried = (file: string): boolean => file.startsWith(`${LINKED_FOLDER}/`);
const topOf = (file: string): string => file.replace(/^(\.\.?\/)+/, "").replace(/\/.*/s, "/");

/** The links into one folder have one cause, except that those to files which do not exist have another. */
function outsideEverySkill({ target }: Reference, { folder, isInLibrary }: SkillFiles): ReferenceProblem {
  if (!fs.existsSync(path.join(folder, target))) return { isOutside: true, cause: `dead links to ${topOf(target)}` };
  return { isOutside: true, inLibrary: isInLibrary ? target : undefined, cause: `links to ${topOf(target)}` };
}

/** Checks a path that leaves the skill's folder. It is valid if it leads to a file of another skill. */
function problemOutsideSkill(reference: Reference, place: string, within: SkillFiles): ReferenceProblem | undefined {
  const { self, pathsOf } = within;
  const candidates = skillsAndFiles(place).flatMap(([skill, file]) => {
    const paths = pathsOf(skill);
    return paths ? [{ skill, file, paths }] : [];
  });
  if (candidates.some(({ file, paths }) => includesPath(paths, file))) return undefined;
  for (const { skill, file, paths } of candidates) {
    const meant = paths.find((each) => each.toLowerCase() === file.toLowerCase());
    if (meant) return { meant: `../${skill}/${meant}`, corrected: withCorrectCase(meant, reference) };
  }
  // Paths in scripts and templates refer to the project that they will be used in, so they are not reported.
  const isForModel = self === SKILL_FILE || (reference.kind === "link" && /^references?\//.test(self));
  const isFile = reference.kind === "link" ? /\.\w+$|\/$/.test(reference.target) : place.endsWith(".md");
  // A bare path may be a placeholder, but a link is meant to be followed, whatever its file is called.
  const isPlaceholder = reference.kind !== "link" && PLACEHOLDER_NAME.test(place);
  return isForModel && isFile && !isPlaceholder ? outsideEverySkill(reference, within) : undefined;
}

/** Whether a path that the skill lacks is meant as one of its files. */
function isMeantAsSkillFile(
  { kind, target }: Reference,
  place: string,
  paragraph: string,
  { self, paths, pathsOf }: SkillFiles,
): boolean {
  if (kind === "link" && self === SKILL_FILE) return /\.\w+$|\/$/.test(target);
  if (!SKILL_SUBFOLDER.test(place)) return false;
  // Other files are often templates, whose links are for the project that they will be copied into.
  if (kind === "link") return /^references?\/.*\.md$/.test(self) && place.endsWith(".md");
  // Other mentions are too often examples, or files of the user's project.
  const isOwnFolder = /^references?\/.*\.md$/.test(place) || includesPath(paths, path.posix.dirname(place));
  if (kind !== "code" || self !== SKILL_FILE || !isOwnFolder) return false;
  if (PLACEHOLDER_NAME.test(place) || HYPOTHETICAL.test(paragraph)) return false;
  return !paragraph.match(/[\w-]+/g)?.some((word) => pathsOf(word)?.includes(place));
}

/** What is wrong with a reference, if anything. */
export function problemWithReference(
  reference: Reference,
  paragraph: string,
  within: SkillFiles,
): ReferenceProblem | undefined {
  const { kind, target } = reference;
  const { self, paths } = within;
  const places = candidatePaths(target, self);
  const found = places.find((place) => includesPath(paths, place));
  if (found !== undefined) {
    // The build has carried this file into the skill, which other installers do not do.
    const carried = within.isInLibrary && kind === "link" && !isCarried(self) && isCarried(found);
    const inLibrary = found.slice(LINKED_FOLDER.length + 1);
    return carried ? { inLibrary, cause: `links to ${topOf(inLibrary)}` } : undefined;
  }
  const sameButCase = paths.filter((each) => places.some((place) => place.toLowerCase() === each.toLowerCase()));
  if (sameButCase[0]) {
    // Names that every repository has usually mean some other file.
    if (kind !== "link" && (isSkillFile(target) || isDocument(target))) return undefined;
    const isCertain = sameButCase.length === 1 && (kind === "link" || target.includes("/") || /\.md$/i.test(target));
    return { meant: sameButCase[0], corrected: isCertain ? withCorrectCase(sameButCase[0], reference) : undefined };
  }
  const [place = ""] = places;
  if (place.startsWith("../")) return problemOutsideSkill(reference, place, within);
  return isMeantAsSkillFile(reference, place, paragraph, within) ? { meant: suggest(place, paths, 2) } : undefined;
}
