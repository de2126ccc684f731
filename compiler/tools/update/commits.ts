/** Asks the remotes which commits to take. */

import { namesIn } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { isCommitId, isRefName } from "../../base/git/git-url.js";
import { failureOf } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import type { DeclaredSource } from "../../core/model/source.js";
import { commitCacheFolder } from "../../core/project/cache.js";
import type { Project } from "../../core/project/project.js";
import { isPinOf } from "../../stages/sources/attach.js";
import type { Lock } from "../../stages/sources/lock.js";
import { urlOf, withRemote } from "../../stages/sources/open-git.js";
import { latestOf, type Remote, resolveRef } from "../../stages/sources/remote.js";

/** Asks a source's remote something. Throws a `CompileError` if it fails. */
export async function askRemote<Result>(
  source: DeclaredSource,
  project: Project,
  ask: (remote: Remote) => Promise<Result>,
): Promise<Result> {
  const findings: Finding[] = [];
  const result = await withRemote(source, project, reportTo(findings), ask);
  if (findings.length > 0) throw failureOf(findings, project.root);
  return result as Result;
}

export const commitNamed = async (ref: string, source: DeclaredSource, project: Project): Promise<string> => {
  if (!isRefName(ref)) throw new UsageError("bad-call", `"${ref}" is not a branch, a tag or a commit.`);
  if (isCommitId(ref)) return ref;
  if (!/^[0-9a-f]{7,}$/.test(ref)) return askRemote(source, project, (remote) => resolveRef(remote, ref));
  // A remote cannot expand a short id, but the cache has the commits whose ids skillc has printed.
  const [commit, other] = namesIn(commitCacheFolder()).filter((name) => name.startsWith(ref));
  if (commit && !other) return commit;
  throw new UsageError("bad-call", `Give --base the full id of the commit ${ref}.`);
};

/** Gives a source the pin, and so the forks, that the lock has for its URL under a label that is gone. */
function relabel(pins: Lock["pins"], source: DeclaredSource, { sources }: Project): void {
  const [former, pin] =
    [...pins].find(([label, { url }]) => url === urlOf(source) && !sources.some((each) => each.label === label)) ?? [];
  if (former && pin) pins.set(source.label, pin).delete(former);
}

/**
 * Chooses each git source's commit: its pin, or the newest if it has none or `shouldUpdate`. Where a merge has left two
 * pins, the later is kept, and replaces the other in `pins`. Throws if a remote fails.
 */
export async function chooseCommits(
  project: Project,
  { pins, rivals }: Lock,
  shouldUpdate: (label: string) => boolean,
): Promise<Map<string, string>> {
  const findings: Finding[] = [];
  const commits = new Map<string, string>();
  for (const source of project.sources.filter(({ kind }) => kind === "git")) {
    const { label, ref } = source;
    if (!pins.has(label)) relabel(pins, source, project);
    const kept = [pins.get(label), ...(rivals?.get(label) ?? [])].filter((pin) => isPinOf(source, pin));
    const ids = shouldUpdate(label) ? [] : kept.map((pin) => pin.commit);
    const ask = (remote: Remote) => (ids.length > 0 ? latestOf(remote, ids, ref) : resolveRef(remote, ref));
    const commit = ids.length === 1 ? ids[0] : await withRemote(source, project, reportTo(findings), ask);
    if (!commit) continue;
    commits.set(label, commit);
    const pin = kept[ids.indexOf(commit)] ?? pins.get(label);
    // A fork that only the other side of a merge has made is still a fork.
    if (pin) pins.set(label, { ...pin, forks: new Map([...kept, pin].flatMap(({ forks }) => [...forks])) });
  }
  if (findings.length > 0) throw failureOf(findings, project.root);
  return commits;
}
