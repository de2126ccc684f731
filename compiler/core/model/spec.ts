import type { SkillHeader } from "../../../runtime/manifest.js";
import { textsIn } from "../../base/text/text.js";
import { codePointOf } from "../../base/text/visible.js";
import { checkCredentials } from "../diagnostics/credentials.js";
import type { Place, Report } from "../diagnostics/report.js";
import type { Skill } from "./skill.js";

type PlaceOf = (key?: string) => Place;

/** The length limits of the Agent Skills specification, in code points. */
export const SPEC = { name: 64, description: 1024, compatibility: 500 };

export const lengthOf = (text: string): number => [...text].length;

export const isPortableName = (name: string): boolean =>
  name.length <= SPEC.name && /^[a-z0-9]+(-[a-z0-9]+)*$/.test(name);

/** Whether a name is in a non-Latin script and has a portable alias to be published under. */
export const isRomanised = (name: string, alias = ""): boolean =>
  /[^\P{L}\p{sc=Latin}]/u.test(name) && isPortableName(alias);

/** Lists the violations of the Agent Skills specification that a build does not already warn about. */
export function specProblems({
  compatibility = "",
  metadata = {},
}: SkillHeader): { key: string; problem: string; cause?: string }[] {
  // `echo` is skillc's own nesting, and `serve` and `export` flatten it.
  const nested = Object.keys(metadata).filter(
    (key) => key !== "echo" && metadata[key] && typeof metadata[key] === "object",
  );
  const tooLong = { key: "compatibility", problem: `limits "compatibility" to ${SPEC.compatibility} characters` };
  const notText = {
    key: "metadata",
    problem: `allows only text in "metadata", and "${nested[0]}" is nested`,
    cause: `metadata.${nested[0]} is not text`,
  };
  return [...(lengthOf(compatibility) > SPEC.compatibility ? [tooLong] : []), ...(nested.length > 0 ? [notText] : [])];
}

/** Control characters other than tabs and line breaks. */
export const CONTROL = /[^\P{Cc}\t\n\r\x85]/gu;

/** Reports control characters in values that go into every prompt. */
export function checkControls(values: Record<string, unknown>, placeOf: PlaceOf, report: Report): void {
  for (const key in values) {
    const char = values[key] && String(values[key]).match(CONTROL)?.[0];
    if (char) report("control-character", placeOf(key), key, codePointOf(char as string));
  }
}

/** Runs the checks that apply to Markdown skills and module skills alike. `placeOf` finds a key in the source file. */
export function checkSkill({ header, body, expansion }: Skill, file: string, placeOf: PlaceOf, report: Report): void {
  const { name, alias, description } = header;
  if (alias && !isRomanised(name, alias)) report("name-mismatch", placeOf("name"), alias, name);
  if (description.length > SPEC.description && lengthOf(description) > SPEC.description) {
    report("long-description", placeOf("description"), lengthOf(description), SPEC.description);
  }
  const { category, tags, extra } = header;
  checkControls({ description, when_to_use: extra?.when_to_use, category, tags }, placeOf, report);
  checkCredentials(textsIn(header).join("\n"), file, report);
  checkCredentials(body, file, report, expansion?.spans);
  if (!/\S/.test(body)) report("empty-body", placeOf());
}
