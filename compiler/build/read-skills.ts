import { path } from "../../runtime/adapters/node-builtins.js";
import { SKILL_FILE, type SkillHeader } from "../../runtime/manifest.js";
import { byName, byPath } from "../../runtime/paths.js";
import { realDisk } from "../base/fs/disk.js";
import { UsageError } from "../base/fs/errors.js";
import { watchForGitFiles } from "../base/git/gitignore.js";
import { type Diagnostic, passes, type Rules, toDiagnostics } from "../core/diagnostics/diagnostic.js";
import { type Finding, type Report, reportTo } from "../core/diagnostics/report.js";
import { readText } from "../core/diagnostics/source-text.js";
import { checkClashes, checkSkillName } from "../core/model/names.js";
import type { SkillSource } from "../core/model/skill.js";
import { specProblems } from "../core/model/spec.js";
import { defaultProject } from "../core/project/project.js";
import { leaveOutIgnored } from "../stages/discover/ignored.js";
import { packageIn, skillsIn } from "../stages/discover/skills.js";
import { createWalker, type Entry, type Walker } from "../stages/discover/walk.js";
import { readDocument } from "../stages/parse/frontmatter.js";
import { parseSkill } from "../stages/parse/markdown.js";
import { type CompiledFile, publicFile } from "./compile.js";

export interface ParsedSkill extends SkillHeader {
  /** The absolute path of its Markdown file. */
  path: string;
  body: string;
  /** The skill's other files. */
  files: CompiledFile[];
}

interface Opened {
  walker: Walker;
  folder: Entry;
  dropIgnored(skills: SkillSource[]): Promise<void>;
}

function open(dir: string, findings: Finding[]): Opened {
  const root = path.resolve(dir);
  const [project, gitFiles] = [defaultProject(root), watchForGitFiles(realDisk)];
  const walker = createWalker(project, gitFiles.disk, reportTo(findings));
  const folder = walker.root({ path: root, label: "." });
  if (!folder) throw new UsageError("bad-call", `${dir} is not a folder.`);
  return { walker, folder, dropIgnored: (skills) => leaveOutIgnored(skills, project, gitFiles, walker.report) };
}

/** Parses a skill. Returns `undefined` if it has errors. */
function read(source: SkillSource, findings: Finding[], rules?: Rules): ParsedSkill | undefined {
  const own: Finding[] = [];
  const report = reportTo(own);
  checkSkillName(source.name, source, report);
  const skill = parseSkill(source, realDisk, report);
  if (skill && rules) checkSpec(source, skill.header, report);
  for (const finding of own) findings.push(finding);
  if (!skill || !passes(toDiagnostics(own, source.file, rules))) return undefined;
  return { ...skill.header, path: source.file, body: skill.body, files: skill.siblings.map(publicFile).sort(byPath) };
}

function checkSpec(source: SkillSource, header: SkillHeader, report: Report): void {
  const document = readDocument(readText(source, report) ?? "", source.file, report);
  if (!document?.data.name) report("spec-violation", { file: source.file, line: 1 }, 'requires a "name"');
  for (const { key, problem } of specProblems(header))
    report("spec-violation", document?.placeOf(key) ?? source, problem);
}

const SPEC_RULES: Rules = {
  "spec-violation": "error",
  "name-mismatch": "error",
  "unportable-name": "error",
  "long-description": "error",
  "unquoted-value": "error",
  "skill-file-case": "error",
};

/** Reads the Markdown skills of a skill folder. Modules are reported, but not run. Paths are relative to `dir`. */
export async function discoverSkills(dir: string): Promise<{ skills: ParsedSkill[]; diagnostics: Diagnostic[] }> {
  const findings: Finding[] = [];
  const { walker, folder, dropIgnored } = open(dir, findings);
  const found = skillsIn(walker, folder).sort(byName);
  for (const source of found)
    if (source.form === "module") walker.report("module-not-run", source, "Use compile() to evaluate modules.");
  const sources = found.filter(({ form }) => form !== "module");
  checkClashes(sources, walker.report);
  await dropIgnored(sources);
  const countByName = new Map<string, number>();
  for (const { name } of sources) countByName.set(name.toLowerCase(), (countByName.get(name.toLowerCase()) ?? 0) + 1);
  const skills = sources
    .flatMap((source) => read(source, findings) ?? [])
    .filter(({ name }) => countByName.get(name.toLowerCase()) === 1);
  return { skills, diagnostics: toDiagnostics(findings, folder.file) };
}

/** Reads one packaged skill. With `spec`, any violation of the Agent Skills specification is an error. */
export async function readSkill(
  dir: string,
  { spec = false }: { spec?: boolean } = {},
): Promise<{ skill: ParsedSkill | undefined; diagnostics: Diagnostic[] }> {
  const findings: Finding[] = [];
  const { walker, folder, dropIgnored } = open(dir, findings);
  const source = packageIn(walker, folder, walker.children(folder));
  if (!source) throw new UsageError("bad-call", `${dir} has no ${SKILL_FILE}.`);
  await dropIgnored([source]);
  const rules = spec ? SPEC_RULES : undefined;
  const skill = read(source, findings, rules);
  const diagnostics = toDiagnostics(findings, folder.file, rules);
  return { skill: passes(diagnostics) ? skill : undefined, diagnostics };
}
