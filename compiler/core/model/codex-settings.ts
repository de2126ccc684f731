/** Codex reads a skill's settings, such as its own `disable-model-invocation`, from agents/openai.yaml. */

import { CODEX_SETTINGS, forbidsModel } from "../../../runtime/definition.js";
import { isRecord } from "../../../runtime/fields.js";
import { attempt } from "../../base/fs/errors.js";
import { LIMITS } from "../../base/text/limits.js";
import { decodeText } from "../../base/text/text.js";
import { parseYaml } from "../../base/text/yaml.js";
import { fileAt, type PlannedFile } from "./plan.js";
import type { Skill } from "./skill.js";

type Settings = Record<string, unknown> & { policy: Record<string, unknown> };

/** Parses the settings. They are empty if the file is missing or is not a YAML map, which Codex ignores too. */
export function codexSettingsIn(file: PlannedFile | undefined): Settings {
  const data = file && file.size <= LIMITS.frontmatterBytes && attempt(() => parseYaml(decodeText(file.read())));
  const settings = isRecord(data) ? data : {};
  return { ...settings, policy: isRecord(settings.policy) ? settings.policy : {} };
}

/** Whether Codex itself would treat the skill as manual-only. This is stricter than `forbidsModel`. */
export const isManualOnly = ({ policy }: Settings): boolean => policy.allow_implicit_invocation === false;

/** Sets `disableModelInvocation` on a skill whose Codex settings make it manual-only. */
export function withCodexPolicy(skill: Skill): Skill {
  const file = fileAt({ files: skill.siblings }, CODEX_SETTINGS);
  const isManual = file && forbidsModel(Buffer.from(file.read()).toString());
  return isManual ? { ...skill, header: { ...skill.header, disableModelInvocation: true } } : skill;
}
