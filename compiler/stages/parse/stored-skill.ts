/** The entry point `skillc/markdown`. Nothing that it imports may use a Node API. */

import type { SkillDefinition } from "../../../runtime/define.js";
import { unixLines } from "../../../runtime/definition.js";
import { SkillcError } from "../../../runtime/errors.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { lfsIdIn } from "../../base/git/lfs.js";
import { exceeds, LIMITS } from "../../base/text/limits.js";
import { CODES } from "../../core/diagnostics/codes.js";
import { type Finding, reportTo } from "../../core/diagnostics/report.js";
import { readDocument } from "./frontmatter.js";
import { readHeader } from "./header.js";

function read(text: string, findings: Finding[]): SkillDefinition | undefined {
  const report = reportTo(findings);
  if (exceeds(text, LIMITS.textBytes))
    return void report("too-large", { file: SKILL_FILE }, "The text", LIMITS.textBytes);
  if (lfsIdIn(text)) return void report("lfs-pointer", { file: SKILL_FILE });
  const document = readDocument(unixLines(text.replace(/^\ufeff/, "")), SKILL_FILE, report);
  if (!document) return undefined;
  // The text has no path to name it, so any `name` in it counts as an alias.
  const {
    name: _,
    alias,
    ...header
  } = readHeader({ name: "", form: "package", category: undefined }, document, report);
  return { ...(alias && { name: alias }), ...header, markdown: document.body };
}

/**
 * Turns the text of a SKILL.md into an inline skill, which is plain JSON. Throws where a build would have an error.
 * Nobody has reviewed such text, so it can lock and unlock only the tools that `unlocksTools` lists.
 */
export function parseSkill(
  text: string,
  { unlocksTools: permitted = [] }: { unlocksTools?: readonly string[] } = {},
): SkillDefinition {
  if (typeof text !== "string" || !Array.isArray(permitted)) {
    const usage = `parseSkill takes the text of a ${SKILL_FILE}, and optionally { unlocksTools: [ … ] }.`;
    throw new SkillcError("invalid-definition", usage);
  }
  const findings: Finding[] = [];
  const written = read(text, findings);
  const errors = findings.filter(
    ({ code }) => CODES[code].severity === "error" && (code !== "tool-pattern" || permitted.length > 0),
  );
  if (!written || errors.length > 0) {
    const lines = errors.map(({ file, line, message, hint }) => `${file}${line ? `:${line}` : ""}: ${message} ${hint}`);
    throw new SkillcError("invalid-definition", lines.join("\n"));
  }
  const { unlocksTools: claimed = [], ...skill } = written;
  const unlocksTools = claimed.filter((tool) => permitted.includes(tool));
  return { ...skill, ...(unlocksTools.length > 0 && { unlocksTools }) };
}
