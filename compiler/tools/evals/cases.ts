import * as z from "zod/mini";
import type { Session } from "../../../runtime/api.js";
import { isForModel } from "../../../runtime/catalogue.js";
import { asText } from "../../../runtime/fields.js";
import type { DynamicEntry } from "../../../runtime/manifest.js";
import { choices } from "../../../runtime/nearest.js";
import { attempt } from "../../base/fs/errors.js";
import { withPlainBlanks } from "../../base/text/plain-yaml.js";
import { text, validate } from "../../base/text/schema-issues.js";
import { offsetOfKey, positionAt } from "../../base/text/text.js";
import { cutsByComment, parseYaml, yamlProblem } from "../../base/text/yaml.js";
import type { Report } from "../../core/diagnostics/report.js";
import { readText, sourceText } from "../../core/diagnostics/source-text.js";
import { callerShape, keysWithCaller } from "../../core/model/caller.js";

const listOfOne = z.transform((value) => (typeof value === "string" ? [value] : value));
const texts = () => z.optional(z.pipe(listOfOne, z.array(text())));

const caseSchema = z.strictObject({
  id: text(),
  input: text(),
  expected_skills: texts(),
  unexpected_skills: texts(),
  expected_tools: texts(),
  expected_contains: texts(),
  tags: texts(),
  ...callerShape,
});

export interface Case extends z.infer<typeof caseSchema> {
  /** Skills of which any one may be loaded in place of the expected. */
  alternatives?: string[];
  /** Why the case cannot be judged. */
  skipped?: string;
}

type KnownSkills = Record<"expected_skills" | "unexpected_skills", string[]>;

/**
 * Lists the skill names that cases may use: those that any case's caller gets. `unexpected_skills` may also name a
 * dynamic module, which may give its skill to none of the callers.
 */
export async function knownSkills(
  cases: Case[],
  sessionFor: (test: Case) => Promise<Session>,
  dynamic: DynamicEntry[],
): Promise<KnownSkills> {
  const names = new Set<string>();
  const byCaller = new Map(cases.map((each) => [JSON.stringify(each.auth) + JSON.stringify([each.channel]), each]));
  for (const test of byCaller.values()) {
    for (const { name } of (await sessionFor(test)).skills.filter(isForModel)) names.add(name);
  }
  const modules = dynamic.filter(({ kind }) => kind === "skill").map(({ name }) => name);
  return { expected_skills: [...names], unexpected_skills: [...new Set([...names, ...modules])] };
}

/** Reads evals.yaml and reports its problems, such as an unknown skill, whose case could never pass or never fail. */
export async function readCases(
  file: string,
  namesFor: (cases: Case[]) => Promise<KnownSkills>,
  report: Report,
): Promise<Case[]> {
  const yaml = readText({ file, real: file }, report);
  if (yaml === undefined) return [];
  const indent = /^( *)- /m.exec(yaml)?.[1] ?? "";
  const starts = [...yaml.matchAll(new RegExp(`^${indent}-\\s`, "gm"))].map(({ index }) => index);
  const reportAt = ([index, key]: (string | number)[], message: string): void => {
    const start = starts[Number(index)] ?? 0;
    const within = key && offsetOfKey(yaml.slice(start, starts[Number(index) + 1]), String(key));
    report("invalid-evals", { file, line: positionAt(yaml, start + (within || 0)).line }, message);
  };
  let data: unknown;
  try {
    data = parseYaml(withPlainBlanks(yaml));
  } catch (error) {
    const { reason, offset } = yamlProblem(error);
    report("invalid-evals", { file, ...positionAt(yaml, offset) }, `This is not valid YAML: ${reason}.`);
    return [];
  }
  for (const { offset, cut } of cutsByComment(withPlainBlanks(yaml), "input"))
    report("cut-by-comment", { file, ...positionAt(yaml, offset) }, cut);
  const schema = z.array(caseSchema, "expected a list of cases").check(z.minLength(1, "expected at least one case"));
  const { value: cases = [], problems } = validate(schema, data, keysWithCaller(caseSchema.shape));
  for (const { path, message } of problems) reportAt(path, message);
  const known = await namesFor(cases);
  const ids = new Set<string>();
  for (const [index, each] of cases.entries()) {
    if (ids.has(each.id)) reportAt([index, "id"], `The id "${each.id}" is used twice.`);
    ids.add(each.id);
    const others = [each.unexpected_skills, each.expected_tools, each.expected_contains];
    if (!each.expected_skills && !others.some((list) => list?.length))
      reportAt([index], `"${each.id}" expects nothing.`);
    for (const key of ["expected_skills", "unexpected_skills"] as const) {
      for (const name of (each[key] ?? []).filter((skill) => !known[key].includes(skill))) {
        reportAt([index, key], `The model has no skill "${name}". ${choices(name, known[key])}`);
      }
    }
  }
  return cases;
}

/** Returns the `input` of each case, for `diff`. It ignores errors in the file, which `eval` reports. */
export function requestsIn(file: string): string[] {
  const cases = attempt(() => parseYaml(withPlainBlanks(sourceText(file))));
  return Array.isArray(cases) ? cases.flatMap((each) => asText(each?.input) || []) : [];
}
