import type { Helper } from "../../../runtime/define.js";
import {
  type Reject,
  readContent,
  readInstructionsDefinition,
  readSkillDefinition,
  readText,
} from "../../../runtime/definition.js";
import { toFrontmatter } from "../../../runtime/fields.js";
import type { InstructionsEntry, SubagentSettings } from "../../../runtime/manifest.js";
import { LIMITS } from "../../base/text/limits.js";
import { checkCredentials } from "../../core/diagnostics/credentials.js";
import type { Report } from "../../core/diagnostics/report.js";
import { placeOfKey, placeOfText } from "../../core/diagnostics/source-text.js";
import { withCodexPolicy } from "../../core/model/codex-settings.js";
import { checkBytes, reportingAt } from "../../core/model/damage.js";
import { checkKeySpelling } from "../../core/model/keys.js";
import { checkConflict } from "../../core/model/merge-conflict.js";
import { admitSiblings, isPrivateKey } from "../../core/model/names.js";
import { plannedContent } from "../../core/model/plan.js";
import type { Skill, Source } from "../../core/model/skill.js";
import { checkSkill } from "../../core/model/spec.js";
import { readSubagent } from "../../core/model/subagent.js";
import type { SubagentData } from "./subagent-data.js";

export type Slot = "skill" | "instructions" | "settings";

export type Definition =
  | { type: "absent" }
  | { type: "skill"; skill: Skill }
  | { type: "instructions"; entry: InstructionsEntry }
  | { type: "settings"; settings: SubagentSettings }
  | { type: "dynamic"; fingerprint: string; replaces: readonly string[] };

const HELPER_FOR: Record<Slot, Helper> = {
  skill: "defineSkill",
  instructions: "defineInstructions",
  settings: "defineAgent",
};

function checkGenerated(text: string, { file }: Source, report: Report): void {
  const atMarker = reportingAt(() => placeOfText(file, "<<<<<<<"), report);
  checkConflict(text, file, atMarker);
}

function toSkill(source: Source, value: unknown, reject: Reject, report: Report): Skill | undefined {
  const [header, text, files] = readSkillDefinition(source.name, value, reject);
  const body = readText(text, reject);
  const { file } = source;
  let isWithinLimits = true;
  const checkSize = (what: string, size: number, limit: number): void => {
    if (size > limit) report("too-large", placeOfKey(source.file), what, limit);
    isWithinLimits &&= size <= limit;
  };
  checkSize("The text", Buffer.byteLength(body), LIMITS.textBytes);
  checkSize("The frontmatter", Buffer.byteLength(JSON.stringify(toFrontmatter(header))), LIMITS.frontmatterBytes);
  checkGenerated(body, source, report);
  checkKeySpelling({ ...header.extra, metadata: header.metadata }, (key) => placeOfKey(file, key), report);
  const inline = files.map((each) => ({ ...each, file, bytes: readContent(each.path, each.content, reject) }));
  const siblings = admitSiblings(source, inline, report).flatMap(({ path, bytes, executable }) => {
    checkSize(`The file ${path}`, bytes.length, LIMITS.siblingBytes);
    if (path.split("/").length > LIMITS.folderDepth) report("too-deep", source, "nested folders", LIMITS.folderDepth);
    const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
    const atKey = reportingAt(() => placeOfKey(file, path), report);
    checkBytes(path, buffer, { file }, atKey);
    if (isPrivateKey(path, buffer.subarray(0, 1 << 20))) {
      report("secret-file", placeOfKey(file, path), path);
      return [];
    }
    checkCredentials(buffer, file, report);
    return { ...plannedContent(path, bytes, file), executable };
  });
  return isWithinLimits ? withCodexPolicy({ header, body, siblings }) : undefined;
}

/** Validates a static module's default export. */
export function toDefinition(
  source: Source,
  slot: Slot,
  { helper, value }: { helper: Helper | undefined; value: unknown },
  report: Report,
): Definition | undefined {
  if (value === null) return { type: "absent" };
  let isValid = true;
  const reject: Reject = (problem, key) => {
    isValid = false;
    report("invalid-definition", placeOfKey(source.file, key), problem);
  };
  // Allow `defineDynamic`, because a subagent may itself be dynamic. The host handles that.
  if (helper && helper !== HELPER_FOR[slot] && helper !== "defineDynamic") {
    reject(`A module in this place must export ${HELPER_FOR[slot]}({ … }), not ${helper}.`);
    return undefined;
  }
  if (slot === "skill") {
    const skill = toSkill(source, value, reject, report);
    if (!skill || !isValid) return undefined;
    checkSkill(skill, source.file, (key) => placeOfKey(source.file, key), report);
    return { type: "skill", skill };
  }
  if (slot === "instructions") {
    const { role, text } = readInstructionsDefinition(value, reject);
    checkGenerated(text, source, report);
    checkCredentials(text, source.file, report);
    if (isValid && !text) report("empty-body", placeOfKey(source.file));
    if (Buffer.byteLength(text) > LIMITS.textBytes)
      report("too-large", placeOfKey(source.file), "The text", LIMITS.textBytes);
    return { type: "instructions", entry: { source: source.source, role, lines: text.split("\n") } };
  }
  const { data, omitted } = value as SubagentData;
  const placeOf = (key?: string) => placeOfKey(source.file, key);
  for (const [key, why] of omitted) report("host-setting", placeOf(key), key, why);
  if (Buffer.byteLength(JSON.stringify(data)) > LIMITS.frontmatterBytes)
    report("too-large", placeOf(), "The settings", LIMITS.frontmatterBytes);
  return { type: "settings", settings: readSubagent(data, placeOf, report) };
}
