import { fs, path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import type { Report } from "../../core/diagnostics/report.js";
import { fileInSource, pathInSource, type SkillSource } from "../../core/model/skill.js";
import type { Pin, Pinned } from "../../core/model/source.js";
import { type CachedCommit, cachedCommit, isFileRow, readListing } from "./commit-cache.js";
import type { Omission, Row } from "./extract.js";

const OMISSIONS: Partial<Record<Omission, string>> = {
  "link-outside": "This symlink leads out of the repository",
  "link-broken": "This symlink leads nowhere, or back to a folder that holds it",
  "unsafe-name": "This path is not safe to write",
};

/** Reports a path of the commit that is not in the cache. */
export function reportOmission([name, mark]: Row, { files }: CachedCommit, isInSkill: boolean, report: Report): void {
  // path.join is avoided, because it would resolve a ".." in the name.
  const place = { file: files + path.sep + name };
  const why = OMISSIONS[mark as Omission] as string;
  if (isInSkill && (mark === "link-outside" || mark === "unsafe-name")) report("unsafe-source", place, why);
  else report("not-compiled", place, why, "Ask the source's authors to put the files there.");
}

/** Groups a listing's rows by skill. The rows of no skill are under the key `undefined`. */
export function rowsBySkill(skills: SkillSource[], rows: Row[]): Map<SkillSource | undefined, Row[]> {
  const byPath = new Map(skills.map((skill) => [pathInSource(skill), skill]));
  const groups = new Map<SkillSource | undefined, Row[]>([undefined, ...skills].map((skill) => [skill, []]));
  for (const row of rows) {
    let isOwned = false;
    // Try every parent folder, because one skill's folder may be inside another's.
    for (let end = row[0].length; end >= 0; end = end === 0 ? -1 : Math.max(0, row[0].lastIndexOf("/", end - 1))) {
      const skill = byPath.get(row[0].slice(0, end));
      if (skill) groups.get(skill)?.push(row);
      isOwned ||= skill !== undefined;
    }
    if (!isOwned) groups.get(undefined)?.push(row);
  }
  return groups;
}

const digestOfRows = (rows: Row[]): string => `sha256:${sha256(JSON.stringify(rows))}`;

/** Returns a function that gives the name under which a pin has the skill at some path, if it has that skill. */
export function lockedNames({ commit, skills }: Pin): (skill: SkillSource) => string | undefined {
  let rows: Row[] | undefined;
  return (skill) => {
    rows ??= readListing(cachedCommit(commit));
    if (!rows) return skills.has(skill.name) ? skill.name : undefined;
    const digest = digestOfRows(rowsBySkill([skill], rows).get(skill) ?? []);
    return [skill.name, skill.formerName].find((name) => name && skills.get(name) === digest);
  };
}

/**
 * Returns the digests that the commit has for a skill, which the parser compares with what it reads. The skill's own
 * digest covers all its rows, so it does not depend on which files a version of skillc leaves out. Returns `undefined`
 * if the cache lacks one of the files.
 */
export function pinnedOf(skill: SkillSource, rows: Row[], commit: CachedCommit, label: string): Pinned | undefined {
  const [folder, own] = [pathInSource(skill), fileInSource(skill)];
  const files = new Map<string, { sha256: string; executable: boolean }>();
  const found = new Set(["", ...skill.siblings.map((sibling) => sibling.path)]);
  for (const [name, digest, executable = false] of rows.filter(isFileRow)) {
    const inner = name === own ? "" : name.slice(folder ? folder.length + 1 : 0);
    if (!found.has(inner) && !fs.existsSync(path.join(commit.files, name))) return undefined;
    files.set(inner, { sha256: digest, executable });
  }
  return files.has("") ? { label, digest: digestOfRows(rows), cache: commit.folder, files } : undefined;
}
