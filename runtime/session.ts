import type { Session, SessionOptions, TurnOptions } from "./api.js";
import { isForModel, isListed, joinParts, renderLoaded } from "./catalogue.js";
import { withDeadline } from "./deadline.js";
import type { Principal } from "./define.js";
import { messageOf, SkillcError } from "./errors.js";
import { inlineSkills, type OnFailure } from "./inline.js";
import { noSuch } from "./nearest.js";
import { checkSessionOptions, checkTurnOptions, isToolName, need } from "./options.js";
import { bindResolvers, type DynamicModule, type Resolution, type Turn } from "./resolvers.js";
import { createHost, type Extension } from "./seam.js";
import type { Postings } from "./search/postings.js";
import { rank, type SearchResult } from "./search/rank.js";
import { handleOf, infoOf, readBody, type Skill, siblingsOf } from "./skill.js";
import { createTools } from "./tools.js";
import { extendView, narrowView, type View } from "./view.js";

/** What an agent shares with all its sessions. */
export interface Shared {
  system: string;
  user: readonly string[];
  view: View;
  modules(): readonly DynamicModule[] | Promise<readonly DynamicModule[]>;
  /** Returns the search index of the built skills. If the bodies' terms cannot be read, it is built without them. */
  index(onError: SessionOptions["onError"]): Promise<Postings>;
  /** The tools that the built skills list in `unlocks-tools`. */
  claimed?: Set<string>;
}

const asCaller = (auth: Principal | null | undefined): Turn["session"]["auth"]["current"] =>
  auth ? { ...auth, attributes: { ...auth.attributes } } : null;

const toolsUnlockedBy = (skills: readonly Skill[]): string[] =>
  skills.flatMap(({ header }) => header.unlocksTools ?? []);

