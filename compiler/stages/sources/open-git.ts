/** Opens a git source: gets its commit into the cache, and gives each chosen skill its digest. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { realDisk } from "../../base/fs/disk.js";
import { fullGitUrl, isLocalPath, withoutCredentials } from "../../base/git/git-url.js";
import { type Finding, type Report, reportTo } from "../../core/diagnostics/report.js";
import type { DeclaredSource, Home, OpenedSource, Pin } from "../../core/model/source.js";
import { isExcludedPath } from "../discover/walk.js";
import { cachedCommit, isFileRow, isIntact, readListing } from "./commit-cache.js";
import { lockedNames, pinnedOf, reportOmission, rowsBySkill } from "./digests.js";
import { type Context, chosenSkills, type Opened, placeOfSource, type SourceSettings } from "./open.js";
import type { Remote } from "./remote.js";
import { howToAdd, submodulesIn } from "./submodules.js";

export const urlOf = ({ location }: DeclaredSource): string => withoutCredentials(fullGitUrl(location));

/** Runs `work` on a git source's remote. A failure is reported, and gives `undefined`. */
export async function withRemote<Result>(
  source: DeclaredSource,
  project: SourceSettings,
  report: Report,
  work: (remote: Remote) => Promise<Result>,
): Promise<Result | undefined> {
  const { label, location } = source;
  const fail = (problem: string, remedy: string): undefined =>
    void report("source-unavailable", placeOfSource(source, project), label, problem, remedy);
  if (project.offline)
    return fail("It must be fetched, and --offline forbids that.", "Run this once without --offline.");
  const onProgress = (step: string): void => project.onProgress?.(`Fetching ${label}… ${step}`);
  onProgress("");
  try {
    // Git would resolve a relative path from the top of the repository that it runs in.
    const url = isLocalPath(location) ? path.resolve(project.root, location) : fullGitUrl(location);
    return await work({ url, cwd: project.workingRoot ?? project.root, onProgress });
  } catch (error) {
    if (error instanceof Error && "remedy" in error) return fail(error.message, String(error.remedy));
    throw error;
  }
}

/** Downloads a commit into the cache, and returns whether that worked. */
export async function fetchCommit(
  source: DeclaredSource,
  commit: string,
  { project, findings }: Context,
): Promise<boolean> {
  const fetch = async (remote: Remote) =>
    (await import("./download.js")).download(remote, commit, source.ref, cachedCommit(commit));
  return (await withRemote(source, project, reportTo(findings), (remote) => fetch(remote).then(() => true))) === true;
}

/**
 * Opens a git source, fetching the commit only if it is not cached. `locked` is the lock's pin, which may be for an
 * earlier commit if this one `isProposed`.
 */
export async function openGit(
  declared: DeclaredSource,
  commit: string,
  context: Context,
  { locked, isProposed }: { locked?: Pin; isProposed: boolean },
): Promise<Opened | undefined> {
  const { label, ref } = declared;
  const { project, findings } = context;
  const report = reportTo(findings);
  const cached = cachedCommit(commit);
  // Without a lock to compare with, a file that the cache has lost would pass for one that the commit lacks.
  const isMissing = isProposed ? !isIntact(cached) : !fs.existsSync(cached.folder);
  if (isMissing && !(await fetchCommit(declared, commit, context))) return undefined;
  const reportChangedCache = (): undefined =>
    void report("changed-cache", placeOfSource(declared, project), label, cached.folder);
  const rows = readListing(cached);
  if (!rows) return reportChangedCache();

  const pin = { url: urlOf(declared), ref, commit, skills: new Map<string, string>(), forks: new Map() };
  const source: OpenedSource = { ...declared, folder: cached.files, pin };
  const own: Finding[] = [];
  const submodules = submodulesIn(rows, cached, pin.url);
  const known = {
    locked: locked && { nameOf: lockedNames(locked), names: locked.commit === commit ? locked.skills : undefined },
    submodules,
  };
  // Use `realDisk`, which records nothing: a commit never changes, so watch mode and diff need not track its files.
  const chosen = await chosenSkills(source, realDisk, { ...context, findings: own }, known);
  if (!chosen && !isIntact(cached)) return reportChangedCache();
  for (const finding of own) findings.push(finding);
  if (!chosen) return { source };

  const digests = new Map(rows.filter(isFileRow).map(([name, digest]) => [name, digest]));
  (source.home as Home).commit = { label, cache: cached.folder, digests };
  const groups = rowsBySkill([...chosen.keys()], rows);
  for (const [skill, name] of chosen) {
    skill.pinned = pinnedOf(skill, groups.get(skill) ?? [], cached, label);
    if (!skill.pinned) return reportChangedCache();
    pin.skills.set(name, skill.pinned.digest);
  }
  for (const [skill, group] of groups) {
    for (const row of skill || !declared.skills ? group.filter((each) => !isFileRow(each)) : []) {
      if (isExcludedPath(`${label}:`, row[0], context.walker)) continue;
      const submodule = submodules.find((each) => each.path === row[0]);
      if (submodule) report("source-submodule", { file: path.join(cached.files, row[0]) }, howToAdd(submodule));
      else reportOmission(row, cached, skill !== undefined, report);
    }
  }
  return { source, skills: [...chosen.keys()] };
}
