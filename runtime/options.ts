import type { SessionOptions, TurnOptions } from "./api.js";
import { TOOL_NAMES, type ToolNames } from "./catalogue.js";
import { SkillcError } from "./errors.js";
import { isRecord, isToolName } from "./fields.js";
import { isLazy } from "./lazy.js";
import { checkKeys } from "./nearest.js";

const CALLBACKS = ["filter", "onLoad", "onError"] as const;

export function fail(message: string): never {
  throw new SkillcError("invalid-option", message);
}

/** Throws an `invalid-option` error unless `isValid`. */
export function need(isValid: unknown, key: string, expected: string): void {
  if (!isValid) fail(`"${key}" must be ${expected}.`);
}

const isExtension = (value: unknown): unknown => isRecord(value) && (value.tools ?? value.observe ?? value.rank);

export function checkTurnOptions(options: TurnOptions, otherKeys: string[] = []): void {
  need(isRecord(options), "options", "an object");
  need(isRecord(options.auth ?? {}), "auth", "an object");
  need(options.signal == null || options.signal.throwIfAborted, "signal", "an AbortSignal");
  checkKeys(options, ["auth", "channel", "messages", "context", "signal", ...otherKeys], fail);
}

/** Validates a session's options, and returns the names of its tools. */
export function checkSessionOptions(options: SessionOptions): ToolNames {
  checkTurnOptions(options, ["id", "state", "skills", ...CALLBACKS, "catalogueBudget", "toolNames", "extensions"]);
  const { state, catalogueBudget = 0, toolNames = {}, skills = {}, extensions = [] } = options;
  const isState = !state || (state.version === 1 && Array.isArray(state.loaded) && Array.isArray(state.disabled));
  need(isState, "state", "from session.toJSON()");
  need(isRecord(skills), "skills", "an object");
  need(Array.isArray(extensions) && extensions.every(isExtension), "extensions", "a list of extensions");
  for (const key of CALLBACKS) need(options[key] == null || isLazy(options[key]), key, "a function");
  need(catalogueBudget >= 0, "catalogueBudget", "a number");
  need(isRecord(toolNames), "toolNames", "an object");
  checkKeys(toolNames, Object.keys(TOOL_NAMES), fail);
  const names = { ...TOOL_NAMES, ...toolNames };
  const valid = Object.values(names).filter(isToolName);
  need(new Set(valid).size === 3, "toolNames", "different names of letters, digits, _ and -");
  return names;
}