export async function createSession(shared: Shared, options: SessionOptions): Promise<Session> {
  const names = checkSessionOptions(options);
  const { state, filter, onLoad, onError, catalogueBudget, extensions = [] } = options;
  const fail: OnFailure = (error) => {
    if (!onError) throw error;
    onError(error as SkillcError);
  };
  const inline = inlineSkills(Object.entries(options.skills ?? {}), "the session", fail);
  let resolve: ReturnType<typeof bindResolvers> | undefined;
  const loaded = new Set(state?.loaded);
  const disabled = new Set(state?.disabled);
  /** The tools that dynamic or inline skills have listed in `unlocks-tools`, in any turn so far. */
  const claimed = new Set<string>();
  let id = options.id ?? state?.id;
  let initiator = asCaller(state?.initiator);
  let turnOptions: Required<Omit<TurnOptions, "signal">> = { auth: null, channel: {}, messages: [], context: {} };
  let instructions: Resolution["instructions"] = [];
  let allowed = shared.view;
  let enabled: View | undefined;
  /** Settles when all turns so far have ended. */
  let pendingTurns: Promise<unknown> | undefined;

  async function runTurn({ signal, ...turn }: TurnOptions): Promise<void> {
    const {
      auth = turnOptions.auth,
      channel = turnOptions.channel,
      messages = turnOptions.messages,
      context = turnOptions.context,
    } = turn;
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
    const added = [...resolved.skills, ...inline];
    for (const name of toolsUnlockedBy(added)) claimed.add(name);
    const whole = extendView(shared.view, added);
    const kept = filter && (await Promise.all(whole.skills.map((skill) => filter(infoOf(skill)))));
    allowed = kept ? narrowView(whole, (_, index) => kept[index]) : whole;
    enabled = undefined;
    turnOptions = { auth: current, channel, messages, context };
    initiator = callers.initiator;
    instructions = resolved.instructions;
  }

  function view(): View {
    enabled ??= disabled.size > 0 ? narrowView(allowed, (skill) => !disabled.has(skill.header.name)) : allowed;
    return enabled;
  }

  function skillNamed(name: string, within = view()): Skill {
    const skill = within.find(name);
    if (skill) return skill;
    const known = within.skills.map((each) => each.header.name);
    throw new SkillcError("unknown-skill", noSuch("skill", name, known));
  }

  const permits = async (skill: Skill): Promise<boolean> => (await onLoad?.(infoOf(skill))) !== false;

  async function load(skill: Skill): Promise<string | undefined> {
    if (!(await permits(skill))) return undefined;
    const { name } = skill.header;
    const body = await host.observe({ type: "load", tool: names.load_skill, skill: name }, () => readBody(skill));
    loaded.add(name);
    return body;
  }

  /** Finds a skill that the model may use. That includes a host-only skill, once the host has loaded it. */
  function usable(name: string): Skill | undefined {
    const skill = view().find(name);
    return skill && (isForModel(skill.header) || loaded.has(skill.header.name)) ? skill : undefined;
  }

  async function search(query: string, limit: number): Promise<SearchResult[]> {
    const index = await shared.index(onError);
    const rankers = extensions.filter((each) => each.rank);
    let results = rank(view(), index, query, rankers.length > 0 ? Number.POSITIVE_INFINITY : limit);
    for (const each of rankers) {
      try {
        results = [...(await (each as Required<Extension>).rank(query, [...results], host))];
      } catch (error) {
        host.report(error);
      }
    }
    // An extension may name any skill, and the view may have changed while it worked.
    const isShown = ({ name }: SearchResult): boolean => {
      const header = view().find(name)?.header;
      return header?.name === name && isForModel(header);
    };
    return results.filter(isShown).slice(0, Math.max(0, limit));
  }

  const loadedSkills = (): Skill[] => session.loaded.map(view().find) as Skill[];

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
      const body = await load(skillNamed(name)).catch((error: unknown) => {
        if (error instanceof SkillcError) onError?.(error);
        throw error;
      });
      if (body === undefined) throw new SkillcError("load-denied", `onLoad denied the skill "${name}".`);
      return body;
    },
    getSkill: (name) => handleOf(skillNamed(name)),
    async allInstructions() {
      const skills: Skill[] = [];
      for (const skill of view().skills) if (isListed(skill.header) && (await permits(skill))) skills.push(skill);
      return sections(skills, false);
    },
    loadedInstructions: () => sections(loadedSkills(), true),
    search: (query, { limit = 5 } = {}) =>
      host.observe({ type: "search", tool: names.search_skills, query }, () => search(query, limit)),
    disable(name) {
      if (!disabled.has(name)) disabled.add(skillNamed(name, allowed).header.name);
      enabled = undefined;
    },
    enable(name) {
      if (!disabled.delete(name)) disabled.delete(skillNamed(name, allowed).header.name);
      enabled = undefined;
    },
    async nextTurn(turn = {}) {
      checkTurnOptions(turn);
      // Turns run in order, so that a slow earlier turn cannot overwrite a later turn's skills.
      const earlier = pendingTurns;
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
          if (pendingTurns === settled) pendingTurns = undefined;
        });
      pendingTurns = settled;
      return done;
    },
    tools(wanted) {
      const tools = createTools(
        { names, view, catalogue, load, usable, permits, loaded, onError, host },
        wanted?.search,
      );
      for (const [name, tool] of extensions.flatMap((each) => Object.entries(each.tools?.(host) ?? {}))) {
        need(isToolName(name) && !Object.hasOwn(tools, name), name, "a tool name that is valid, and not taken");
        tools[name] = tool;
      }
      return tools;
    },
    activeTools(tools) {
      shared.claimed ??= new Set(toolsUnlockedBy(shared.view.skills));
      const unlocked = [names.load_skill, names.search_skills, ...toolsUnlockedBy(loadedSkills())];
      return tools.filter((name) => unlocked.includes(name) || !(claimed.has(name) || shared.claimed?.has(name)));
    },
    toJSON: () => ({
      version: 1,
      id: session.id,
      initiator: asCaller(initiator),
      loaded: [...loaded],
      disabled: [...disabled],
    }),
  };
  const host = createHost(session, extensions, async (name) => !!usable(name) && permits(skillNamed(name)), onError);
  await runTurn(options);
  return session;
}
