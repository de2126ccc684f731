import type { Session } from "../../../runtime/api.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import type { SkillFile, SkillHandle, SkillInfo } from "../../../runtime/skill.js";
import { joinSkillFile } from "../../../runtime/skill-file.js";
import { blockYaml } from "../../base/text/block-yaml.js";
import { isSkillSignature } from "../../core/model/names.js";
import { portableFrontmatter, withPortableNames } from "../../core/model/portable.js";
import { lengthOf, SPEC } from "../../core/model/spec.js";

/** A skill in the form that the Agent Skills specification defines. */
export interface PortableSkill {
  name: string;
  info: SkillInfo;
  /** Lists the skill's files, with SKILL.md first. Without `opened`, they are read with the host's own access. */
  files(opened?: SkillHandle): Promise<Omit<SkillFile, "text">[]>;
}

export interface Refusal {
  skill: string;
  reason: string;
}

function whyNotPortable({ disableModelInvocation, description }: SkillInfo): string | undefined {
  if (disableModelInvocation) return "it is disable-model-invocation, which the Agent Skills format cannot express";
  return lengthOf(description) > SPEC.description
    ? `its description is over ${SPEC.description} characters`
    : undefined;
}

async function filesOf(skill: SkillHandle, name: string, info: SkillInfo): ReturnType<PortableSkill["files"]> {
  const text = joinSkillFile(blockYaml(portableFrontmatter(name, info)), await skill.body());
  const bytes = new TextEncoder().encode(text);
  const main = { path: SKILL_FILE, size: bytes.length, executable: false, bytes: async () => bytes };
  return [main, ...skill.files.filter(({ path }) => path !== SKILL_FILE && !isSkillSignature(path))];
}

/** Converts a session's skills to the portable form, for both `serve` and `export`. */
export function toPortable(session: Session): { skills: PortableSkill[]; refusals: Refusal[] } {
  const skills: PortableSkill[] = [];
  const refusals: Refusal[] = [];
  for (const { item: info, name = "", problem } of withPortableNames(session.skills)) {
    const reason = whyNotPortable(info) ?? problem;
    if (reason) refusals.push({ skill: info.name, reason });
    else skills.push({ name, info, files: (opened) => filesOf(opened ?? session.getSkill(info.name), name, info) });
  }
  return { skills, refusals };
}
