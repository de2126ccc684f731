import { asText, ECHO_KEYS, type Field, frontmatterKey, isRecord, readFields } from "../../../runtime/fields.js";
import type { SkillHeader } from "../../../runtime/manifest.js";
import { isMistypedList } from "../../base/text/plain-yaml.js";
import type { Report } from "../../core/diagnostics/report.js";
import { deriveDescription } from "../../core/model/derive-description.js";
import { checkKeySpelling, FIELD_OF } from "../../core/model/keys.js";
import type { SkillSource } from "../../core/model/skill.js";
import type { Document } from "./frontmatter.js";

/** A bad value in these is an error, because ignoring it would expose what the author restricted. */
const RESTRICTING_FIELDS: Field[] = ["deferred", "disableModelInvocation", "unlocksTools", "requiresEnv", "riskLevel"];

const LISTS = ["tags", "examples", "allowedTools", "dependencies", "requiresEnv"] as const;

/** Moves `unlocks-tools` back out of `metadata`, where the portable form of `export` and `serve` keeps it. */
function withExportedLock(data: Document["data"]): Document["data"] {
  if (!isRecord(data.metadata) || !("unlocks-tools" in data.metadata) || "unlocks-tools" in data) return data;
  const { "unlocks-tools": tools, ...others } = data.metadata;
  return { ...data, "unlocks-tools": tools, metadata: Object.keys(others).length > 0 ? others : undefined };
}

export function readHeader(
  source: Pick<SkillSource, "name" | "form" | "category" | "formerName">,
  { data: asWritten, body, placeOf }: Document,
  report: Report,
): SkillHeader {
  const data = withExportedLock(asWritten);
  const written: Partial<Record<Field, unknown>> = {};
  const extra: [string, unknown][] = [];
  for (const key of Object.keys(data)) {
    const field = FIELD_OF.get(key);
    if (field) written[field] = data[key];
    else if (key !== "name" && key !== "description") extra.push([key, data[key]]);
  }
  checkKeySpelling(data, placeOf, report);
  if (source.category) written.category = source.category;
  const fields = readFields(written, (field, expected, badTool) => {
    const key = ECHO_KEYS[field] ?? frontmatterKey(field);
    if (badTool) return report("tool-pattern", placeOf(key), badTool);
    const isRestricting = RESTRICTING_FIELDS.includes(field);
    report(
      isRestricting ? "invalid-field" : "ignored-field",
      { ...placeOf(key), ...(!isRestricting && { cause: `"${key}" is not ${expected}` }) },
      key,
      expected,
    );
    if (written[field] != null) extra.push([key, written[field]]);
  });
  for (const tool of fields.unlocksTools ?? [])
    if (tool.startsWith("-")) report("tool-pattern", placeOf("unlocks-tools"), tool);
  for (const field of LISTS.filter((each) => fields[each])) {
    const key = ECHO_KEYS[field] ?? frontmatterKey(field);
    const hasCurlyQuotes = field !== "examples" && fields[field]?.some((item) => /^[“‘]/.test(item));
    if (isMistypedList(written[field]) || hasCurlyQuotes) report("mistyped-list", placeOf(key), key);
  }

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
