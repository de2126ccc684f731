import { toFrontmatter } from "../../../runtime/fields.js";
import { SKILL_FILE, type SkillEntry } from "../../../runtime/manifest.js";
import { byPath } from "../../../runtime/paths.js";
import { joinSkillFile } from "../../../runtime/skill-file.js";
import { writePlainYaml } from "../../base/text/plain-yaml.js";
import { writeYaml } from "../../base/text/yaml.js";
import { type PlannedFile, plannedContent } from "../../core/model/plan.js";
import type { Skill, SkillSource } from "../../core/model/skill.js";

/** A skill's part of the plan. `files` is in the same order as `entry.files`, with paths relative to the skill. */
export interface EmittedSkill {
  entry: SkillEntry;
  files: PlannedFile[];
}

export function emitSkill(
  { header: written, body, siblings, expansion }: Skill,
  { source, file, examples }: Pick<SkillSource, "source" | "file" | "examples">,
): EmittedSkill {
  const header = examples
    ? { ...written, examples: [...new Set([...(written.examples ?? []), ...examples])] }
    : written;
  const frontmatter = toFrontmatter(header);
  const yaml = writePlainYaml(frontmatter) ?? writeYaml(frontmatter);
  const main = plannedContent(SKILL_FILE, joinSkillFile(yaml, body), file);
  if (expansion) main.expansion = expansion;
  const files = [main, ...siblings.toSorted(byPath)];
  const { name, description, ...rest } = header;
  const listed = files.map(({ path, size, sha256, executable }) => ({ path, size, sha256, executable }));
  return { entry: { name, description, source, ...rest, files: listed }, files };
}
