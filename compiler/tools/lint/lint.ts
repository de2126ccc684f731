import { path } from "../../../runtime/adapters/node-builtins.js";
import { fullDescription, isForModel, oneLine } from "../../../runtime/catalogue.js";
import { type AgentEntry, DYNAMIC_FILE, everyAgent, SKILL_FILE } from "../../../runtime/manifest.js";
import { bodyOf } from "../../../runtime/skill-file.js";
import { splitFrontmatter } from "../../base/text/frontmatter.js";
import { textsIn } from "../../base/text/text.js";
import { hiddenCharacters } from "../../base/text/visible.js";
import { type LocatedText, locateText } from "../../core/diagnostics/locate.js";
import type { Place, Report } from "../../core/diagnostics/report.js";
import { placeOfKey, placeOfText, sourceText } from "../../core/diagnostics/source-text.js";
import { deriveDescription } from "../../core/model/derive-description.js";
import type { Expansion } from "../../core/model/expansion.js";
import {
  alwaysOnTokens,
  type BuiltSkill,
  loadedText,
  skillsFrom,
  textIn,
  tokensOf,
} from "../../core/model/exposure.js";
import { fileAt, type Plan } from "../../core/model/plan.js";
import { CONTROL, specProblems } from "../../core/model/spec.js";
import { type Project, placeInConfig } from "../../core/project/project.js";
import { type HostTools, hostToolsOf, OWN_TOOLS } from "./host-tools.js";
import { checkMarkdown, type Scope } from "./markdown-rules.js";
import type { SkillFiles } from "./references.js";
import { similarDescriptions } from "./similar.js";
import { checkSkillNames } from "./skill-names.js";
import {
  checkArguments,
  checkHidden,
  checkHomePaths,
  checkInterpolation,
  checkUnfilled,
  checkUnprefixed,
} from "./text-rules.js";
import { nearestTool } from "./tool-names.js";
import { sharedTriggers } from "./triggers.js";

interface Context {
  project: Project;
  plan: Plan;
  report: Report;
  tools: HostTools | undefined;
  checkText(text: string, file: string, expansion?: Expansion): LocatedText;
}

const originOf = ({ files }: BuiltSkill): string => files.get(SKILL_FILE)?.origin as string;

