import { isRecord } from "../../runtime/fields.js";
import { jsonAsYaml } from "../../runtime/skill-file.js";

const BARE_KEY = /^(?!(true|false|null|yes|no|on|off|y|n)$)[a-z]\w*([.-]\w+)*$/i;

/** Some readers end the frontmatter at the first three hyphens, even in the middle of a line. */
export const yamlScalar = (value: unknown): string => jsonAsYaml(value).replace(/-(?=--)/g, "\\x2d");

/**
 * YAML that the simplest readers of SKILL.md take: block style, with every text quoted on one line. js-yaml cannot be
 * made to escape hyphens. Keys whose value is `undefined` are left out.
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
