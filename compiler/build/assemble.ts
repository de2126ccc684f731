/** Turns an agent's sources into its entry in the manifest, and its files. */

import {
  type AgentEntry,
  type DynamicEntry,
  type SubagentSettings,
  storedPath,
  subagentFolder,
} from "../../runtime/manifest.js";
import { noSuch, suggest } from "../../runtime/nearest.js";
import { byName } from "../../runtime/paths.js";
import { MOST_PER_FILE } from "../core/diagnostics/locate.js";
import { type Report, reportTo } from "../core/diagnostics/report.js";
import { placeOfKey, readText } from "../core/diagnostics/source-text.js";
import { checkClashes, checkSkillName } from "../core/model/names.js";
import type { Plan, PlannedFile } from "../core/model/plan.js";
import type { AgentSources, SkillSource, Source } from "../core/model/skill.js";
import { emitSkill } from "../stages/emit/skill.js";
import type { Evaluation } from "../stages/evaluate/evaluate.js";
import type { Expanding } from "../stages/expand/expander.js";
import { parseInstructions } from "../stages/parse/markdown.js";
import { compileMarkdown, type MarkdownContext } from "./compile-markdown.js";

/** Is called after each skill with the files so far, and an estimate of their final number. */
export type OnFiles = (files: readonly PlannedFile[], expected: number) => void;

interface Context extends MarkdownContext, Pick<Evaluation, "definitions">, Pick<Plan, "files" | "expansions"> {
  onFiles: OnFiles | undefined;
}

/** A name in `replaces` that no static skill has would hide nothing when the resolver fails. */
function checkReplaced(modules: Source[], skills: Source[], { definitions, findings }: Context): void {
  for (const module of modules) {
    const definition = definitions.get(module);
    for (const name of definition?.type === "dynamic" ? definition.replaces : []) {
      const known = skills.map((skill) => skill.name);
      const problem = `"replaces" must name this agent's static skills. ${noSuch("skill", name, known)}`;
      if (!known.includes(name)) reportTo(findings)("invalid-definition", placeOfKey(module.file, "replaces"), problem);
    }
  }
}

/** Reads an agent's examples.yaml, and returns a function that gives a skill its requests from there. */
async function exampleAdder(
  { examples: file, skills }: AgentSources,
  { disk, findings }: Context,
): Promise<(skill: SkillSource) => SkillSource> {
  const report = reportTo(findings);
  const text = file && readText(file, report, disk.stat(file.real)?.size);
  if (!file || text === undefined) return (skill) => skill;
  const examples = (await import("../stages/parse/examples.js")).parseExamples(text, file.file, report);
  const names = new Set(skills.map(({ name }) => name));
  for (const [name, { place }] of [...examples].filter(([name]) => !names.has(name)).slice(0, MOST_PER_FILE))
    report("unused-examples", place(), name, suggest(name, [...names]));
  return (skill) => {
    const requests = examples.get(skill.name)?.requests;
    return requests?.length ? { ...skill, examples: requests } : skill;
  };
}

/** Joins the settings of agent.ts and of frontmatter. A key may stand in only one of them. */
function joinSettings(own: SubagentSettings, more: SubagentSettings, file: string, report: Report): SubagentSettings {
  const keysOf = ({ extra, ...known }: SubagentSettings): string[] => Object.keys({ ...known, ...extra });
  for (const key of keysOf(more).filter((each) => keysOf(own).includes(each)))
    report(
      "invalid-frontmatter",
      placeOfKey(file, key),
      `The subagent's agent.ts sets "${key}" too.`,
      "Keep one of them.",
    );
  return { ...own, ...more, ...(own.extra && more.extra && { extra: { ...own.extra, ...more.extra } }) };
}

export async function assemble(
  sources: AgentSources,
  folder: string,
  context: Context,
): Promise<AgentEntry & SubagentSettings> {
  const { definitions, disk, expander, findings } = context;
  const report = reportTo(findings);
  const agent: AgentEntry = { instructions: [], skills: [], dynamic: [], subagents: [] };
  const addDynamic = (kind: DynamicEntry["kind"], { name, source }: Source, fingerprint: string): unknown =>
    agent.dynamic.push({ kind, name, source, fingerprint });

  const defined = sources.settings && definitions.get(sources.settings);
  let settings = defined?.type === "settings" ? defined.settings : {};
  for (const source of sources.instructions) {
    const definition = definitions.get(source);
    if (definition?.type === "dynamic") addDynamic("instructions", source, definition.fingerprint);
    else if (definition?.type === "instructions") agent.instructions.push(definition.entry);
    const expanding = async (): Promise<Expanding> => (await expander.load()).for(source, findings);
    const subagent = folder && source.name === "instructions" ? sources.name : undefined;
    const parsed =
      source.form === "module" ? undefined : await parseInstructions(source, disk, report, expanding, subagent);
    if (parsed?.settings) settings = joinSettings(settings, parsed.settings, source.file, report);
    if (parsed) agent.instructions.push(parsed.entry);
    if (parsed?.expansion) context.expansions.set(source.source, parsed.expansion);
  }

  // A dynamic module may share its name with a static skill, which it then overrides.
  const named: Record<"static" | "dynamic", Source[]> = { static: [], dynamic: [] };
  const expected = sources.skills.reduce((count, { siblings }) => count + 1 + siblings.length, context.files.length);
  const withExamples = await exampleAdder(sources, context);
  for (const source of sources.skills.toSorted(byName)) {
    const definition = definitions.get(source);
    if (definition?.type === "absent") continue;
    named[definition?.type === "dynamic" ? "dynamic" : "static"].push(source);
    if (definition?.type === "dynamic") addDynamic("skill", source, definition.fingerprint);
    const emitted =
      source.form === "module"
        ? definition?.type === "skill" && emitSkill(definition.skill, withExamples(source))
        : await compileMarkdown(withExamples(source), context);
    checkSkillName(source.name, source, report, emitted ? emitted.entry.alias : undefined);
    if (!emitted) continue;
    agent.skills.push(emitted.entry);
    for (const file of emitted.files) {
      file.path = storedPath(folder, source.name, file.path);
      context.files.push(file);
    }
    context.onFiles?.(context.files, expected);
    // Otherwise a large agent's supporting files would all stay in memory.
    for (const file of emitted.files) if (file.copyOf) file.held = undefined;
  }
  checkClashes(named.static, report);
  checkClashes(named.dynamic, report);
  checkReplaced([...sources.instructions, ...named.dynamic], named.static, context);

  for (const sub of sources.subagents)
    agent.subagents.push({ name: sub.name, ...(await assemble(sub, subagentFolder(folder, sub.name), context)) });
  return { ...settings, ...agent };
}
