import type { Session, SessionOptions, TurnOptions } from "./api.js";
import { isForModel, isListed, joinParts, renderLoaded } from "./catalogue.js";
import { withDeadline } from "./deadline.js";
import type { Principal } from "./define.js";
import { messageOf, SkillcError } from "./errors.js";
import { inlineSkills, type OnFailure } from "./inline.js";
import { noSuch } from "./nearest.js";
import { checkSessionOptions, checkTurnOptions } from "./options.js";
import { bindResolvers, type DynamicModule, type Resolution, type Turn } from "./resolvers.js";
import { search } from "./search.js";
import { handleOf, infoOf, readBody, type Skill, siblingsOf } from "./skill.js";
import { createTools } from "./tools.js";
import { extendView, narrowView, type View } from "./view.js";

/** What an agent shares with all its sessions. */
export interface Shared {
  system: string;
  user: readonly string[];
  view: View;
  modules(): readonly DynamicModule[] | Promise<readonly DynamicModule[]>;
}

const asCaller = (auth: Principal | null | undefined): Turn["session"]["auth"]["current"] =>
  auth ? { ...auth, attributes: { ...auth.attributes } } : null;

export async function createSession(shared: Shared, options: SessionOptions): Promise<Session> {
  const names = checkSessionOptions(options);
  const { state, filter, onLoad, onError, catalogueBudget } = options;
  const fail: OnFailure = (error) => {
    if (!onError) throw error;
    onError(error as SkillcError);
  };
  const inline = inlineSkills(Object.entries(options.skills ?? {}), "the session", fail);
  let resolve: ReturnType<typeof bindResolvers> | undefined;
  const loaded = new Set(state?.loaded);
  const disabled = new Set(state?.disabled);
  let id = options.id ?? state?.id;
  let initiator = asCaller(state?.initiator);
  let given: Required<Omit<TurnOptions, "signal">> = { auth: null, channel: {}, messages: [], context: {} };
  let instructions: Resolution["instructions"] = [];
  let allowed = shared.view;
  let enabled: View | undefined;
  /** Settles when every turn so far has. */
  let busy: Promise<unknown> | undefined;

  async function runTurn({ signal, ...turn }: TurnOptions): Promise<void> {
    const { auth = given.auth, channel = given.channel, messages = given.messages, context = given.context } = turn;
    const current = asCaller(auth);
    const callers = { current, initiator: initiator ?? current };
    const modules = await shared.modules();
    const resolved =
      modules.length > 0
        ? await withDeadline(signal, (inTime) => {
            resolve ??= bindResolvers(modules, fail);
            const shown = { channel, messages, context, signal: signal ?? new AbortController().signal };
            return resolve({ session: { id: session.id, auth: callers }, ...shown }, inTime);
          })
        : { skills: [], instructions: [] };
    const whole = extendView(shared.view, [...resolved.skills, ...inline]);
    const kept = filter && (await Promise.all(whole.skills.map((skill) => filter(infoOf(skill)))));
    allowed = kept ? narrowView(whole, (_, index) => kept[index]) : whole;
    enabled = undefined;
    given = { auth: current, channel, messages, context };
    initiator = callers.initiator;
    instructions = resolved.instructions;
  }

  function view(): View {
    enabled ??= disabled.size > 0 ? narrowView(allowed, (skill) => !disabled.has(skill.header.name)) : allowed;
    return enabled;
  }

  function need(name: string, within = view()): Skill {
    const skill = within.find(name);
    if (skill) return skill;
    const known = within.skills.map((each) => each.header.name);
    throw new SkillcError("unknown-skill", noSuch("skill", name, known));
  }

  const permits = async (skill: Skill): Promise<boolean> => (await onLoad?.(infoOf(skill))) !== false;

  async function load(skill: Skill): Promise<string | undefined> {
    if (!(await permits(skill))) return undefined;
    const body = await readBody(skill);
    loaded.add(skill.header.name);
    return body;
  }

  async function sections(skills: Skill[], withFiles: boolean): Promise<string> {
    const parts: string[] = [];
    for (const skill of skills) {
      const body = await readBody(skill).catch(fail);
      if (body === undefined) continue;
      const text = renderLoaded(body, withFiles ? siblingsOf(skill) : [], names);
      parts.push(`## Skill: ${skill.header.name}`, text.trimEnd());
    }
    return joinParts(parts);
  }

  const catalogue = () => view().catalogue(names, catalogueBudget);
  const texts = (role: string): string[] => instructions.filter((part) => part.role === role).map(({ text }) => text);

  const session: Session = {
    get id() {
      id ??= crypto.randomUUID();
      return id;
    },
    get skills() {
      return view().infos();
    },
    get loaded() {
      return [...loaded].filter((name) => view().find(name)?.header.name === name);
    },
    systemPrompt: () => joinParts([shared.system, catalogue().text, ...texts("system")]),
    catalogue: () => catalogue().text,
    userInstructions: () => [...shared.user, ...texts("user")].filter(Boolean),
    async loadSkill(name) {
      const body = await load(need(name)).catch((error: unknown) => {
        if (error instanceof SkillcError) onError?.(error);
        throw error;
      });
      if (body === undefined) throw new SkillcError("load-denied", `onLoad denied the skill "${name}".`);
      return body;
    },
    getSkill: (name) => handleOf(need(name)),
    async allInstructions() {
      const skills: Skill[] = [];
      for (const skill of view().skills) if (isListed(skill.header) && (await permits(skill))) skills.push(skill);
      return sections(skills, false);
    },
    loadedInstructions: () => sections(session.loaded.map(view().find) as Skill[], true),
    async search(query, { limit } = {}) {
      const headers = view().skills.map((skill) => skill.header);
      return search(headers.filter(isForModel), query, limit);
    },
    disable(name) {
      if (!disabled.has(name)) disabled.add(need(name, allowed).header.name);
      enabled = undefined;
    },
    enable(name) {
      if (!disabled.delete(name)) disabled.delete(need(name, allowed).header.name);
      enabled = undefined;
    },
    async nextTurn(turn = {}) {
      checkTurnOptions(turn);
      // In order, so that a slow earlier turn cannot put its caller's skills over a later one's.
      const earlier = busy;
      const waited = earlier && withDeadline(turn.signal, (inTime) => inTime(() => earlier));
      const done = Promise.resolve(waited).then(
        () => runTurn(turn),
        (error: unknown) => {
          throw new SkillcError("dynamic-failed", `An earlier turn has not ended: ${messageOf(error)}`, error);
        },
      );
      const settled = done
        .catch(() => earlier)
        .then(() => {
          if (busy === settled) busy = undefined;
        });
      busy = settled;
      return done;
    },
    tools: (wanted) =>
      createTools({ names, view, catalogue, load, permits, loaded, onError, search: session.search }, wanted?.search),
    toJSON: () => ({
      version: 1,
      id: session.id,
      initiator: asCaller(initiator),
      loaded: [...loaded],
      disabled: [...disabled],
    }),
  };
  await runTurn(options);
  return session;
}