function lintSkill(skill: BuiltSkill, others: Scope & Pick<SkillFiles, "pathsOf">, context: Context): void {
  const { project, report, tools, checkText } = context;
  const { entry, files } = skill;
  const origin = originOf(skill);
  const paths = [...files.keys()];
  for (const [self, file] of files) {
    const whole = textIn(file);
    if (whole === undefined) continue;
    const text = self === SKILL_FILE ? bodyOf(whole) : whole;
    const located = checkText(text, file.origin ?? origin, file.expansion);
    // Other interpreters take CRLF, and only the system's reading of the first line fails on it.
    const isShell = /\.(ba|z)?sh$/i.test(self) || /^#!.*\b(ba|z|da)?sh\b/.test(text.slice(0, 80));
    if (isShell ? text.includes("\r\n") : file.executable && /^#!.*\r\n/.test(text))
      report("crlf-script", { file: file.origin ?? origin, line: 1 });
    if (/\.md$/i.test(self)) {
      const skillNames = self === SKILL_FILE ? others.skillNames : undefined;
      const folder = path.dirname(file.origin ?? origin);
      const within = { self, paths, pathsOf: others.pathsOf, folder, isInLibrary: project.isLibrary };
      checkMarkdown(located, { skillNames, tools, within }, report);
    }
    if (self !== SKILL_FILE) continue;
    checkArguments(located, report);
    const isDerived = entry.description === deriveDescription(text, entry.name) && origin.toLowerCase().endsWith(".md");
    if (isDerived && !/^description:[ \t]*\S/m.test(splitFrontmatter(sourceText(origin))?.yaml ?? "")) {
      report("derived-description", { file: origin, line: 1 }, entry.description);
    }
  }
  const inDescription = (): Place => placeOfKey(origin, "description");
  if (others.skillNames)
    checkSkillNames([{ start: 0, text: fullDescription(entry) }], inDescription, others.skillNames, report);
  // The lock holds only for the exact name.
  for (const tool of entry.unlocksTools ?? []) {
    if (tools && !tools.names.has(tool) && !OWN_TOOLS.includes(tool))
      report("unknown-tool", placeOfText(origin, tool), tool, nearestTool(tools, tool));
  }
  // Check the header's values rather than its YAML, which would escape a hidden character.
  const { files: _files, source: _source, ...header } = entry;
  // The build itself reports control characters in the fields that the catalogue shows.
  const { description, category, tags, ...unlisted } = header;
  const listed = textsIn([description, category, tags]).join("\n").replace(CONTROL, "");
  checkText([listed, ...textsIn(unlisted)].join("\n"), origin);
  for (const each of paths.filter((name) => hiddenCharacters(name).length > 0)) {
    report("hidden-unicode", { file: files.get(each)?.origin ?? origin }, "part of a file name");
  }
  for (const { key, problem, cause } of specProblems(entry))
    report("spec-violation", { ...placeOfKey(origin, key), cause }, problem);
  // A text never has more tokens than bytes, so a short one need not be counted.
  const budget = project.budgets.skill;
  const loaded = loadedText(skill);
  const tokens = Buffer.byteLength(loaded) > budget ? tokensOf(loaded) : 0;
  if (tokens > budget) {
    const fix = "Move details to files under references/, or raise budgets.skill.";
    report("over-budget", { file: origin }, `Loading "${entry.name}"`, tokens, budget, fix);
  }
}

function lintAgent(agent: AgentEntry, names: string[], skills: BuiltSkill[], context: Context): void {
  const { project, plan, report, tools, checkText } = context;
  const fileOf = (source: string): string =>
    path.join(project.agent.path, source.slice(project.agent.label === "." ? 0 : project.agent.label.length));
  const hasDynamicSkills = agent.dynamic.some(({ kind }) => kind === "skill");
  // A library's skills name each other as they are installed, without the prefix that keeps namesakes apart here.
  const installedAs = (source: string): string[] => (project.isLibrary ? source.split("/").slice(-2, -1) : []);
  const aliases = agent.skills.flatMap(({ name, alias, source }) => [name, alias ?? [], installedAs(source)].flat());
  const skillNames = hasDynamicSkills ? undefined : new Set(aliases);
  for (const part of agent.instructions) {
    const located = checkText(part.lines.join("\n"), fileOf(part.source), plan.expansions.get(part.source));
    checkMarkdown(located, { skillNames, tools }, report);
    checkArguments(located, report);
  }

  const byName = new Map(skills.map((skill) => [skill.entry.name, skill]));
  const pathsOf = (name: string): string[] | undefined => byName.get(name)?.entry.files.map((file) => file.path);
  for (const skill of skills) lintSkill(skill, { skillNames, pathsOf }, context);

  const descriptionOf = (name: string): Place => placeOfKey(originOf(byName.get(name) as BuiltSkill), "description");
  const similar = new Map(similarDescriptions(agent.skills.filter(isForModel)));
  for (const [later, earlier, phrases] of sharedTriggers(agent.skills.filter(isForModel)))
    if (!similar.has(later)) report("shared-trigger", descriptionOf(later.name), phrases, earlier.name);
  for (const [later, earlier] of similar) {
    const isSame = oneLine(fullDescription(later)) === oneLine(fullDescription(earlier));
    report("similar-description", descriptionOf(later.name), earlier.name, isSame);
  }
  const tokens = alwaysOnTokens(agent, project.catalogueIntro);
  if (tokens > project.budgets.alwaysOn) {
    const file = path.join(project.agent.path, ...names.flatMap((name) => ["subagents", name]));
    const fix = "Mark rare skills `deferred`, move instructions into skills, or raise budgets.alwaysOn.";
    report("over-budget", { file }, "Every request", tokens, project.budgets.alwaysOn, fix);
  }
}

/** Runs the lint rules. They read the compiled text, so they also cover what modules generate. */
export function lintPlan(plan: Plan, project: Project, report: Report): void {
  let moduleText: string | undefined;
  const moduleSource = (): string => {
    moduleText ??= plan.moduleInputs.map(sourceText).join("\n").replaceAll("\\n", "\n").replaceAll("\\", "");
    return moduleText;
  };
  const copied = new Set(plan.files.filter((file) => file.copyOf).map((file) => file.origin));
  const checkText = (text: string, file: string, expansion?: Expansion): LocatedText => {
    const located = locateText(text, file, expansion?.spans);
    checkHidden(located, report);
    // A test case describes the machine that it runs on.
    if (path.basename(path.dirname(file)) !== "evals") checkHomePaths(located, report);
    if (/\.md$/i.test(file)) checkUnprefixed(located, project.variables, report);
    if (/\.md$/i.test(file) || copied.has(file)) return located;
    checkInterpolation(located, moduleSource, report);
    checkUnfilled(located, project.variables, report);
    return located;
  };
  const tools = hostToolsOf(project, report);
  const skillsOf = skillsFrom(plan.files);
  for (const { agent, folder, names } of everyAgent(plan.manifest)) {
    lintAgent(agent, names, skillsOf(agent, folder), { project, plan, report, tools, checkText });
  }
  if (project.catalogueIntro)
    checkHidden(locateText(project.catalogueIntro, placeInConfig(project, "catalogueIntro").file), report);
  // A dynamic module's result is unknown until run time, so check its source code instead.
  const dynamic = textIn(fileAt(plan, DYNAMIC_FILE));
  for (const file of dynamic ? plan.moduleInputs : []) {
    if (!dynamic?.includes(`${path.basename(file)}\n`)) continue;
    checkHidden(locateText(sourceText(file), file), report);
  }
}
