/** Finds what one profile is compiled from. Profiles that look in the same places share the result. */

import { type Disk, rememberingDisk } from "../base/fs/disk.js";
import type { Stamp } from "../base/fs/stamp.js";
import { type GitFiles, watchForGitFiles } from "../base/git/gitignore.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import type { AgentSources, SkillSource } from "../core/model/skill.js";
import type { OpenedSource } from "../core/model/source.js";
import type { Project } from "../core/project/project.js";
import { discover } from "../stages/discover/agent.js";
import { leaveOutIgnored } from "../stages/discover/ignored.js";
import { createWalker, type Walker } from "../stages/discover/walk.js";
import type { Written } from "../stages/parse/markdown.js";
import type { Proposal } from "../stages/sources/attach.js";
import type { Stamped } from "./stamps.js";

interface Found {
  agent: AgentSources;
  sources: OpenedSource[];
  walker: Walker;
  gitFiles: GitFiles;
  findings: Finding[];
}

/** What the profiles of one build find out only once. */
export interface Shared {
  found: Map<string, Found>;
  stamps: Map<SkillSource, Stamped>;
  /** The skills that each profile expands for itself, by their stamps. */
  reads: Map<Stamp, Read>;
  /** How many more bytes of text `reads` may keep. */
  room: number;
}

export interface Read {
  written: Written | undefined;
  findings: Finding[];
}

/** Returns what to give `planProject`, for each of `count` profiles. */
export const sharingAmong = (count: number, disk: Disk): { disk: Disk; shared?: Shared } =>
  count > 1
    ? { disk: rememberingDisk(disk), shared: { found: new Map(), stamps: new Map(), reads: new Map(), room: 32 << 20 } }
    : { disk };

const skillsOf = (agent: AgentSources): SkillSource[] => [...agent.skills, ...agent.subagents.flatMap(skillsOf)];

async function find(project: Project, disk: Disk, proposal: Proposal | undefined): Promise<Found> {
  const findings: Finding[] = [];
  const gitFiles = watchForGitFiles(disk);
  const walker = createWalker(project, gitFiles.disk, reportTo(findings));
  const agent = project.isLibrary
    ? (await import("../stages/discover/library.js")).discoverLibrary(project.agent, walker)
    : discover(project, walker, disk);
  const context = { project, walker, gitFiles, findings };
  const sources =
    project.usesSources || proposal
      ? await (await import("../stages/sources/attach.js")).attachSources(agent, context, proposal)
      : [];
  await leaveOutIgnored(skillsOf(agent), project, gitFiles, walker.report);
  return { agent, sources, walker, gitFiles, findings };
}

function keyOf({ agent, skillDirs, sources, allowRoots, exclude, include }: Project): string {
  const patterns = [exclude, include].map((globs) => globs.map(({ pattern }) => pattern));
  return JSON.stringify([agent, skillDirs, sources.map(({ skills }) => skills), allowRoots, patterns]);
}

export async function findSources(
  project: Project,
  findings: Finding[],
  { disk, proposal, shared }: { disk: Disk; proposal?: Proposal; shared?: Shared },
): Promise<Found> {
  const found = shared?.found.get(keyOf(project)) ?? (await find(project, disk, proposal));
  shared?.found.set(keyOf(project), found);
  for (const finding of found.findings) findings.push(finding);
  return found;
}
