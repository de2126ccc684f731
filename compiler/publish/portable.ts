import type { Session } from "../../runtime/api.js";
import { isRecord } from "../../runtime/fields.js";
import { SKILL_FILE } from "../../runtime/manifest.js";
import type { SkillFile, SkillInfo } from "../../runtime/skill.js";
import { joinSkillFile, jsonFrontmatter } from "../../runtime/skill-file.js";
import { isPortableName, lengthOf, SPEC } from "../model/spec.js";

/** A skill as the Agent Skills specification wants it. */
export interface PortableSkill {
  name: string;
  info: SkillInfo;
  /** SKILL.md first. */
  files(): Promise<Omit<SkillFile, "text">[]>;
}

export interface Refusal {
  skill: string;
  reason: string;
}

const toPortableName = (name: string): string =>
  name
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[-_.]+/g, "-")
    .replace(/^-|-$/g, "");

function flatten(data: Record<string, unknown>, prefix = ""): [string, string][] {
  return Object.entries(data).flatMap(([key, value]): [string, string][] => {
    if (value === undefined) return [];
    if (isRecord(value)) return flatten(value, `${prefix}${key}.`);
    return [[prefix + key, typeof value === "string" ? value : JSON.stringify(value)]];
  });
}

/** Only the specification's keys. Whatever else the author wrote moves into `metadata`, as text. */
function portableFrontmatter(name: string, info: SkillInfo): Record<string, unknown> {
  const { description, license, compatibility, allowedTools, version, category, tags, examples, extra } = info;
  const fits = lengthOf(compatibility ?? "") <= SPEC.compatibility;
  const moved = {
    ...extra,
    version,
    category,
    ...(tags.length > 0 && { tags }),
    ...(examples.length > 0 && { examples }),
    ...(!fits && { compatibility }),
  };
  const metadata = [...flatten(moved), ...flatten(info.metadata ?? {})];
  return {
    name,
    description,
    ...(license && { license }),
    ...(compatibility && fits && { compatibility }),
    ...(allowedTools.length > 0 && { "allowed-tools": allowedTools.join(" ") }),
    ...(metadata.length > 0 && { metadata: Object.fromEntries(metadata) }),
  };
}

function obstacleTo(info: SkillInfo, name: string, isTaken: boolean): string | undefined {
  if (info.disableModelInvocation) return "it is disable-model-invocation, which the portable form cannot say";
  if (!isPortableName(name)) return `its name is not up to ${SPEC.name} of a-z, 0-9 and hyphens`;
  if (isTaken) return `its portable name, "${name}", is another skill's`;
  if (lengthOf(info.description) > SPEC.description) return `its description is over ${SPEC.description} characters`;
  return undefined;
}

/** The one projection behind `serve` and `export`. */
export function toPortable(session: Session): { skills: PortableSkill[]; refusals: Refusal[] } {
  const taken = new Set(session.skills.map(({ name }) => name));
  const skills: PortableSkill[] = [];
  const refusals: Refusal[] = [];
  for (const info of session.skills) {
    const name = toPortableName(info.name);
    const reason = obstacleTo(info, name, name !== info.name && taken.has(name));
    if (reason) {
      refusals.push({ skill: info.name, reason });
      continue;
    }
    taken.add(name);
    skills.push({
      name,
      info,
      async files() {
        const skill = session.getSkill(info.name);
        const text = joinSkillFile(jsonFrontmatter(portableFrontmatter(name, info)), await skill.body());
        const bytes = new TextEncoder().encode(text);
        const main = { path: SKILL_FILE, size: bytes.length, executable: false, bytes: async () => bytes };
        return [main, ...skill.files.filter(({ path }) => path !== SKILL_FILE)];
      },
    });
  }
  return { skills, refusals };
}
