import { asText, ECHO_KEYS, FIELDS, type Field, frontmatterKey, isRecord, readFields } from "../../runtime/fields.js";
import type { SkillHeader } from "../../runtime/manifest.js";
import { suggest } from "../../runtime/nearest.js";
import type { Report } from "../diagnostics/codes.js";
import { deriveDescription } from "../model/derive-description.js";
import type { SkillSource } from "../model/skill.js";
import type { Document } from "./frontmatter.js";

const FIELD_OF = new Map(FIELDS.filter((field) => !ECHO_KEYS[field]).map((field) => [frontmatterKey(field), field]));
const KEYS = ["name", "description", ...FIELD_OF.keys()];

/** Ignoring one of these would show the model a skill or a tool that its author meant to hold back. */
const GUARDS: Field[] = ["deferred", "disableModelInvocation", "unlocksTools", "requiresEnv", "riskLevel"];

function meantBy(key: string, data: Document["data"]): string | undefined {
  if (key === "risk_level" || key === "requires_env") return `metadata.echo.${key}`;
  const absent = KEYS.filter((known) => !Object.hasOwn(data, known));
  // Short words differ by one letter and mean other things: "name" and "game", "tags" and "task".
  return suggest(key.replace(/(?<=[a-z])[A-Z]/g, "-$&"), absent, key.length > 8 ? 2 : key.length > 5 ? 1 : 0);
}

export function readHeader(
  source: Pick<SkillSource, "name" | "form" | "category" | "formerName">,
  { data, body, placeOf }: Document,
  report: Report,
): SkillHeader {
  const written: Partial<Record<Field, unknown>> = {};
  const extra: [string, unknown][] = [];
  for (const key of Object.keys(data)) {
    const field = FIELD_OF.get(key);
    if (field) written[field] = data[key];
    else if (key !== "name" && key !== "description") {
      extra.push([key, data[key]]);
      const meant = meantBy(key, data);
      if (meant) report("misspelt-key", placeOf(key), key, meant);
    }
  }
  const echo = (data.metadata as { echo?: unknown } | undefined)?.echo;
  for (const key of isRecord(echo) ? Object.keys(echo) : []) {
    const meant = suggest(key, ["tags", ...Object.values(ECHO_KEYS)], key.length > 8 ? 2 : 0);
    if (meant && meant !== key) report("misspelt-key", placeOf(key), key, meant);
  }
  if (source.category) written.category = source.category;
  const fields = readFields(written, (field, expected) => {
    const key = ECHO_KEYS[field] ?? frontmatterKey(field);
    report(GUARDS.includes(field) ? "invalid-field" : "ignored-field", placeOf(key), key, expected);
    if (written[field] != null) extra.push([key, written[field]]);
  });

  const [alias, given] = (["name", "description"] as const).map((key) => {
    const text = asText(data[key] ?? "");
    if (text === undefined) report("invalid-field", placeOf(key), key, "text");
    return text;
  });
  if (given === "" && source.form === "package") report("missing-description", placeOf("description"));
  const { name } = source;
  return {
    name,
    description: given || (source.form === "flat" ? deriveDescription(body, name) : "No description provided"),
    ...(alias && ![name, source.formerName].includes(alias.normalize()) && { alias: alias.normalize() }),
    ...fields,
    ...(extra.length > 0 && { extra: Object.fromEntries(extra) }),
  };
}
