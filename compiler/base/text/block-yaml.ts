import { isRecord } from "../../../runtime/fields.js";
import { jsonAsYaml } from "../../../runtime/skill-file.js";

const BARE_KEY = /^(?!(true|false|null|yes|no|on|off|y|n)$)[a-z]\w*([.-]\w+)*$/i;

/** Writes a value on one line. Escapes "---", at which some readers end the frontmatter even in mid-line. */
export const yamlScalar = (value: unknown): string => jsonAsYaml(value).replace(/-(?=--)/g, "\\x2d");

/**
 * Writes YAML that the simplest SKILL.md readers accept: block style, with every string quoted on one line. Keys whose
 * value is `undefined` are left out. We do not use js-yaml, because it cannot be made to escape hyphens.
 */
export function blockYaml(data: object, indent = ""): string {
  const lines = Object.entries(data).map(([key, value]) => {
    if (value === undefined) return "";
    const lead = Array.isArray(data) ? "-" : `${BARE_KEY.test(key) ? key : yamlScalar(key)}:`;
    const inner = Array.isArray(value) || isRecord(value) ? blockYaml(value, `${indent}  `) : "";
    return `${indent}${lead}${inner ? `\n${inner}` : ` ${yamlScalar(value)}\n`}`;
  });
  return lines.join("");
}
