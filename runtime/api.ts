import type { ToolNames } from "./catalogue.js";
import type { HostContext, InlineSkill, Principal } from "./define.js";
import type { SkillcError } from "./errors.js";
import type { SubagentSettings } from "./manifest.js";
import type { Prefix } from "./prefix.js";
import type { SearchResult } from "./search/rank.js";
import type { SkillHandle, SkillInfo } from "./skill.js";
import type { ToolJsonSchema, ToolSchema } from "./tool-schema.js";

/** A built agent. It is immutable, so all requests can share it. */
export interface Agent<Name extends string = string, Subagents = AnySubagents>
  extends Readonly<Omit<SubagentSettings, "description">> {
  /** A subagent's description. Its `tools`, `model` and `extra` are for the host to act on. */
  readonly description: string | undefined;
  readonly subagents: readonly string[];
  /** A digest of the build's content. It is the same however the build is opened, and for its subagents. */
  buildId(): Promise<string>;
  session<Inline extends string = never>(options?: SessionOptions<Inline>): Promise<Session<Name | Inline>>;
  subagent<Key extends keyof Subagents & string>(name: Key): Subagents[Key];
}

interface AnySubagents {
  [name: string]: Agent;
}

export interface CallOptions {
  /** Ends the wait for the host's code, such as `onLoad`, a lazy body or an extension. */
  signal?: AbortSignal;
}

export interface OpenOptions extends CallOptions {
  /** Asks `onLoad` even if it has already allowed the skill for this caller. */
  recheck?: boolean;
}

export interface TurnOptions {
  /** When it differs by value from the last turn's, nothing that was kept for that caller is used. */
  auth?: Principal | null;
  channel?: Readonly<Record<string, unknown>>;
  messages?: readonly unknown[];
  /** For resolvers, which read it as `ctx.context`: a database, for example. It is never copied or serialised. */
  context?: HostContext;
  /** Ends the wait for resolvers, `filter` and `onLoad`. It applies to this call only. */
  signal?: AbortSignal;
}

export interface SessionOptions<Inline extends string = string> extends TurnOptions {
  id?: string;
  /** The result of `session.toJSON()`, from this build or an earlier one. */
  state?: SessionState;
  /** More skills, by name. They replace built and dynamic skills of the same name. */
  skills?: Record<Inline, InlineSkill>;
  /** Return true to keep a skill; the others are hidden from every method and tool. Runs again each turn. */
  filter?(skill: SkillInfo): boolean | Promise<boolean>;
  /** Called before each load, and before a caller first gets any of a skill's text or tools. Return false to deny it. */
  onLoad?(skill: SkillInfo): unknown;
  /** Called for each skill that fails, which is then left out. Without it, the failure is thrown. */
  onError?(error: SkillcError): unknown;
  /** The most that the catalogue may cost, in estimated tokens. */
  catalogueBudget?: number;
  toolNames?: Partial<ToolNames>;
  /** From `skillc/extensions`, or your own. */
  extensions?: readonly Extension[];
}

export interface SessionState {
  version: 1;
  id: string;
  initiator: Principal | null;
  loaded: string[];
  disabled: string[];
  /** The `sha256` that each skill had when it was loaded. */
  sha256?: Record<string, string | undefined>;
  /** What the model has been told, once `guardTools` or `notice` has been called. Its content is private. */
  prefix?: Prefix;
}

