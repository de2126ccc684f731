import { type DynamicOptions, type Helper, helperOf } from "./define.js";
import { asData, asText, FIELDS, frontmatterKey, isRecord, isText, readFields } from "./fields.js";
import { type Role, SKILL_FILE, type SkillHeader } from "./manifest.js";
import { checkKeys } from "./nearest.js";
import { byPath, isSafePath, tidyPath } from "./paths.js";

/** Called for each problem in a definition, with the key that it concerns. */
export type Reject = (message: string, key?: string) => void;

export interface DefinedFile {
  path: string;
  /** The unchecked content, or a function that returns it. `readContent` checks it. */
  content: unknown;
  executable: boolean;
}

export const unixLines = (text: string): string => (text.includes("\r") ? text.replace(/\r\n?/g, "\n") : text);

/** Drops leading and trailing blank lines, because instructions are always joined by exactly one. */
export const trimLines = (text: string): string => text.replace(/^\s*\n/, "").trimEnd();

export function readText(text: unknown, reject: Reject): string {
  if (!isText(text)) reject('"markdown" must be text.', "markdown");
  else if (/\p{Cs}/u.test(text)) reject('"markdown" holds half of a surrogate pair.', "markdown");
  return isText(text) ? unixLines(text) : "";
}

/** Checks a file's content, and returns a copy as bytes. */
export function readContent(path: string, content: unknown, reject: Reject): Uint8Array {
  if (content instanceof Uint8Array) return new Uint8Array(content);
  if (!isText(content)) reject(`File "${path}" must be text or bytes.`, path);
  return new TextEncoder().encode(String(content));
}

/** Checks what skills and instructions have in common, and returns the definition and its text. */
function readCommonKeys(
  value: unknown,
  helper: Helper,
  keys: string[],
  reject: Reject,
): [Record<string, unknown>, unknown] {
  if (!isRecord(value) || (helperOf(value) ?? helper) !== helper) {
    reject(`Expected ${helper}({ … }), not ${helperOf(value) ?? (value === null ? "null" : typeof value)}.`);
    return [{ description: "-" }, ""];
  }
  checkKeys(value, ["markdown", "content", ...keys], reject);
  if (value.markdown != null && value.content != null) reject('Give "markdown" or "content", not both.', "content");
  return [value, value.markdown ?? value.content];
}

export const CODEX_SETTINGS = "agents/openai.yaml";

/** Whether Codex's settings make a skill manual-only. It matches text, so invalid YAML cannot expose the skill. */
export const forbidsModel = (settings: string): boolean =>
  /^[^#\n]*\ballow_implicit_invocation["']?\s*:\s*["']?(false|no|off)\b/im.test(settings);

function readFiles(written: unknown, reject: Reject): DefinedFile[] {
  if (!isRecord(written)) {
    reject('"files" must map paths to contents.', "files");
    return [];
  }
  const files: DefinedFile[] = [];
  const paths = Object.keys(written).map(tidyPath);
  const taken = new Set([SKILL_FILE, ...paths].map((path) => path.toLowerCase()));
  for (const [index, [key, value]] of Object.entries(written).entries()) {
    const path = paths[index] as string;
    const { content, executable = false, ...rest } = isRecord(value) ? value : { content: value };
    const rejectFile = (problem: string): void => reject(`File "${key}" ${problem}.`, key);
    const lower = path.toLowerCase();
    checkKeys(rest, ["content", "executable"], reject);
    if (!isSafePath(path) || /^[a-z]:|\\/i.test(path)) rejectFile('must be a relative path with "/" and no ".."');
    else if (lower === "skill.md") rejectFile('is generated from "markdown"');
    else if ([...lower.matchAll(/\//g)].some((slash) => taken.has(lower.slice(0, slash.index)))) {
      rejectFile("lies in a folder that is also a file");
    } else if (typeof executable !== "boolean") rejectFile('must have true or false as "executable"');
    else files.push({ path, content, executable });
  }
  return files.sort(byPath);
}

/**
 * Validates and copies a skill's header, for the compiler and for skills that arrive at run time. The body and the
 * files may be lazy, so they are left for `readText` and `readContent`.
 */
export function readSkillDefinition(
  name: string,
  value: unknown,
  reject: Reject,
): [header: SkillHeader, body: unknown, files: DefinedFile[]] {
  const keys = ["name", "description", "files", "extra", ...FIELDS];
  const [written, body] = readCommonKeys(value, "defineSkill", keys, reject);
  const description = isText(written.description) ? written.description.trim() : "";
  if (!description) reject('"description" must be text that says when to use the skill.', "description");
  const alias = asText(written.name);
  const fields = readFields(written, (field, expected) => reject(`"${field}" must be ${expected}.`, field));
  const extra = asData(written.extra ?? {});
  if (!extra) reject('"extra" must be a map of JSON values.', "extra");
  for (const field of ["unlocksTools", "disableModelInvocation"])
    if (extra?.[frontmatterKey(field)]) reject(`In "extra", this restricts nothing. Use "${field}".`, "extra");
  const header: SkillHeader = { name, description, ...(alias && alias !== name && { alias }), ...fields };
  if (extra && Object.keys(extra).length > 0) header.extra = extra;
  return [header, body, readFiles(written.files ?? {}, reject)];
}

export function readInstructionsDefinition(value: unknown, reject: Reject): { role: Role; text: string } {
  const [{ role = "system" }, text] = readCommonKeys(value, "defineInstructions", ["role"], reject);
  if (role !== "system" && role !== "user") reject('"role" must be "system" or "user".', "role");
  return { role: role as Role, text: trimLines(readText(text, reject)) };
}

/** Validates the second argument of `defineDynamic`. */
export function readDynamicOptions(written: unknown = {}, reject: Reject): Required<DynamicOptions> {
  if (!isRecord(written)) reject('"options" must be an object.');
  const options: Record<string, unknown> = { ...(written as object) };
  checkKeys(options, ["unlocksTools", "replaces"], reject);
  const { unlocksTools = [] } = readFields({ unlocksTools: options.unlocksTools }, (field, expected) =>
    reject(`"${field}" must be ${expected}.`, field),
  );
  const { replaces = [] } = options;
  const isList = Array.isArray(replaces) && replaces.every(isText);
  if (!isList) reject('"replaces" must be a list of skill names.', "replaces");
  return { unlocksTools, replaces: isList ? replaces.map((name) => name.normalize()) : [] };
}
