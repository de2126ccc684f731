import type { Place, Report } from "../diagnostics/codes.js";
import { lengthOf, SPEC } from "../util/limits.js";
import type { Skill } from "../model/skill.js";

/** What holds for a skill in any form. `placeOf` finds a key in its source. */
export function checkSkill(
  { header, body }: Omit<Skill, "siblings">,
  placeOf: (key?: string) => Place,
  report: Report,
): void {
  const { name, alias, description } = header;
  if (alias) report("name-mismatch", placeOf("name"), alias, name);
  if (description.length > SPEC.description && lengthOf(description) > SPEC.description) {
    report("long-description", placeOf("description"), lengthOf(description));
  }
  if (!/\S/.test(body)) report("empty-body", placeOf());
}
