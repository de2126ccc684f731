/** Reads a subagent's settings, whether they come from agent.ts or from frontmatter. */

import { isText, readFields } from "../../../runtime/fields.js";
import type { SubagentSettings } from "../../../runtime/manifest.js";
import { suggest } from "../../../runtime/nearest.js";
import { textsIn } from "../../base/text/text.js";
import { checkCredentials } from "../diagnostics/credentials.js";
import type { Place, Report } from "../diagnostics/report.js";
import { CLAUDE_CODE } from "./clients.js";
import { checkControls } from "./spec.js";

/** Takes a list, or names with commas between them. Returns `undefined` for anything else. */
export function toolsIn(value: unknown): readonly string[] | undefined {
  let isList = value != null && typeof value !== "boolean";
  const { allowedTools = [] } = readFields({ allowedTools: value }, () => {
    isList = false;
  });
  return isList ? allowedTools : undefined;
}

/** A skill's `allowed-tools` is often copied into a subagent, where it limits nothing. */
function intendedRestriction(key: string, data: Record<string, unknown>): string | undefined {
  const letters = key.toLowerCase().replace(/[-_ ]/g, "");
  if (/^(allowed)?tools?$/.test(letters)) return data.tools === undefined ? "tools" : undefined;
  const meant = letters.length > 8 ? suggest(letters, CLAUDE_CODE.subagentLimits, 2) : undefined;
  return meant === key ? undefined : meant;
}

export function readSubagent(
  data: Record<string, unknown>,
  placeOf: (key?: string) => Place,
  report: Report,
): SubagentSettings {
  const { name: _name, description: _description, tools: _tools, model: _model, ...extra } = data;
  const [description, model] = ["description", "model"].map((key) => {
    const value = data[key] ?? "";
    if (!isText(value)) report("invalid-field", placeOf(key), key, "text");
    return isText(value) ? value.trim() : "";
  });
  for (const key of ["tools", "disallowedTools"]) {
    if (data[key] !== undefined && !toolsIn(data[key]))
      report("invalid-field", placeOf(key), key, "a list of tool names, or []");
  }
  for (const key of Object.keys(extra)) {
    const meant = intendedRestriction(key, data);
    if (meant) report("misspelt-restriction", placeOf(key), key, meant);
  }
  checkControls({ description, model }, placeOf, report);
  checkCredentials(textsIn(data).join("\n"), placeOf().file, report);
  const tools = toolsIn(data.tools);
  return {
    ...(description && { description }),
    ...(tools && { tools }),
    ...(model && { model }),
    ...(Object.keys(extra).length > 0 && { extra }),
  };
}
