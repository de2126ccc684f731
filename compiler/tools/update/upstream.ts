/** Opens the agent and its git sources as far as `fork` and the merge need them. Nothing is compiled. */

import { realDisk } from "../../base/fs/disk.js";
import { UsageError } from "../../base/fs/errors.js";
import { watchForGitFiles } from "../../base/git/gitignore.js";
import type { FileSet } from "../../base/git/merge.js";
import { failureOf } from "../../core/diagnostics/diagnostic.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { type AgentSources, listedName, pathInSource, type SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, Fork, Pin } from "../../core/model/source.js";
import type { Profiles } from "../../core/project/load.js";
import { discover } from "../../stages/discover/agent.js";
import { createWalker, isExcludedPath } from "../../stages/discover/walk.js";
import { cachedCommit, isIntact } from "../../stages/sources/commit-cache.js";
import { checkResolved, copiesOf } from "../../stages/sources/forks.js";
import { fetchCommit, openGit } from "../../stages/sources/open-git.js";
import { judgeTrust } from "../../stages/sources/trust.js";
import { readUpstream } from "./copy.js";

export interface Upstreams {
  agent: AgentSources;
  /** The skills that any profile takes from a source at a commit. `pin` is the lock's. */
  skillsAt(source: DeclaredSource, commit: string, pin: Pin | undefined): Promise<SkillSource[]>;
  /** The files of a skill at a commit, which is fetched if the cache lacks it. */
  filesOf(source: DeclaredSource, name: string, at: Pick<Fork, "commit" | "path">): Promise<FileSet>;
  /** The copies of a pin's forks, each with `isUntrusted` set as in a build. */
  forksOf(source: DeclaredSource, pin: Pin): Promise<SkillSource[]>;
  /** Throws if the last merge into a copy has not been resolved. */
  checkResolved(copy: SkillSource): void;
}

export const forkOf = (skill: SkillSource, commit: string): Fork => ({
  commit,
  skill: listedName(skill),
  path: pathInSource(skill),
  category: skill.category,
});

export function openUpstreams(profiles: Profiles): Upstreams {
  const [project] = profiles;
  const gitFiles = watchForGitFiles(realDisk);
  const walker = createWalker(project, gitFiles.disk, () => {});
  const agent = discover(project, walker, realDisk);
  const contextFor = (findings: Finding[] = []) => ({ project, walker, gitFiles, findings });
  const checked = new Set<string>();
  return {
    agent,
    async skillsAt(source, commit, pin) {
      const all = profiles.flatMap(({ sources }) =>
        sources.filter((each) => each.label === source.label && !each.isChoiceShared),
      );
      const skills = new Map<string, SkillSource>();
      for (const choice of all) {
        const context = contextFor();
        const opened = await openGit(choice, commit, context, { locked: pin, isProposed: true });
        if (!opened?.skills) throw failureOf(context.findings, project.root);
        await judgeTrust(opened.source, opened.skills, context);
        for (const skill of opened.skills) skills.set(skill.source, skill);
      }
      return [...skills.values()];
    },
    async filesOf(source, name, { commit, path }) {
      const context = contextFor();
      if (!checked.has(commit) && !isIntact(cachedCommit(commit)) && !(await fetchCommit(source, commit, context))) {
        const remedy = `If upstream has rewritten its history, name the commit that is nearest to the fork's base, with \`skillc fork ${name} --base COMMIT\`.`;
        throw new UsageError(
          "git-failed",
          `Cannot read the base of the fork "${name}". ${context.findings[0]?.message} ${remedy}`,
        );
      }
      checked.add(commit);
      return readUpstream(commit, path, (file) => isExcludedPath(`${source.label}:`, file, walker));
    },
    async forksOf(source, pin) {
      const copies = copiesOf(source, pin, agent, project.agent.path);
      await judgeTrust({ ...source, folder: "" }, copies, contextFor());
      return copies;
    },
    checkResolved(copy) {
      const findings: Finding[] = [];
      checkResolved(copy, reportTo(findings));
      if (findings.length > 0) throw failureOf(findings, project.root);
    },
  };
}
