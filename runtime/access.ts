import type { OpenOptions, SessionOptions } from "./api.js";
import { unlessAborted } from "./deadline.js";
import { handleOf, infoOf, type Skill, type SkillHandle } from "./skill.js";

/** What the host's `onLoad` has said for one caller. All text for a model or a sandbox comes through `open`. */
export interface Access {
  /** Returns a skill's text and files, or `undefined` if it is denied. It asks `onLoad` unless that has said yes. */
  open(skill: Skill, options?: OpenOptions): Promise<SkillHandle | undefined>;
  /** The last answer for this skill, or `undefined` if `onLoad` has not been asked. */
  answerFor(name: string): boolean | undefined;
}

export function createAccess(onLoad: SessionOptions["onLoad"]): Access {
  const answers = new Map<string, boolean>();
  const answerFor: Access["answerFor"] = (name) => !onLoad || answers.get(name);
  return {
    answerFor,
    async open(skill, { recheck, signal } = {}) {
      const { name } = skill.header;
      if (onLoad && (recheck || !answerFor(name))) {
        let isAllowed = false;
        try {
          const ask = (): unknown => onLoad(infoOf(skill));
          isAllowed =
            (await unlessAborted(signal, ask, "load-denied", `onLoad gave no answer for "${name}"`)) !== false;
        } finally {
          answers.set(name, isAllowed);
        }
        if (!isAllowed) return undefined;
      }
      return handleOf(skill, signal);
    },
  };
}
