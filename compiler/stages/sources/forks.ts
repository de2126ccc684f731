/** A fork is a copy of a git source's skill in the agent folder. The build takes it in place of upstream's. */

import { path, sha256 } from "../../../runtime/adapters/node-builtins.js";
import { lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { isInside } from "../../base/fs/paths.js";
import { positionAt } from "../../base/text/text.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { AgentSources, SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, Fork, Pin } from "../../core/model/source.js";
import { isMarkdown, stemOf, toName } from "../discover/kinds.js";
import { mayLink } from "../expand/needs.js";
import { agentNameOf, agentsFor } from "./agents.js";

/** A conflict that markers cannot show leaves a file with one of these endings: upstream's version, or a note. */
export const CONFLICT_FILES = { upstream: ".skillc-upstream", note: ".skillc-conflict" };

/** Matches the first marker of a conflict that `update` has left, even inside a code block. */
export const CONFLICT_MARKER = /^<{7,8} fork(:.*)?\r?$/m;

/** Finds the project's own skill that stands in for a skill of this source. */
export const ownSkillFor = (name: string, source: DeclaredSource, root: AgentSources): SkillSource | undefined =>
  agentsFor(source, root)
    .flatMap(([, agent]) => agent.skills)
    .find((skill) => skill.name.toLowerCase() === name.toLowerCase());

export const canBeCopy = ({ form, file }: SkillSource, agentFolder: string): boolean =>
  form !== "module" && isInside(file, agentFolder);

/** Makes a copy build as upstream's skill would, with its category and with no alias for its name there. */
export function asFork(copy: SkillSource, fork: Fork, replaces = copy.file): SkillSource {
  const formerName = fork.path
    ? toName(path.posix.basename(copy.form === "flat" ? stemOf(fork.path) : fork.path))
    : fork.skill;
  return {
    ...copy,
    category: copy.category ?? fork.category,
    formerName,
    nameInSource: fork.skill,
    fork: { ...fork, replaces },
  };
}

/** Finds the copies of a pin's forks. One whose copy was deleted is no longer a fork. */
export const copiesOf = (source: DeclaredSource, pin: Pin, root: AgentSources, agentFolder: string): SkillSource[] =>
  [...pin.forks].flatMap(([name, fork]) => {
    const copy = ownSkillFor(name, source, root);
    return copy && canBeCopy(copy, agentFolder) ? asFork(copy, fork) : [];
  });

/** A digest of the settings that choose a source's skills. While it is unchanged, the lock lists what they choose. */
export const selectionOf = ({ dir, skills, rename }: DeclaredSource): string =>
  sha256(JSON.stringify([dir, skills, [...rename]])).slice(0, 16);

/** Whether the agent folder has a copy in the place where `fork` puts it, even if `exclude` hides that. */
export const hasCopyOnDisk = (name: string, { agents }: DeclaredSource, agentFolder: string): boolean =>
  agents.some((agent) => {
    const inner = agentNameOf(agent).replace(/^\.$/, "").split("/").filter(Boolean);
    const place = path.join(agentFolder, ...inner.flatMap((each) => ["subagents", each]), "skills", name);
    return [place, `${place}.md`].some(lstatOf);
  });

/** Whether a copy may link to a file of its source. */
const mayLinkOut = (copy: SkillSource): boolean =>
  [copy, ...copy.siblings].some(({ file, real }) => isMarkdown(file) && mayLink(rawTextOf(real) ?? "", copy));

/** Whether a build needs nothing from the source itself. */
export const takesOnlyForks = (source: DeclaredSource, pin: Pin, copies: SkillSource[]): boolean =>
  !source.isPerProfile &&
  pin.selection === selectionOf(source) &&
  !copies.some(mayLinkOut) &&
  [...pin.skills.keys()].every((name) => copies.some(({ fork }) => fork?.skill === name));

export function checkResolved(copy: SkillSource, report: Report): void {
  const isConflictFile = (file: string): boolean =>
    Object.values(CONFLICT_FILES).some((ending) => file.endsWith(ending));
  for (const { file, real } of [copy, ...copy.siblings]) {
    const text = isConflictFile(file) ? undefined : (rawTextOf(real) ?? "");
    const offset = text?.search(CONFLICT_MARKER) ?? -1;
    if (text === undefined) report("fork-conflict", { file }, copy.name, false);
    else if (offset >= 0) report("fork-conflict", { file, ...positionAt(text, offset) }, copy.name, true);
  }
}
