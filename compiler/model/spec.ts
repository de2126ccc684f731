import type { SkillHeader } from "../../runtime/manifest.js";
import type { Place, Report } from "../diagnostics/codes.js";
import { codePointOf } from "../util/visible.js";
import type { Skill } from "./skill.js";

/** What the Agent Skills specification allows, in code points. */
export const SPEC = { name: 64, description: 1024, compatibility: 500 };

export const lengthOf = (text: string): number => [...text].length;

export const isPortableName = (name: string): boolean =>
  name.length <= SPEC.name && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name);

/** A name in another script, with a portable alias under which it is published. */
export const isRomanised = (name: string, alias = ""): boolean =>
  /[^\P{L}\p{sc=Latin}]/u.test(name) && isPortableName(alias);

/** Breaches of the Agent Skills specification that a build does not already warn of. */
export function specProblems({ compatibility = "", metadata = {} }: SkillHeader): { key: string; problem: string }[] {
  // `echo` is skillc's own nesting, and `serve` and `export` flatten it.
  const nested = Object.keys(metadata).filter(
    (key) => key !== "echo" && metadata[key] && typeof metadata[key] === "object",
  );
  const tooLong = { key: "compatibility", problem: `limits "compatibility" to ${SPEC.compatibility} characters` };
  const notText = { key: "metadata", problem: `allows only text in "metadata", and "${nested[0]}" is nested` };
  return [...(lengthOf(compatibility) > SPEC.compatibility ? [tooLong] : []), ...(nested.length > 0 ? [notText] : [])];
}

/** Control characters other than tabs and line breaks. */
export const CONTROL = /[^\P{Cc}\t\n\r\x85]/gu;

/** For values that every prompt shows. */
export function checkControls(values: Record<string, unknown>, placeOf: (key: string) => Place, report: Report): void {
  for (const key in values) {
    const char = values[key] && String(values[key]).match(CONTROL)?.[0];
    if (char) report("control-character", placeOf(key), key, codePointOf(char as string));
  }
}

/** What holds for a skill in any form. `placeOf` finds a key in its source. */
export function checkSkill({ header, body }: Skill, placeOf: (key?: string) => Place, report: Report): void {
  const { name, alias, description } = header;
  if (alias && !isRomanised(name, alias)) report("name-mismatch", placeOf("name"), alias, name);
  if (description.length > SPEC.description && lengthOf(description) > SPEC.description) {
    report("long-description", placeOf("description"), lengthOf(description), SPEC.description);
  }
  const { category, tags, extra } = header;
  checkControls({ description, when_to_use: extra?.when_to_use, category, tags }, placeOf, report);
  for (const tool of header.unlocksTools?.filter((each) => /[*?()]/.test(each)) ?? [])
    report("tool-pattern", placeOf("unlocks-tools"), tool);
  if (!/\S/.test(body)) report("empty-body", placeOf());
}
