import { type Access, createAccess } from "./access.js";
import type { SessionOptions, TurnOptions } from "./api.js";
import { asCaller, identityOf } from "./caller.js";
import { unlessAborted, withDeadline } from "./deadline.js";
import type { Caller } from "./define.js";
import { messageOf, SkillcError } from "./errors.js";
import { inlineSkills, type OnFailure } from "./inline.js";
import type { Prefix } from "./prefix.js";
import { createResolvers, type DynamicModule, type Memories, type Resolution } from "./resolvers.js";
import { infoOf } from "./skill.js";
import { extendView, narrowView, type View } from "./view.js";

/** What one turn gives its session. A turn that fails gives nothing, so the session keeps the last one whole. */
export interface Turn {
  given: Required<Omit<TurnOptions, "signal">>;
  initiator: Caller;
  /** What is kept from turn to turn for as long as the caller is the same. */
  caller: { identity: string | undefined; access: Access; memories: Memories; prefix: Prefix };
  view: View;
  instructions: Resolution["instructions"];
}

export interface TurnContext {
  built: View;
  modules(signal: AbortSignal | undefined): readonly DynamicModule[] | Promise<readonly DynamicModule[]>;
  id(): string;
  loaded: ReadonlySet<string>;
  /** The tools that dynamic modules and inline skills have claimed. Each turn adds to it, even one that fails. */
  claimed: Set<string>;
  fail: OnFailure;
  report(error: unknown): void;
}

const GRACE_MS = 1000;

/** A session outlives a late resolver, so the steps that follow one get a little time of their own. */
const withGrace = (signal: AbortSignal | undefined): AbortSignal | undefined =>
  signal?.aborted ? AbortSignal.timeout(GRACE_MS) : signal;

async function filtered(view: View, filter: SessionOptions["filter"], signal: AbortSignal | undefined): Promise<View> {
  if (!filter) return view;
  const askAll = (): Promise<unknown[]> => Promise.all(view.skills.map((skill) => filter(infoOf(skill))));
  const kept = await unlessAborted(withGrace(signal), askAll, "dynamic-failed", "filter gave no answer");
  return narrowView(view, (_, index) => kept[index]);
}

/** Returns the function that makes each turn of one session from the last. */
export function createTurns(
  { built, modules, id, loaded, claimed, fail, report }: TurnContext,
  { state, skills = {}, filter, onLoad }: SessionOptions,
): (options: TurnOptions, last?: Turn) => Promise<Turn> {
  const inline = inlineSkills(Object.entries(skills), "the session", fail, claimed);
  const resolve = createResolvers(fail, claimed);

  /** `activeTools` cannot wait for `onLoad`, so it is asked now about what was loaded before this caller came. */
  async function confirmLoaded(view: View, access: Access, signal: AbortSignal | undefined): Promise<void> {
    const limit = withGrace(signal);
    for (const name of loaded) {
      const skill = view.find(name);
      if (skill?.header.name !== name || access.answerFor(name) !== undefined) continue;
      await access.open(skill, { signal: limit }).catch((error: unknown) => {
        report(new SkillcError("load-denied", `"${name}" no longer counts as loaded: ${messageOf(error)}`, error));
      });
    }
  }

  return async ({ signal, ...options }, last) => {
    const { auth, channel = {}, messages = [], context = {} } = { ...last?.given, ...options };
    const current = asCaller(auth);
    const identity = identityOf(current);
    const isSameCaller = last && identity === last.caller.identity && (identity || !("auth" in options));
    const known = last?.caller.prefix ?? state?.prefix;
    const prefix: Prefix =
      identity && identity === known?.auth
        ? { ...known }
        : { auth: identity, isFixed: known?.isFixed, lines: known ? undefined : [] };
    const caller = isSameCaller ? last.caller : { identity, access: createAccess(onLoad), memories: new Map(), prefix };
    const initiator = last?.initiator ?? asCaller(state?.initiator) ?? current;
    const dynamic = await modules(withGrace(signal));
    const resolved =
      dynamic.length > 0
        ? await withDeadline(signal, (inTime) => {
            const session = { id: id(), auth: { current, initiator } };
            const shown = { session, channel, messages, context, signal: signal ?? new AbortController().signal };
            return resolve(dynamic, shown, caller.memories, inTime);
          })
        : { skills: [], instructions: [] };
    const added = [...resolved.skills, ...inline];
    // Reading an inline SKILL.md gives the skill its digest. One of size 0 is lazy, and is left for later.
    if (added.length > 0)
      await Promise.all(added.map(({ files: [main], read }) => main?.size && !main.sha256 && read(main)));
    const view = await filtered(extendView(built, added), filter, signal);
    if (onLoad) await confirmLoaded(view, caller.access, signal);
    const given = { auth: current, channel, messages, context };
    return { given, initiator, caller, view, instructions: resolved.instructions };
  };
}
