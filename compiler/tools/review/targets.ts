/**
 * A target mirrors the output, so the diff of the output covers it. The exception is a source's skill, of which a target
 * gets more or less as it is trusted. This file compares that part with the target as it was committed.
 */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { attempt } from "../../base/fs/errors.js";
import { realPath } from "../../base/fs/paths.js";
import type { Compiled } from "../../build/compile.js";
import { textIn } from "../../core/model/exposure.js";
import { contentDigest, fileListAt } from "../../core/model/file-list.js";
import { TARGET_RECORD } from "../../core/model/output-files.js";
import { describePower, powersIn } from "../../core/model/powers.js";
import { LOCK_FILE, skillTargets } from "../../core/project/project.js";
import { filesInTarget, inTargetForm, targetSkills } from "../../stages/targets/skills.js";
import type { Revision } from "./baseline/revision.js";
import type { Fact, Side } from "./change.js";
import { hunksOf } from "./text.js";

/** Finds the files that the targets would get of the base's skills today, and did not get then. */
export function targetFacts(base: Side, { plan, project }: Compiled, revision: Revision): Fact[] {
  const targets = skillTargets(project);
  if (targets.length === 0) return [];
  // A fork that has become the project's own is not told apart from its other skills.
  const hadForks = /^fork /m.test(revision.read(path.join(realPath(project.root), LOCK_FILE)) ?? "");
  if (plan.sources.length === 0 && !hadForks) return [];
  const current = new Set(plan.manifest.skills.map(({ source }) => source));
  const isSourced = (source: string): boolean => plan.sources.some(({ label }) => source.startsWith(`${label}:`));
  return targets.flatMap((target) => {
    const committed = (name: string): string | undefined => revision.read(path.join(realPath(target.path), name));
    const record = attempt(() => fileListAt(TARGET_RECORD).read(committed(TARGET_RECORD) ?? ""));
    const digests = new Map(record?.files.map((file) => [file.path, file.digest]));
    return targetSkills(base).flatMap(([name, skill]) => {
      const { source } = skill.entry;
      if (!(hadForks || isSourced(source)) || !current.has(source) || !digests.has(`${name}/${SKILL_FILE}`)) return [];
      const differing = filesInTarget(name, skill, plan).filter(
        (file) => digests.get(file.path) !== contentDigest(file),
      );
      return differing.map((file): Fact => {
        const hunks = hunksOf(committed(file.path)?.replaceAll("\r\n", "\n"), textIn(file));
        const gains = !digests.has(file.path) || hunks.some(({ lines }) => lines.some((line) => line[0] === "+"));
        const place = { skill: skill.entry.name, path: path.posix.join(target.label, file.path) };
        const reasons = gains ? ["now reaches a coding agent"] : [];
        return { kind: "output-changed", exposure: "load", ...place, hunks, reasons, content: file.sha256 };
      });
    });
  });
}

/** Describes every power that a build gives to coding agents. */
export const powersInTargets = ({ plan, project }: Compiled): string[] =>
  (skillTargets(project).length > 0 ? targetSkills(plan) : []).flatMap(([name, skill]) =>
    powersIn(name, inTargetForm(skill, name).files).map((power) => `${skill.entry.name} ${describePower(power)}`),
  );
