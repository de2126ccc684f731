/** Finds the phrases that two descriptions both quote as a reason to load their skill. */

import { fullDescription } from "../../../runtime/catalogue.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import { groupBy } from "../../base/text/lists.js";

const QUOTED =
  /(?<![\p{L}\p{N}])(?:"([^"]{2,80})"|“([^”]{2,80})”|['‘]((?:[^'‘’]|(?<=\p{L})['’](?=\p{L})){2,80})['’](?![\p{L}\p{N}]))/gu;

/** Matches a sentence that sends the model to another skill, or that quotes names and not what users say. */
const NO_TRIGGER = /\b(not|never|don't|instead|except|see|skip|refuse|modes?|options?|named|called)\b/i;

function triggersOf(skill: SkillHeader): Set<string> {
  const phrases: string[] = [];
  // A phrase may hold a full stop or a "not" of its own, so the phrases are set aside first.
  const frame = fullDescription(skill).replace(
    QUOTED,
    (_, ...groups) => `\0${phrases.push(groups.find(Boolean)) - 1}\0`,
  );
  const wanted = frame
    .split(/(?<=[.;!?])\s+|(?=\b(?:but|[Dd]o not|NOT)\b)/)
    .filter((sentence) => !NO_TRIGGER.test(sentence));
  const quoted = wanted.flatMap((sentence) => sentence.split("\0").filter((_, index) => index % 2 === 1));
  const plain = quoted.map((index) =>
    (phrases[Number(index)] ?? "").toLowerCase().replaceAll("’", "'").replace(/\s+/g, " "),
  );
  return new Set(
    plain.map((phrase) => phrase.replace(/^\s+|[\s,.;!?]+$/g, "")).filter((phrase) => /\p{L}/u.test(phrase)),
  );
}

/** Lists each skill that quotes phrases of an earlier one. */
export function sharedTriggers<Skill extends SkillHeader>(
  skills: readonly Skill[],
): [later: Skill, earlier: Skill, phrases: string[]][] {
  const first = new Map<string, Skill>();
  return skills.flatMap((skill) => {
    const own = [...triggersOf(skill)];
    const shared = groupBy(
      own.filter((phrase) => first.has(phrase)),
      (phrase) => first.get(phrase) as Skill,
    );
    for (const phrase of own) if (!first.has(phrase)) first.set(phrase, skill);
    return [...shared].map(([earlier, phrases]): [Skill, Skill, string[]] => [skill, earlier, phrases]);
  });
}
