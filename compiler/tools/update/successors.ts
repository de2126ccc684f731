/** Finds the skill that a fork follows at a new commit, even if upstream has moved or renamed it. */

import { SKILL_FILE } from "../../../runtime/manifest.js";
import { textOf } from "../../../runtime/skill-file.js";
import type { SkillSource } from "../../core/model/skill.js";
import type { DeclaredSource, Fork, Pin } from "../../core/model/source.js";
import { pairUp } from "../review/pairs.js";
import { forkOf, type Upstreams } from "./upstream.js";

/** A source's move from its pin to another commit. */
export interface Move {
  upstreams: Upstreams;
  source: DeclaredSource;
  pin: Pin;
  commit: string;
}

interface Described {
  skill: SkillSource;
  main: string | undefined;
  all: string;
}

/** Pairs forks with the new skills that are most like their bases, by the main file or else by all files. */
async function byLikeness(copies: SkillSource[], skills: SkillSource[], { upstreams, source, commit }: Move) {
  const filesOf = (skill: SkillSource, at: Pick<Fork, "commit" | "path">) => upstreams.filesOf(source, skill.name, at);
  async function described(skill: SkillSource, at: Fork): Promise<Described> {
    const texts = new Map([...(await filesOf(skill, at))].map(([name, { bytes }]) => [name, textOf(bytes)]));
    return { skill, main: texts.get(SKILL_FILE), all: [...texts.values()].join("\n") };
  }
  let [olds, nows]: [Described[], Described[]] = [[], []];
  for (const copy of copies) olds.push(await described(copy, copy.fork as Fork));
  for (const skill of skills) {
    const at = forkOf(skill, commit);
    // A skill that was there beside the base is another skill, however alike the two are.
    const before = await filesOf(skill, { ...at, commit: copies[0]?.fork?.commit ?? commit });
    if (before.size === 0) nows.push(await described(skill, at));
  }
  const found = new Map<SkillSource, SkillSource>();
  for (const key of ["main", "all"] as const) {
    const pairs = pairUp(olds, nows, { name: () => "", text: (each) => each[key] });
    for (const [old, now] of pairs) if (old && now) found.set(old.skill, now.skill);
    olds = pairs.flatMap(([old, now]) => (old && !now ? old : []));
    nows = pairs.flatMap(([old, now]) => (now && !old ? now : []));
  }
  return found;
}

/** Maps each copy to its skill at the new commit, or to `undefined` if the source no longer gives it. */
export async function successorsOf(
  copies: SkillSource[],
  move: Move,
): Promise<[SkillSource, SkillSource | undefined][]> {
  const { upstreams, source, pin, commit } = move;
  const skills = await upstreams.skillsAt(source, commit, pin);
  const sameIn = (key: "path" | "skill", { fork }: SkillSource) =>
    skills.find((skill) => forkOf(skill, commit)[key] === fork?.[key]);
  const same = new Map(copies.map((copy) => [copy, sameIn("path", copy) ?? sameIn("skill", copy)]));
  const lost = copies.filter((copy) => !same.get(copy));
  const taken = new Set(same.values());
  const unclaimed = skills.filter((skill) => !taken.has(skill));
  const renamed = lost.length > 0 ? await byLikeness(lost, unclaimed, move) : undefined;
  return copies.map((copy) => [copy, same.get(copy) ?? renamed?.get(copy)]);
}