/** One caller's view of an agent. */
export interface Session<Name extends string = string> {
  readonly id: string;
  /** Sorted by name. Includes deferred and host-only skills. */
  readonly skills: readonly SkillInfo<Name>[];
  /** The names of the loaded skills that are still available and allowed, in the order of loading. */
  readonly loaded: readonly Name[];
  /** Those of `loaded` whose text has changed since, as after a resume on a newer build. */
  readonly stale: readonly Name[];
  /** The id of the build that this session keeps to its end. */
  buildId(): Promise<string>;
  /** Static instructions, the catalogue, then dynamic instructions. After `guardTools`, only a new caller changes it. */
  systemPrompt(): string;
  catalogue(): string;
  /** Instructions with the role "user", for the host to put in the history. */
  userInstructions(): string[];
  /** Marks a skill as loaded, and returns its body without frontmatter. */
  loadSkill(name: Name, options?: CallOptions): Promise<string>;
  /** Returns a skill to pass to a model or a sandbox, or `undefined` if it is hidden from the model or denied. */
  openSkill(name: string, options?: OpenOptions): Promise<SkillHandle<Name> | undefined>;
  /** Returns a skill for the host's own use, without asking `onLoad`. */
  getSkill(name: Name): SkillHandle<Name>;
  /** The body of every skill that is neither deferred nor host-only. */
  allInstructions(options?: CallOptions): Promise<string>;
  /** The text of what was loaded, to restore after the history is compacted. */
  loadedInstructions(options?: CallOptions): Promise<string>;
  search(query: string, options?: CallOptions & { limit?: number }): Promise<SearchResult<Name>[]>;
  disable(name: Name): void;
  enable(name: Name): void;
  /** Runs the per-turn resolvers again. A missing key keeps its last value, and a failed call changes nothing. */
  nextTurn(options?: TurnOptions): Promise<void>;
  /** Returns the model's tools. `search: true` adds the search tool even if the catalogue lists every skill. */
  tools(options?: { search?: boolean }): Record<string, Tool>;
  /**
   * Returns the session's tools and yours, with definitions that never change, and fixes the system prompt too. A
   * locked tool does not run, and answers with the skill to load first.
   */
  guardTools<Tools extends Record<string, object> = Record<never, never>>(tools?: Tools): Tools & Record<string, Tool>;
  /** What has changed for the model since the prompt or the last notice, as text for the next message, or "". */
  notice(): string;
  /** Filters tool names. A tool that a skill lists in `unlocks-tools` is kept only while such a skill is loaded. */
  activeTools<ToolName extends string>(names: readonly ToolName[]): ToolName[];
  toJSON(): SessionState;
}

export interface Tool {
  description: string;
  inputSchema: ToolSchema;
  annotations: { readOnlyHint: boolean };
  /** The input schema as plain JSON Schema. */
  jsonSchema(): ToolJsonSchema;
  /**
   * Runs the tool. Invalid input from the model gives an explanatory result, never an exception. `call` is whatever a
   * framework passes along, and its `abortSignal` ends the wait for the host's code.
   */
  execute(input: unknown, call?: unknown): Promise<string>;
}

/** Something that a session does. An extension may add types of its own. */
export interface SkillEvent {
  type: "load" | "read" | "search" | "script" | (string & {});
  /** The tool that does this when the model asks. */
  tool: string;
  skill?: string;
  sha256?: string;
  /** A file of the skill. */
  path?: string;
  query?: string;
}

/** What a session gives to its extensions. */
export interface ExtensionHost {
  session: Session;
  /** Whether the model may use this skill now: the session has it enabled, and `onLoad` does not deny it. */
  permits(name: string): Promise<boolean>;
  /** Runs `work` under every extension's `observe`. */
  observe<Result>(event: SkillEvent, work: () => Promise<Result>, options?: CallOptions): Promise<Result>;
  /** Reports a failure that does not end the session, to `onError` or else the console. */
  report(error: unknown): void;
}

/** Sessions can share an extension, so it must not keep state for any one session. */
export interface Extension {
  /** More tools, by name. With `isFixed`, their names and definitions must not depend on the session's skills. */
  tools?(host: ExtensionHost, isFixed: boolean): Record<string, Tool>;
  /** Runs around each event. `work` does it and gives its result, which an observer cannot change. */
  observe?(event: SkillEvent, work: () => Promise<unknown>, host: ExtensionHost): unknown;
  /** Returns a new ranking. `ranking` has every match so far, best first, and is kept if this throws. */
  rank?(query: string, ranking: SearchResult[], host: ExtensionHost): SearchResult[] | Promise<SearchResult[]>;
}
