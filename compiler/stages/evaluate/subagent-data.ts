/** Picks the data out of a subagent's agent.ts, which may also hold a framework's live objects and secrets. */

import { isRecord, isText } from "../../../runtime/fields.js";

export interface SubagentData {
  data: Record<string, unknown>;
  /** Each key that is left out, with the reason. */
  omitted: [key: string, why: string][];
}

const SECRET_KEY = /(api|access|private|secret)[-_]?key|(secret|token|password|credentials?|authorization|cookie)$/i;

const isPlain = (value: unknown): value is object =>
  Array.isArray(value) || (isRecord(value) && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype));

function whyOmitted(key: string, value: unknown, depth = 0): string | undefined {
  // A reference such as "${TOKEN}" is filled in by the coding agent.
  if (isText(value)) return SECRET_KEY.test(key) && !/\$\{\w+\}/.test(value) ? "may hold a secret" : undefined;
  if (value == null || typeof value === "boolean" || Number.isFinite(value)) return undefined;
  if (!isPlain(value) || depth > 16) return "is not plain data";
  for (const [inner, item] of Object.entries(value)) {
    const why = whyOmitted(inner, item, depth + 1);
    if (why) return why;
  }
  return undefined;
}

/** Frameworks give tools as a map by name, or as objects that have a name. Anything else is `false`, which is refused. */
function namesOf(tools: unknown): unknown {
  if (Array.isArray(tools)) return tools.map((tool) => [tool, tool?.name].find(isText) ?? null);
  return isRecord(tools) ? Object.keys(tools).filter((name) => tools[name]) : isText(tools) && tools;
}

export function subagentData(exported: Record<string, unknown>): SubagentData {
  const found: SubagentData = { data: {}, omitted: [] };
  for (const [key, value] of Object.entries(exported).filter(([, each]) => each !== undefined)) {
    const why = key === "model" && !isText(value) ? "is not a model's name" : whyOmitted(key, value);
    if (key === "tools" || key === "disallowedTools") found.data[key] = namesOf(value);
    else if (key === "description") found.data[key] = isText(value) && value;
    else if (why) found.omitted.push([key, why]);
    else found.data[key] = JSON.parse(JSON.stringify(value));
  }
  return found;
}
