import type { CallOptions, OpenOptions, Session, SessionOptions, Tool } from "./api.js";
import { asCaller } from "./caller.js";
import { catalogueLine, isForModel, isListed, joinParts, renderLoaded } from "./catalogue.js";
import { unlessAborted } from "./deadline.js";
import { SkillcError } from "./errors.js";
import { isRecord, isToolName } from "./fields.js";
import { type AnyTool, guard } from "./guard.js";
import type { OnFailure } from "./inline.js";
import { noSuch } from "./nearest.js";
import { checkSessionOptions, checkTurnOptions, need } from "./options.js";
import { type Parts, takeNotice } from "./prefix.js";
import { createHost } from "./seam.js";
import type { Postings } from "./search/postings.js";
import { rank, type SearchResult } from "./search/rank.js";
import { rerank } from "./search/rerank.js";
import { digestOf, handleOf, type Skill, type SkillHandle, siblingsOf } from "./skill.js";
import { createTools, loadFirst } from "./tools.js";
import { createTurns, type Turn, type TurnContext } from "./turn.js";
import { narrowView, type View } from "./view.js";

/** What an agent shares with all its sessions. */
export interface Shared {
  system: string;
  user: readonly string[];
  view: View;
  catalogueIntro: string | undefined;
  modules: TurnContext["modules"];
  /** Returns the search index of the built skills. If the bodies' terms cannot be read, it is built without them. */
  postings(onError: SessionOptions["onError"], signal?: AbortSignal): Promise<Postings>;
  /** The tools that the built skills list in `unlocks-tools`. */
  claimed?: Set<string>;
  buildId(): Promise<string>;
}

const toolsUnlockedBy = (skills: readonly Skill[]): string[] =>
  skills.flatMap(({ header }) => header.unlocksTools ?? []);

