/** Reads the evals/evals.json of a skill, in the shapes that public collections use. */

import { isForModel } from "../../../runtime/catalogue.js";
import { asText, isRecord } from "../../../runtime/fields.js";
import type { SkillEntry } from "../../../runtime/manifest.js";
import { readJson } from "../../core/diagnostics/json.js";
import type { Report } from "../../core/diagnostics/report.js";
import type { Case } from "./cases.js";

export const SKILL_EVALS = "evals/evals.json";

/** Returns the path of a file that was probably meant as SKILL_EVALS. */
export const nearlyEvals = (paths: Iterable<string>): string | undefined =>
  [...paths].find((each) => /^(evals?\/)?evals?\.jsonc?(\.txt)?$/i.test(each));

/** Finds a key in any letter case, with or without underscores and a plural s. */
const keyLike = (data: object, ...names: string[]): string | undefined =>
  Object.keys(data).find((key) => names.includes(key.toLowerCase().replace(/[_-]|s$/g, "")));

const fieldOf = (given: Record<string, unknown>, ...names: string[]): unknown => given[keyLike(given, ...names) ?? ""];

/** How a case in skill-creator's shape says that its request belongs to another skill. */
const DEFERS = /\b(?:defer|hand off|redirect|route)s? to\b[^.]{0,200}/i;

type Finder = (name: string) => SkillEntry | undefined;

function expectationOf(given: Record<string, unknown>, own: SkillEntry, find: Finder): Partial<Case> | string {
  const listed = fieldOf(given, "expectedskill");
  const written = Array.isArray(listed) && listed.length <= 1 ? (listed[0] ?? null) : listed;
  if (written != null && typeof written !== "string") return '"expected_skill" must be the name of one skill, or null.';
  const triggers = String(fieldOf(given, "shouldtrigger") ?? true).toLowerCase();
  if (!/^(true|false)$/.test(triggers)) return '"should_trigger" must be true or false.';
  const prose = asText(fieldOf(given, "expectedoutput") ?? "")
    ?.replace(/\s+/g, " ")
    .toLowerCase();
  const name = typeof written === "string" ? written.trim() : "";
  // A catalogue that gathers skills gives them a prefix, and leaves their cases as they were.
  const expected = !name ? own : (find(name) ?? (own.name.endsWith(`-${name}`) ? own : undefined));
  if (!expected) return { expected_skills: [name], skipped: `it expects "${name}", which is not among the skills` };
  if (written === null || (triggers === "false" && expected === own)) return { unexpected_skills: [own.name] };
  if (!isForModel(expected))
    return { expected_skills: [expected.name], skipped: `the model cannot load "${expected.name}"` };
  const words = (!name && DEFERS.exec(prose ?? "")?.[0].match(/[\w-]+(?=\W{0,2} skill)/g)) || [];
  const alternatives = words.flatMap((word) => find(word)?.name ?? []).filter((each) => each !== own.name);
  return { expected_skills: [expected.name], ...(alternatives.length > 0 && { alternatives }) };
}

export function readSkillCases(file: string, own: SkillEntry, find: Finder, report: Report): Case[] {
  const json = readJson(file, report, (place, problem) => report("invalid-evals", place, problem));
  if (json && json.data === undefined) report("invalid-evals", { file, line: 1 }, "This file is empty.");
  if (json?.data === undefined) return [];
  const { data, placeOf } = json;
  const key = isRecord(data) ? keyLike(data, "eval", "case", "testcase") : undefined;
  const list = key ? Object(data)[key] : data;
  const ids = new Set<string>();
  return [list].flat().flatMap((given: unknown, index): Case[] => {
    function fail(problem: string): [] {
      report("invalid-evals", placeOf(key ? [key, index] : [index]) ?? { file, line: 1 }, problem);
      return [];
    }
    const input = isRecord(given) && asText(given.prompt ?? given.question ?? "");
    if (!input)
      return fail(
        `Expected ${given === data ? 'a list under "evals", or ' : ""}a case, with its request as "prompt" or "question".`,
      );
    const expectation = expectationOf(given, own, find);
    if (typeof expectation === "string") return fail(expectation);
    const written = asText(given.id ?? "") || String(index + 1);
    const id = ids.has(written) ? `${written} (${index + 1})` : written;
    ids.add(id);
    return [{ id: `${own.name}/${id}`, input, tags: [own.name], ...expectation }];
  });
}
