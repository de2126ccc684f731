export { fetchAgent } from "./adapters/fetch.js";
export { createAgent } from "./agent.js";
export type { Agent, Session, SessionOptions, SessionState } from "./api.js";
export type { InstructionsDefinition, Principal, ResolverContext, SkillDefinition } from "./define.js";
export { defineAgent, defineDynamic, defineInstructions, defineSkill } from "./define.js";
export { SkillcError } from "./errors.js";
export type { Manifest } from "./manifest.js";
export type { SkillInfo } from "./skill.js";
export type { Tool } from "./tools.js";
