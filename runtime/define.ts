import type { SkillFields } from "./fields.js";
import type { Role } from "./manifest.js";

type Text<Value = string> = { markdown: Value; content?: never } | { content: Value; markdown?: never };

type Lazy<Value> = Value | (() => Value | PromiseLike<Value>);

type Definition<Body, Content> = SkillFields &
  Text<Body> & {
    /** The file's path names the skill. A different name here becomes an alias. */
    name?: string;
    description: string;
    files?: Record<string, Content | { content: Content; executable?: boolean }>;
    /** Other frontmatter, which skillc keeps as it is. */
    extra?: Record<string, unknown>;
  };

export type SkillDefinition = Definition<string, string | Uint8Array>;

/** A skill that a resolver or a session's options give. Its body and files may be functions, called on first use. */
export type InlineSkill = Definition<Lazy<string>, Lazy<string | Uint8Array>>;

export type InstructionsDefinition = Text & { role?: Role };

export interface Principal {
  principalId: string;
  principalType?: string;
  authenticator?: string;
  attributes?: Readonly<Record<string, unknown>>;
}

export type Caller = (Principal & { attributes: Readonly<Record<string, unknown>> }) | null;

/** Types `context`: `declare module "skillc" { interface Register { context: { db: Database } } }`. */
// biome-ignore lint/suspicious/noEmptyInterface: applications add to it
export interface Register {}

// biome-ignore lint/suspicious/noExplicitAny: until the application registers a type
export type HostContext = Register extends { context: infer Context } ? Context : Record<string, any>;

export interface ResolverContext<Messages = () => Promise<readonly unknown[]>> {
  session: { id: string; auth: { current: Caller; initiator: Caller } };
  channel: Readonly<Record<string, unknown>>;
  messages: Messages;
  /** What the host passed as `context`, or `{}`. */
  context: HostContext;
  /** Aborts when the host stops waiting for this turn. */
  signal: AbortSignal;
  /** Computes once per key and module, until the session's caller changes. A rejection is not kept. */
  memo<Value>(key: string, compute: () => Value): Value;
}

type Resolved = InlineSkill | InstructionsDefinition | Record<string, InlineSkill | null> | null | undefined;
type Resolver = (ctx: ResolverContext) => Resolved | Promise<Resolved>;

export const EVENTS = ["session.started", "turn.started"] as const;
export type EventName = (typeof EVENTS)[number];
type Handler = (event: { type: EventName }, ctx: ResolverContext<readonly unknown[]>) => Resolved | Promise<Resolved>;
type Events = Partial<Record<EventName, Handler>>;

export interface DynamicOptions {
  /** The tools that this module's skills may unlock. They are locked for every caller, whatever the resolver returns. */
  unlocksTools?: readonly string[];
  /** The static skills to hide whenever the resolver fails. */
  replaces?: readonly string[];
}

export interface DynamicDefinition {
  resolve?: Resolver;
  events?: Events;
  options?: DynamicOptions;
}

export type Helper = "defineSkill" | "defineInstructions" | "defineAgent" | "defineDynamic";

// This is a registered symbol, because the build, dynamic.js and the host each have their own copy of this file.
const HELPER = Symbol.for("skillc.helper");

const tag = <Value>(helper: Helper, value: Value): Value => ({ ...value, [HELPER]: helper });

export const helperOf = (value: unknown): Helper | undefined => (value as { [HELPER]?: Helper } | null)?.[HELPER];

export const defineSkill: {
  (skill: SkillDefinition): SkillDefinition;
  (skill: InlineSkill): InlineSkill;
} = <Skill>(skill: Skill): Skill => tag("defineSkill", skill);

export const defineInstructions = (instructions: InstructionsDefinition): InstructionsDefinition =>
  tag("defineInstructions", instructions);

/** Describes a subagent. The build keeps `description`, `tools`, `model`, and any other key that is plain data. */
export const defineAgent = <Agent extends { description?: string; [key: string]: unknown }>(agent: Agent): Agent =>
  tag("defineAgent", agent);

/** Defines skills or instructions that depend on the caller. A resolver function runs on every turn. */
export const defineDynamic = (resolver: Resolver | { events: Events }, options?: DynamicOptions): DynamicDefinition =>
  tag("defineDynamic", {
    ...(typeof resolver === "function" ? { resolve: resolver } : resolver),
    ...(options && { options }),
  });
