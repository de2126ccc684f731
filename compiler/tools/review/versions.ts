/** `--require-bump`: a skill that has changed must have another version. */

import { asText } from "../../../runtime/fields.js";
import type { BuiltSkill } from "../../core/model/exposure.js";
import type { Fact } from "./change.js";
import type { Pair } from "./pairs.js";

/** The specification has no key for it, so most skills keep it in `metadata`. */
const versionsOf = ({ entry }: BuiltSkill): string[] =>
  [entry.version, entry.metadata?.version].flatMap((each) => asText(each ?? "") || []);

/** `facts` are the skill's changes. A move to another folder is none for those who install it. */
export function versionFacts([before, after]: Pair<BuiltSkill>, facts: Fact[]): Fact[] {
  if (!before || !after || facts.every(({ field }) => field === "source")) return [];
  const [old, now] = [versionsOf(before), versionsOf(after)];
  if (now.some((version) => !old.includes(version))) return [];
  const words = [{ change: "same", text: now[0] ? `The version is still ${now[0]}.` : "It has no version." }] as const;
  const content = [before, after].map(({ entry }) => entry.files);
  return [{ kind: "version-unchanged", exposure: "none", skill: after.entry.name, words: [...words], content }];
}
