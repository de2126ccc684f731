import type { InTime } from "./deadline.js";
import {
  type DynamicDefinition,
  type DynamicOptions,
  type EventName,
  helperOf,
  type ResolverContext,
} from "./define.js";
import { readInstructionsDefinition } from "./definition.js";
import { messageOf, SkillcError } from "./errors.js";
import { isRecord, isText } from "./fields.js";
import { failedSkill, inlineSkills, type OnFailure, rejectFrom } from "./inline.js";
import { isLazy } from "./lazy.js";
import type { DynamicEntry, Role } from "./manifest.js";
import type { Skill } from "./skill.js";

export interface DynamicModule extends DynamicEntry, Required<DynamicOptions> {
  definition: DynamicDefinition;
}

export interface Resolution {
  skills: Skill[];
  instructions: { role: Role; text: string }[];
}

type Shown = Omit<ResolverContext<readonly unknown[]>, "memo">;
type Run = (shown: Shown, inTime: InTime) => Promise<unknown>;

/** Each module's resolver, with the memo and the `session.started` result that it has made for one caller. */
export type Memories = Map<DynamicModule, Run>;

function withMemory({ definition: { resolve, events }, source }: DynamicModule): Run {
  const kept = new Map<string, unknown>();
  /** The memos that have not settled yet. */
  const pending = new Map<string, unknown>();
  function memo<Value>(key: string, compute: () => Value): Value {
    if (!kept.has(key)) {
      const value = compute();
      const settle = (): boolean => pending.get(key) === value && pending.delete(key);
      kept.set(key, value);
      pending.set(key, value);
      Promise.resolve(value).then(settle, () => settle() && kept.delete(key));
    }
    return kept.get(key) as Value;
  }
  let atStart: { result: unknown } | undefined;
  return async (shown, inTime) => {
    const fire = (type: EventName): Promise<unknown> => inTime(() => events?.[type]?.({ type }, { ...shown, memo }));
    try {
      atStart ??= { result: await fire("session.started") };
      if (resolve) return await inTime(() => resolve({ ...shown, memo, messages: async () => shown.messages }));
      return events?.["turn.started"] ? await fire("turn.started") : atStart.result;
    } catch (error) {
      // Forget pending memos, or a query that hangs would hang every later turn too.
      if (shown.signal.aborted) for (const key of pending.keys()) kept.delete(key);
      throw new SkillcError("dynamic-failed", `The resolver in ${source} failed: ${messageOf(error)}`, error);
    }
  };
}

/** A resolver returns one definition, which takes the module's name, or a map of names to definitions. */
function definitionsIn(result: unknown, name: string): [string, unknown][] {
  const hasText = (record: Record<string, unknown>): boolean =>
    [record.name, record.description, record.markdown, record.content].some((v) => isText(v) || isLazy(v));
  const isMap = isRecord(result) && !helperOf(result) && !hasText(result);
  return Object.entries(isMap ? result : { [name]: result }).filter(([, each]) => each != null);
}

/** Returns the function that runs all resolvers for a turn of one session. It adds their tools to `claimed`. */
export function createResolvers(
  fail: OnFailure,
  claimed: Set<string>,
): (modules: readonly DynamicModule[], shown: Shown, memories: Memories, inTime: InTime) => Promise<Resolution> {
  const lastGiven = new Map<DynamicModule, string[]>();
  return async (modules, shown, memories, inTime) => {
    const results = await Promise.all(
      modules.map((module) => {
        for (const tool of module.unlocksTools) claimed.add(tool);
        const run = memories.get(module) ?? withMemory(module);
        memories.set(module, run);
        return run(shown, inTime).then(
          (value) => ({ value }),
          (error) => (module.kind === "skill" ? fail(error) : Promise.reject(error)),
        );
      }),
    );
    const instructions: Resolution["instructions"] = [];
    // A module that fails hides each skill that it might have replaced.
    const hidden: string[] = [];
    const given = new Map<string, string>();
    const resolved: Skill[] = [];
    for (const [index, module] of modules.entries()) {
      const { kind, name, source, replaces, unlocksTools } = module;
      const result = results[index];
      if (!result) hidden.push(name, ...replaces, ...(lastGiven.get(module) ?? []));
      else if (kind === "instructions") {
        if (result.value != null) instructions.push(readInstructionsDefinition(result.value, rejectFrom(source)));
      } else {
        const skills = inlineSkills(definitionsIn(result.value, name), source, fail, claimed, unlocksTools);
        // A result that is no map of skills, such as a list of rows, shows as a failed skill of the module's name.
        if (skills.some(({ header, hasFailed }) => hasFailed && header.name === name)) hidden.push(...replaces);
        const names = skills.map(({ header }) => header.name);
        lastGiven.set(module, names);
        for (const skill of skills) {
          const key = skill.header.name;
          const other = given.get(key);
          if (other)
            fail(new SkillcError("duplicate-skill", `${other} and ${source} both give a skill named "${key}".`));
          given.set(key, source);
          resolved.push(other ? { ...skill, hasFailed: true } : skill);
        }
      }
    }
    return { skills: [...hidden.map(failedSkill), ...resolved], instructions };
  };
}