export async function createSession(shared: Shared, options: SessionOptions): Promise<Session> {
  const names = checkSessionOptions(options);
  const { state, onError, catalogueBudget, extensions = [] } = options;
  const fail: OnFailure = (error) => {
    if (!onError) throw error;
    onError(error as SkillcError);
  };
  const loaded = new Set(state?.loaded);
  const disabled = new Set(state?.disabled);
  const claimed = new Set<string>();
  const digests = new Map(Object.entries(state?.sha256 ?? {}));
  /** A host that uses neither `guardTools` nor `notice` does not pay for the prompt in each saved state. */
  let savesPrefix = !!state?.prefix;
  let id = options.id ?? state?.id;
  let turn: Turn;
  let enabled: View | undefined;
  /** Settles when all turns so far have ended. */
  let pendingTurns: Promise<unknown> | undefined;

  function view(): View {
    enabled ??= disabled.size > 0 ? narrowView(turn.view, (skill) => !disabled.has(skill.header.name)) : turn.view;
    return enabled;
  }

  function skillNamed(name: string, within = view()): Skill {
    const skill = within.find(name);
    if (skill) return skill;
    const known = within.skills.map((skill) => skill.header.name);
    throw new SkillcError("unknown-skill", noSuch("skill", name, known));
  }

  /** The one check before a skill's text goes to a model or a sandbox. */
  async function open(skill: Skill, how?: OpenOptions): Promise<SkillHandle | undefined> {
    const { caller } = turn;
    const { name } = skill.header;
    const handle = await caller.access.open(skill, how);
    // While `onLoad` was at work, the caller may have changed or the skill may have been hidden.
    return turn.caller === caller && view().find(name)?.header.name === name ? handle : undefined;
  }

  async function load(skill: Skill, { signal }: CallOptions = {}): Promise<string | undefined> {
    const handle = await open(skill, { recheck: true, signal });
    if (!handle) return undefined;
    const { name, sha256 } = handle;
    const { prefix } = turn.caller;
    const body = await host.observe({ type: "load", tool: names.load_skill, skill: name, sha256 }, handle.body, {
      signal,
    });
    loaded.add(name);
    digests.set(name, digestOf(skill));
    // This also forgets any notice that the skill was stale.
    prefix.lines &&= [...prefix.lines.filter((line) => !line.startsWith(`- **${name}**`)), catalogueLine(handle)];
    return body;
  }

  /** Finds a skill that the model may use. That includes a host-only skill, once the host has loaded it. */
  function usable(name: string): Skill | undefined {
    const skill = view().find(name);
    return skill && (isForModel(skill.header) || loaded.has(skill.header.name)) ? skill : undefined;
  }

  async function search(query: string, limit: number, signal: AbortSignal | undefined): Promise<SearchResult[]> {
    const index = await shared.postings(onError, signal);
    const rankers = extensions.filter((each) => each.rank);
    let results = rank(view(), index, query, rankers.length > 0 ? Infinity : limit);
    for (const each of rankers) results = await rerank(each, query, results, host, signal);
    // An extension may name any skill, and the view may have changed while it worked.
    const isShown = ({ name }: SearchResult): boolean => {
      const header = view().find(name)?.header;
      return header?.name === name && isForModel(header);
    };
    return results.filter(isShown).slice(0, Math.max(0, limit));
  }

  const loadedSkills = (): Skill[] => session.loaded.map(view().find) as Skill[];

  async function sections(skills: Skill[], withFiles: boolean, how: OpenOptions): Promise<string> {
    const { caller } = turn;
    const parts: string[] = [];
    for (const skill of skills) {
      if (turn.caller !== caller) return "";
      const body = await (await open(skill, how))?.body().catch(fail);
      if (body === undefined) continue;
      const text = renderLoaded(body, withFiles ? siblingsOf(skill) : [], names);
      parts.push(`## Skill: ${skill.header.name}`, text.trimEnd());
    }
    return joinParts(parts);
  }

  const catalogue = () => view().catalogue(names, catalogueBudget, shared.catalogueIntro);
  const texts = (role: string): string[] =>
    turn.instructions.filter((part) => part.role === role).map(({ text }) => text);
  const userTexts = (): string[] => [...shared.user, ...texts("user")].filter(Boolean);
  const parts = (): Parts => [joinParts(userTexts()), shared.system, catalogue().text, ...texts("system")];

  function toolsWith(given: object, alwaysSearches?: boolean, isFixed = false): Record<string, Tool> {
    const tools = createTools({ names, view, catalogue, load, usable, onError, host }, alwaysSearches, isFixed);
    for (const [name, tool] of extensions.flatMap((each) => Object.entries(each.tools?.(host, isFixed) ?? {}))) {
      need(isToolName(name) && !Object.hasOwn(tools, name), name, "a tool name that is valid, and not taken");
      tools[name] = tool;
    }
    // The host may pass the session's own tools along with its others.
    for (const [name, tool] of Object.entries(given)) {
      tools[name] ??= tool;
      need(tools[name]?.description === tool.description, name, "a tool name that is valid, and not taken");
    }
    return tools;
  }

  function isClaimed(tool: string): boolean {
    shared.claimed ??= new Set(toolsUnlockedBy(shared.view.skills));
    return claimed.has(tool) || shared.claimed.has(tool);
  }

  /** The answer of a locked tool. It names no skill that is hidden from the model. */
  function refusalOf(tool: string): string | undefined {
    if (session.activeTools([tool]).length > 0) return undefined;
    const key = session.skills.find((skill) => isForModel(skill) && skill.unlocksTools?.includes(tool));
    return `This tool is locked.${key ? loadFirst(names, key.name) : ""}`;
  }

  const session: Session = {
    get id() {
      id ??= crypto.randomUUID();
      return id;
    },
    get skills() {
      return view().infos();
    },
    get loaded() {
      return [...loaded].filter(
        (name) => view().find(name)?.header.name === name && turn.caller.access.answerFor(name),
      );
    },
    get stale() {
      return session.loaded.filter((name) => {
        const now = digestOf(skillNamed(name));
        return now && now !== (digests.get(name) ?? now);
      });
    },
    buildId: shared.buildId,
    systemPrompt() {
      const { prefix } = turn.caller;
      if (!prefix.isFixed || !prefix.prompt) {
        prefix.prompt = parts();
        prefix.told = undefined;
      }
      return joinParts(prefix.prompt.slice(1));
    },
    notice() {
      savesPrefix = true;
      const { stale } = session;
      const lines = loadedSkills().flatMap(({ header }) => {
        const advice = `- **${header.name}**: Its text has changed.${loadFirst(names, header.name)}`;
        return isForModel(header) ? [catalogueLine(header), stale.includes(header.name) ? advice : ""] : [];
      });
      return takeNotice(turn.caller.prefix, parts(), lines, usable);
    },
    catalogue: () => catalogue().text,
    userInstructions: userTexts,
    async loadSkill(name, call) {
      const body = await load(skillNamed(name), call).catch((error: unknown) => {
        if (error instanceof SkillcError) onError?.(error);
        throw error;
      });
      if (body === undefined) throw new SkillcError("load-denied", `onLoad denied the skill "${name}".`);
      return body;
    },
    async openSkill(name, how) {
      const skill = usable(name);
      return skill && open(skill, how);
    },
    getSkill: (name) => handleOf(skillNamed(name)),
    allInstructions({ signal } = {}) {
      const listed = view().skills.filter((skill) => isListed(skill.header));
      return sections(listed, false, { recheck: true, signal });
    },
    loadedInstructions: ({ signal } = {}) => sections(loadedSkills(), true, { signal }),
    search: (query, { limit = 5, signal } = {}) =>
      host.observe({ type: "search", tool: names.search_skills, query }, () => search(query, limit, signal), {
        signal,
      }),
    disable(name) {
      if (!disabled.has(name)) disabled.add(skillNamed(name, turn.view).header.name);
      enabled = undefined;
    },
    enable(name) {
      if (!disabled.delete(name)) disabled.delete(skillNamed(name, turn.view).header.name);
      enabled = undefined;
    },
    async nextTurn(next = {}) {
      checkTurnOptions(next);
      // Turns run in order, so that a slow earlier turn cannot overwrite a later turn's skills.
      const earlier = pendingTurns;
      const waited =
        earlier && unlessAborted(next.signal, () => earlier, "dynamic-failed", "An earlier turn gave no answer");
      const done = Promise.resolve(waited).then(async () => {
        turn = await takeTurn(next, turn);
        enabled = undefined;
      });
      const settled = done
        .catch(() => earlier)
        .then(() => {
          if (pendingTurns === settled) pendingTurns = undefined;
        });
      pendingTurns = settled;
      return done;
    },
    tools: (wanted) => toolsWith({}, wanted?.search),
    guardTools(given = {} as never) {
      need(isRecord(given), "tools", "an object");
      const tools: Record<string, AnyTool> = toolsWith(given, true, true);
      for (const [name, tool] of Object.entries(tools))
        tools[name] = guard(name, tool, isClaimed(name), () => refusalOf(name));
      savesPrefix = turn.caller.prefix.isFixed = true;
      return tools as never;
    },
    activeTools(tools) {
      const unlocked = [names.load_skill, names.search_skills, ...toolsUnlockedBy(loadedSkills())];
      return tools.filter((name) => unlocked.includes(name) || !isClaimed(name));
    },
    toJSON: () => ({
      version: 1,
      id: session.id,
      initiator: asCaller(turn.initiator),
      loaded: [...loaded],
      disabled: [...disabled],
      ...(digests.size > 0 && { sha256: Object.fromEntries(digests) }),
      ...(savesPrefix && { prefix: { ...turn.caller.prefix } }),
    }),
  };
  const host = createHost(session, options);
  const takeTurn = createTurns(
    { built: shared.view, modules: shared.modules, id: () => session.id, loaded, claimed, fail, report: host.report },
    options,
  );
  turn = await takeTurn(options);
  return session;
}
