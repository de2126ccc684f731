export type { Extension, ExtensionHost, SkillEvent } from "../api.js";
export { defineTool } from "./define-tool.js";
export { type ScriptResult, type ScriptRunner, scripts } from "./scripts.js";
export { semanticSearch } from "./semantic-search.js";
export { telemetry } from "./telemetry.js";
