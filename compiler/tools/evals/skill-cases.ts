/** Reads the evals/evals.json of a skill, in the shapes that public collections use. */

import { isForModel } from "../../../runtime/catalogue.js";
import { asText, isRecord } from "../../../runtime/fields.js";
import type { SkillEntry } from "../../../runtime/manifest.js";
import { readJson } from "../../core/diagnostics/json.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Case } from "./cases.js";

export const SKILL_EVALS = "evals/evals.json";

/** How a case in skill-creator's shape says that its request belongs to another skill. */
const DEFERS = /\b(?:defer|hand off|redirect|route)s? to\b[^.]{0,200}/i;

type Finder = (name: string) => SkillEntry | undefined;

function expectationOf(given: Record<string, unknown>, own: SkillEntry, find: Finder): Partial<Case> {
  const { expected_skill: written, should_trigger: triggers, expected_output: prose } = given;
  const name = typeof written === "string" ? written.trim() : "";
  // A catalogue that gathers skills gives them a prefix, and leaves their cases as they were.
  const expected = !name ? own : (find(name) ?? (own.name.endsWith(`-${name}`) ? own : undefined));
  if (!expected) return { expected_skills: [name], skipped: `it expects "${name}", which is not among the skills` };
  if (written === null || (triggers === false && expected === own)) return { unexpected_skills: [own.name] };
  if (!isForModel(expected))
    return { expected_skills: [expected.name], skipped: `the model cannot load "${expected.name}"` };
  const words = (!name && DEFERS.exec(asText(prose ?? "") ?? "")?.[0].match(/[\w-]+(?=\W{0,2} skill)/g)) || [];
  const alternatives = words.flatMap((word) => find(word)?.name ?? []).filter((each) => each !== own.name);
  return { expected_skills: [expected.name], ...(alternatives.length > 0 && { alternatives }) };
}

export function readSkillCases(file: string, own: SkillEntry, find: Finder, report: Report): Case[] {
  const json = readJson(file, report, (place, problem) => report("invalid-evals", place, problem));
  if (json?.data === undefined) return [];
  const { data, placeOf } = json;
  const key = isRecord(data) ? ["evals", "cases"].find((each) => each in data) : undefined;
  const list = key ? Object(data)[key] : data;
  const ids = new Set<string>();
  return [list].flat().flatMap((given: unknown, index): Case[] => {
    const input = isRecord(given) && asText(given.prompt ?? given.question ?? "");
    if (!input) {
      const place = placeOf(key ? [key, index] : [index]) ?? { file, line: 1 };
      report("invalid-evals", place, 'Expected a case, with its request as "prompt" or "question".');
      return [];
    }
    const written = asText(given.id ?? "") || String(index + 1);
    const id = ids.has(written) ? `${written} (${index + 1})` : written;
    ids.add(id);
    return [{ id: `${own.name}/${id}`, input, tags: [own.name], ...expectationOf(given, own, find) }];
  });
}
