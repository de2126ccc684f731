/** Converts a skill's name and frontmatter to the portable form, which the Agent Skills specification defines. */

import { isRecord } from "../../../runtime/fields.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import { isPortableName, lengthOf, SPEC } from "./spec.js";

/** Converts a name to lower case with hyphens. The result may still not be portable, as for a non-Latin name. */
export const toPortableName = (name: string): string =>
  name
    .normalize("NFD")
    .replace(/[\u0300-\u036f]/g, "")
    .toLowerCase()
    .replace(/[-_.]+/g, "-")
    .replace(/^-|-$/g, "");

/** Gives each item a unique portable name, from its name or its alias, or a `problem` that says why it has none. */
export function withPortableNames<Item extends Pick<SkillHeader, "name" | "alias">>(
  items: readonly Item[],
): { item: Item; name?: string; problem?: string }[] {
  const taken = new Set(items.map(({ name }) => name));
  return items.map((item) => {
    const candidates = [item.name, item.alias ?? ""].map(toPortableName).filter(isPortableName);
    const name = candidates.find((each) => each === item.name || !taken.has(each));
    if (name) {
      taken.add(name);
      return { item, name };
    }
    const problem = candidates[0]
      ? `its portable name, "${candidates[0]}", is taken by another skill`
      : `its name is not up to ${SPEC.name} of a-z, 0-9 and hyphens; give it such a \`name\` in its frontmatter`;
    return { item, problem };
  });
}

function flatten(data: Record<string, unknown>, prefix = ""): [string, string][] {
  return Object.entries(data).flatMap(([key, value]): [string, string][] => {
    if (value === undefined) return [];
    if (isRecord(value)) return flatten(value, `${prefix}${key}.`);
    return [[prefix + key, typeof value === "string" ? value : JSON.stringify(value)]];
  });
}

/** Builds frontmatter with only the specification's keys. All other keys move into `metadata`, as strings. */
export function portableFrontmatter(name: string, header: SkillHeader): Record<string, unknown> {
  const { description, license, compatibility, allowedTools, version, category, tags, examples, unlocksTools, extra } =
    header;
  const fits = lengthOf(compatibility ?? "") <= SPEC.compatibility;
  const moved = {
    ...extra,
    version,
    category,
    ...(tags?.length && { tags }),
    ...(examples?.length && { examples }),
    ...(unlocksTools && { "unlocks-tools": unlocksTools }),
    ...(!fits && { compatibility }),
  };
  const metadata = [...flatten(moved), ...flatten(header.metadata ?? {})];
  return {
    name,
    description,
    ...(license && { license }),
    ...(compatibility && fits && { compatibility }),
    ...(allowedTools?.length && { "allowed-tools": allowedTools.join(" ") }),
    ...(metadata.length > 0 && { metadata: Object.fromEntries(metadata) }),
  };
}
