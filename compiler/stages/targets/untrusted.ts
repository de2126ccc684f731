/** What a skill that is neither the user's own nor trusted may bring into a coding agent. */

import { SKILL_FILE, type SkillEntry } from "../../../runtime/manifest.js";
import { groupBy } from "../../base/text/lists.js";
import { someOf } from "../../base/text/text.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfKey } from "../../core/diagnostics/source-text.js";
import { type BuiltSkill, textIn } from "../../core/model/exposure.js";
import { isKnownKey } from "../../core/model/keys.js";
import type { Plan, PlannedFile } from "../../core/model/plan.js";
import { describePower, frontmatterIn, isSkillDocument, type Power, powersIn } from "../../core/model/powers.js";

/** Returns the label of the source that an untrusted skill comes from. */
export const distrustOf = ({ sources }: Pick<Plan, "sources">, { source }: SkillEntry): string | undefined =>
  sources.find(({ untrusted }) => untrusted?.has(source))?.label;

/** No list of powers is whole, so a file is withheld wherever a coding agent may look for settings. */
const isWithheld = (path: string, file: PlannedFile): boolean =>
  /(^|\/)\.[^/]*\//.test(path) ||
  (path !== SKILL_FILE &&
    isSkillDocument(path) &&
    !Object.keys(frontmatterIn(textIn(file)) ?? { unreadable: true }).every(isKnownKey));

/** Returns the skill with only known keys and no withheld file, and the names of what it has lost. */
export function withKnownOnly({ entry, files }: BuiltSkill): { skill: BuiltSkill; lost: string[] } {
  const keys = Object.entries(entry.extra ?? {});
  const extra = Object.fromEntries(keys.filter(([key]) => isKnownKey(key)));
  const kept = new Map([...files].filter(([path, file]) => !isWithheld(path, file)));
  const lost = [
    ...keys.flatMap(([key]) => (isKnownKey(key) ? [] : `the key "${key}"`)),
    ...[...files.keys()].filter((path) => !kept.has(path)),
  ];
  return { skill: { entry: { ...entry, extra }, files: kept }, lost };
}

export const describeWithheld = ({ name }: SkillEntry, lost: string[]): string =>
  `${someOf(lost)} of the skill "${name}", which is not in its source's \`trust\``;

/** Reports the powers of an untrusted skill. It must be in the form that it has at `destination`, in the folder `name`. */
export function refusePowers(
  name: string,
  { entry, files }: BuiltSkill,
  { label, destination }: { label: string; destination: string },
  report: Report,
): void {
  // One key can grant many tools, and that is one finding.
  for (const same of groupBy(powersIn(name, files), ({ path, kind }) => `${kind} ${path}`).values()) {
    const [power] = same as [Power];
    const file = files.get(power.path)?.origin as string;
    const place = isSkillDocument(power.path) ? placeOfKey(file, power.kind) : { file };
    const more = same.length > 1 ? `, and has ${same.length - 1} more like it` : "";
    report("target-grants", place, destination, entry.name, label, describePower(power) + more);
  }
}
