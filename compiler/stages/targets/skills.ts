import { CODEX_SETTINGS } from "../../../runtime/definition.js";
import { SKILL_FILE, type SkillEntry } from "../../../runtime/manifest.js";
import { joinSkillFile } from "../../../runtime/skill-file.js";
import { blockYaml } from "../../base/text/block-yaml.js";
import { codexSettingsIn, isManualOnly } from "../../core/model/codex-settings.js";
import { type BuiltSkill, bodyIn, skillsFrom } from "../../core/model/exposure.js";
import { isGitTemplate, isSkillSignature } from "../../core/model/names.js";
import { generatedFrom } from "../../core/model/output-files.js";
import { type Plan, type PlannedFile, plannedContent } from "../../core/model/plan.js";
import { portableFrontmatter, withPortableNames } from "../../core/model/portable.js";
import { distrustOf, withKnownOnly } from "./untrusted.js";

/** Builds frontmatter with the specification's keys, plus those that only some coding agents read. */
function frontmatterOf(name: string, { extra, metadata, ...entry }: SkillEntry): object {
  const portable = portableFrontmatter(name, entry);
  const own = {
    ...portable,
    ...(entry.disableModelInvocation && { "disable-model-invocation": true }),
    ...(metadata && { metadata: { ...(portable.metadata as object), ...metadata } }),
  };
  return { ...own, ...extra, ...own };
}

/** Converts a skill to the form that coding agents read, under its portable `name`. */
export function inTargetForm(skill: BuiltSkill, name: string): BuiltSkill {
  const { entry } = skill;
  const files = new Map([...skill.files].filter(([path]) => !isGitTemplate(path) && !isSkillSignature(path)));
  const put = (path: string, text: string): unknown =>
    files.set(path, plannedContent(path, text, (files.get(path) ?? files.get(SKILL_FILE))?.origin));
  put(SKILL_FILE, joinSkillFile(blockYaml(frontmatterOf(name, entry)) + generatedFrom(entry.source), bodyIn(skill)));
  const settings = entry.disableModelInvocation && codexSettingsIn(files.get(CODEX_SETTINGS));
  if (settings && !isManualOnly(settings)) {
    put(CODEX_SETTINGS, blockYaml({ ...settings, policy: { ...settings.policy, allow_implicit_invocation: false } }));
  }
  return { entry, files };
}

/** Lists the root agent's static skills, each with the name of its folder in a target. */
export function targetSkills({ manifest, files }: Pick<Plan, "manifest" | "files">): [string, BuiltSkill][] {
  const skills = skillsFrom(files)(manifest, "");
  return withPortableNames(manifest.skills).map(({ item, name = item.name }, at) => [name, skills[at] as BuiltSkill]);
}

/** Plans the files of one skill in a target. Whether it is trusted is as in `plan`. */
export function filesInTarget(name: string, skill: BuiltSkill, plan: Pick<Plan, "sources">): PlannedFile[] {
  const { files } = inTargetForm(distrustOf(plan, skill.entry) ? withKnownOnly(skill).skill : skill, name);
  return [...files].map(([path, file]) => ({ ...file, path: `${name}/${path}` }));
}

export const skillFiles = (plan: Plan): PlannedFile[] =>
  targetSkills(plan).flatMap(([name, skill]) => filesInTarget(name, skill, plan));
