import { type DynamicDefinition, type EventName, helperOf, type ResolverContext } from "./define.js";
import { readInstructionsDefinition } from "./definition.js";
import { messageOf, SkillcError } from "./errors.js";
import { isRecord } from "./fields.js";
import type { DynamicEntry, Role } from "./manifest.js";
import { inlineSkill, rejectFrom, type Skill } from "./skill.js";

export interface DynamicModule extends DynamicEntry {
  definition: DynamicDefinition;
}

export interface Resolution {
  skills: Skill[];
  instructions: { role: Role; text: string }[];
}

export type Turn = Omit<ResolverContext<readonly unknown[]>, "memo">;

function createMemo(): ResolverContext["memo"] {
  const kept = new Map<string, unknown>();
  return <Value>(key: string, compute: () => Value): Value => {
    if (!kept.has(key)) {
      const value = compute();
      kept.set(key, value);
      Promise.resolve(value).catch(() => kept.delete(key));
    }
    return kept.get(key) as Value;
  };
}

function interpret({ kind, name, source }: DynamicModule, result: unknown): Resolution {
  if (result == null) return { skills: [], instructions: [] };
  if (kind === "instructions") {
    return { skills: [], instructions: [readInstructionsDefinition(result, rejectFrom(source))] };
  }
  const isMap = isRecord(result) && !helperOf(result) && Object.values(result).every((v) => typeof v !== "string");
  const definitions = Object.entries(isMap ? result : { [name]: result }).filter(([, each]) => each != null);
  return { skills: definitions.map(([key, each]) => inlineSkill(key.normalize(), each, source)), instructions: [] };
}

/** One module's resolver for one session. It keeps that session's result and memo. */
function bind(module: DynamicModule): (turn: Turn) => Promise<Resolution> {
  const { resolve, events } = module.definition;
  const memo = createMemo();
  let atStart: { result: unknown } | undefined;
  return async (turn) => {
    const fire = (type: EventName): unknown => events?.[type]?.({ type }, { ...turn, memo });
    let result: unknown;
    try {
      atStart ??= { result: await fire("session.started") };
      if (resolve) result = await resolve({ ...turn, memo, messages: async () => turn.messages });
      else result = events?.["turn.started"] ? await fire("turn.started") : atStart.result;
    } catch (error) {
      throw new SkillcError("dynamic-failed", `The resolver in ${module.source} failed: ${messageOf(error)}`, error);
    }
    return interpret(module, result);
  };
}

/** Gives the function that resolves each turn of one session. */
export function bindResolvers(modules: readonly DynamicModule[]): (turn: Turn) => Promise<Resolution> {
  const resolvers = modules.map(bind);
  return async (turn) => {
    const results = await Promise.all(resolvers.map((resolver) => resolver(turn)));
    const owners = new Map<string, string | undefined>();
    for (const [index, { skills }] of results.entries()) {
      for (const { header } of skills) {
        const source = modules[index]?.source;
        if (owners.has(header.name)) {
          const message = `${owners.get(header.name)} and ${source} both give a skill named "${header.name}".`;
          throw new SkillcError("duplicate-skill", message);
        }
        owners.set(header.name, source);
      }
    }
    return {
      skills: results.flatMap((result) => result.skills),
      instructions: results.flatMap((result) => result.instructions),
    };
  };
}
