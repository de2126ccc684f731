import type { InTime } from "./deadline.js";
import { type DynamicDefinition, type EventName, helperOf, type ResolverContext } from "./define.js";
import { readInstructionsDefinition } from "./definition.js";
import { messageOf, SkillcError } from "./errors.js";
import { isRecord } from "./fields.js";
import { failedSkill, inlineSkills, type OnFailure, rejectFrom } from "./inline.js";
import { isLazy } from "./lazy.js";
import type { DynamicEntry, Role } from "./manifest.js";
import type { Skill } from "./skill.js";

export interface DynamicModule extends DynamicEntry {
  definition: DynamicDefinition;
}

export interface Resolution {
  skills: Skill[];
  instructions: { role: Role; text: string }[];
}

export type Turn = Omit<ResolverContext<readonly unknown[]>, "memo">;

function createMemo(): { memo: ResolverContext["memo"]; dropUnsettled(): void } {
  const kept = new Map<string, { value: unknown; isSettled?: boolean }>();
  return {
    memo<Value>(key: string, compute: () => Value): Value {
      if (!kept.has(key)) {
        const entry = { value: compute(), isSettled: false };
        kept.set(key, entry);
        Promise.resolve(entry.value).then(
          () => Object.assign(entry, { isSettled: true }),
          () => kept.get(key) === entry && kept.delete(key),
        );
      }
      return kept.get(key)?.value as Value;
    },
    dropUnsettled() {
      for (const [key, { isSettled }] of kept) if (!isSettled) kept.delete(key);
    },
  };
}

/** Binds one module's resolver to one session, which gets its own memo and its own `session.started` result. */
function bind({
  definition: { resolve, events },
  source,
}: DynamicModule): (turn: Turn, inTime: InTime) => Promise<unknown> {
  const { memo, dropUnsettled } = createMemo();
  let atStart: { result: unknown } | undefined;
  return async (turn, inTime) => {
    const fire = (type: EventName): Promise<unknown> => inTime(() => events?.[type]?.({ type }, { ...turn, memo }));
    try {
      atStart ??= { result: await fire("session.started") };
      if (resolve) return await inTime(() => resolve({ ...turn, memo, messages: async () => turn.messages }));
      return events?.["turn.started"] ? await fire("turn.started") : atStart.result;
    } catch (error) {
      // Forget pending memos, or a query that hangs would hang every later turn too.
      if (turn.signal.aborted) dropUnsettled();
      throw new SkillcError("dynamic-failed", `The resolver in ${source} failed: ${messageOf(error)}`, error);
    }
  };
}

/** A resolver returns one definition, which takes the module's name, or a map of names to definitions. */
function definitionsIn(result: unknown, name: string): [string, unknown][] {
  const hasText = (record: Record<string, unknown>): boolean =>
    [record.name, record.description, record.markdown, record.content].some((v) => typeof v === "string" || isLazy(v));
  const isMap = isRecord(result) && !helperOf(result) && !hasText(result);
  return Object.entries(isMap ? result : { [name]: result }).filter(([, each]) => each != null);
}

/** Returns the function that runs all resolvers for a turn of one session. */
export function bindResolvers(
  modules: readonly DynamicModule[],
  fail: OnFailure,
): (turn: Turn, inTime: InTime) => Promise<Resolution> {
  // `names` are the skills that the module last returned. If it fails, those names and its own stay hidden.
  const bound = modules.map((module) => ({ ...module, run: bind(module), names: [] as string[] }));
  return async (turn, inTime) => {
    const results = await Promise.all(
      bound.map(({ kind, run }) =>
        run(turn, inTime).then(
          (value) => ({ value }),
          (error) => (kind === "skill" ? fail(error) : Promise.reject(error)),
        ),
      ),
    );
    const instructions: Resolution["instructions"] = [];
    const hidden: string[] = [];
    const given = new Map<string, string>();
    const resolved: Skill[] = [];
    for (const [index, module] of bound.entries()) {
      const { kind, name, source } = module;
      const result = results[index];
      if (!result) hidden.push(name, ...module.names);
      else if (kind === "instructions") {
        if (result.value != null) instructions.push(readInstructionsDefinition(result.value, rejectFrom(source)));
      } else {
        const skills = inlineSkills(definitionsIn(result.value, name), source, fail);
        module.names = skills.map(({ header }) => header.name);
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
    return { skills: [...hidden.map((name) => failedSkill(name)), ...resolved], instructions };
  };
}
