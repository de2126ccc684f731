export { fetchAgent } from "./adapters/fetch.js";
export { createAgent } from "./agent.js";
export type { Agent, Session, SessionOptions, SessionState, Tool, TurnOptions } from "./api.js";
export type {
  InlineSkill,
  InstructionsDefinition,
  Principal,
  Register,
  ResolverContext,
  SkillDefinition,
} from "./define.js";
export { defineAgent, defineDynamic, defineInstructions, defineSkill } from "./define.js";
export { type ErrorCode, SkillcError } from "./errors.js";
export type { Manifest } from "./manifest.js";
export type { SearchResult } from "./search/rank.js";
export type { SkillHandle, SkillInfo } from "./skill.js";
