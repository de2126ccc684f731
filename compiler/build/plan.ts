import { path } from "../../runtime/adapters/node-builtins.js";
import {
  type AgentEntry,
  DYNAMIC_FILE,
  type DynamicEntry,
  FORMAT_VERSION,
  MANIFEST_FILE,
  type Manifest,
  storedPath,
  subagentFolder,
  TERMS_FILE,
} from "../../runtime/manifest.js";
import { noSuch } from "../../runtime/nearest.js";
import { byName } from "../../runtime/paths.js";
import { type Disk, realDisk } from "../base/fs/disk.js";
import { UsageError } from "../base/fs/errors.js";
import { relativeTo } from "../base/fs/paths.js";
import { watchForGitFiles } from "../base/git/gitignore.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import { placeOfKey } from "../core/diagnostics/source-text.js";
import { checkClashes, checkSkillName } from "../core/model/names.js";
import { DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON } from "../core/model/output-files.js";
import { type Plan, type PlannedFile, plannedContent } from "../core/model/plan.js";
import type { AgentSources, SkillSource, Source } from "../core/model/skill.js";
import { type Cache, nextCache } from "../core/project/cache.js";
import { CONFIG_FILE, type Project } from "../core/project/project.js";
import { unusedProtection } from "../core/project/protect.js";
import { hasSources } from "../core/project/source-places.js";
import { discover } from "../stages/discover/agent.js";
import { leaveOutIgnored } from "../stages/discover/ignored.js";
import { createWalker } from "../stages/discover/walk.js";
import { embeddedIndex, indexTypes } from "../stages/emit/entry-points.js";
import { renderManifest } from "../stages/emit/manifest.js";
import { emitSkill } from "../stages/emit/skill.js";
import type { Evaluation } from "../stages/evaluate/evaluate.js";
import type { Module } from "../stages/evaluate/run-modules.js";
import { parseInstructions } from "../stages/parse/markdown.js";
import type { Proposal } from "../stages/sources/attach.js";
import { compileMarkdown } from "./compile-markdown.js";

interface PlanOptions {
  disk: Disk;
  cache: Cache;
  /** Whether to observe what modules read as they run. With targets, that tells whether one is also a source. */
  trace?: boolean;
  /** Compiles only the sources and their forks, as an update would leave them. */
  proposal?: Proposal;
  /** Called after each skill with the files so far, and an estimate of their final number. */
  onFiles?(files: readonly PlannedFile[], expected: number): void;
}

interface Context extends Evaluation, PlanOptions {
  findings: Finding[];
  files: PlannedFile[];
}

const skillsOf = (agent: AgentSources): SkillSource[] => [...agent.skills, ...agent.subagents.flatMap(skillsOf)];

function modulesOf(agent: AgentSources): Module[] {
  const inSlot = (slot: Module["slot"], sources: Source[]): Module[] =>
    sources.filter(({ form }) => form === "module").map((source) => ({ source, slot }));
  return [
    ...inSlot("instructions", agent.instructions),
    ...inSlot("skill", agent.skills),
    ...inSlot("settings", agent.settings ? [agent.settings] : []),
    ...agent.subagents.flatMap(modulesOf),
  ];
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

function assemble(sources: AgentSources, folder: string, context: Context): AgentEntry {
  const { definitions, disk, cache, findings } = context;
  const report = reportTo(findings);
  const agent: AgentEntry = { instructions: [], skills: [], dynamic: [], subagents: [] };
  const addDynamic = (kind: DynamicEntry["kind"], { name, source }: Source, fingerprint: string): unknown =>
    agent.dynamic.push({ kind, name, source, fingerprint });

  for (const source of sources.instructions) {
    const definition = definitions.get(source);
    if (definition?.type === "dynamic") addDynamic("instructions", source, definition.fingerprint);
    else if (definition?.type === "instructions") agent.instructions.push(definition.entry);
    else if (source.form !== "module") agent.instructions.push(...parseInstructions(source, disk, report));
  }

  // A dynamic module may share its name with a static skill, which it then overrides.
  const named: Record<"static" | "dynamic", Source[]> = { static: [], dynamic: [] };
  const expected = sources.skills.reduce((count, { siblings }) => count + 1 + siblings.length, context.files.length);
  for (const source of sources.skills.toSorted(byName)) {
    const definition = definitions.get(source);
    named[definition?.type === "dynamic" ? "dynamic" : "static"].push(source);
    if (definition?.type === "dynamic") addDynamic("skill", source, definition.fingerprint);
    const emitted =
      source.form === "module"
        ? definition?.type === "skill" && emitSkill(definition.skill, source)
        : compileMarkdown(source, disk, cache.skills, findings);
    checkSkillName(source.name, source, report, emitted ? emitted.entry.alias : undefined);
    if (!emitted) continue;
    agent.skills.push(emitted.entry);
    for (const file of emitted.files)
      context.files.push(Object.assign(file, { path: storedPath(folder, source.name, file.path) }));
    context.onFiles?.(context.files, expected);
    // Otherwise a large agent's supporting files would all stay in memory.
    for (const file of emitted.files) if (file.copyOf) file.held = undefined;
  }
  checkClashes(named.static, report);
  checkClashes(named.dynamic, report);
  checkReplaced([...sources.instructions, ...named.dynamic], named.static, context);

  for (const sub of sources.subagents) {
    const settings = sub.settings && definitions.get(sub.settings);
    const description = settings?.type === "settings" ? settings.description : undefined;
    const entry = assemble(sub, subagentFolder(folder, sub.name), context);
    agent.subagents.push({ name: sub.name, ...(description && { description }), ...entry });
  }
  return agent;
}

/** The index.js of `--bundle`. `files` are those that the runtime reads. */
export async function bundledIndex(manifest: string, files: PlannedFile[], dynamicCode?: string): Promise<string> {
  const { selfContained } = await import("../stages/evaluate/self-contained.js");
  return selfContained(embeddedIndex(manifest, files, dynamicCode !== undefined), dynamicCode);
}

/** Orders the stages. After errors, the plan holds what did compile, for lint to look at; it must not be written. */
export async function planProject(
  project: Project,
  findings: Finding[],
  {
    disk = realDisk,
    cache = nextCache(),
    onFiles,
    trace = project.targets.length > 0,
    proposal,
  }: Partial<PlanOptions> = {},
): Promise<Plan | undefined> {
  if (!project.isValid) return undefined;
  if (!proposal && !hasSources(project)) {
    const where = relativeTo(process.cwd(), project.agent.path);
    throw new UsageError(
      "no-agent",
      `There is no agent folder at ${where}. Name one, or run \`skillc init\`. In a workspace, add --all.`,
    );
  }
  const report = reportTo(findings);
  const gitFiles = watchForGitFiles(disk);
  const walker = createWalker(project, gitFiles.disk, report);
  const agent = discover(project, walker, disk);
  const sources =
    project.usesSources || proposal
      ? await (await import("../stages/sources/attach.js")).attachSources(
          agent,
          { project, walker, gitFiles, findings },
          proposal,
        )
      : [];
  for (const { pattern } of project.exclude.filter((each) => !walker.usedPatterns.has(each.pattern))) {
    report("unused-exclude", placeOfKey(path.join(project.root, CONFIG_FILE), "exclude"), pattern);
  }
  await leaveOutIgnored(skillsOf(agent), project, gitFiles, report);
  // Agents that share a source share its modules.
  const modules = [...new Map(modulesOf(agent).map((module) => [module.source, module])).values()];
  const evaluation: Evaluation =
    modules.length > 0
      ? await (await import("../stages/evaluate/evaluate.js")).evaluate(modules, project, { disk, trace }, report)
      : { definitions: new Map() };

  const files: PlannedFile[] = [];
  const root = assemble(agent, "", { ...evaluation, disk, cache, onFiles, findings, files });
  const manifest: Manifest = { version: FORMAT_VERSION, ...(project.indexBodies && { indexBodies: true }), ...root };
  if (project.indexBodies) {
    const { renderBodyTerms } = await import("../stages/emit/body-terms.js");
    files.push(plannedContent(TERMS_FILE, renderBodyTerms(manifest, files, cache.terms)));
  }
  const manifestBytes = renderManifest(manifest);
  const { dynamicCode } = evaluation;
  const index = project.bundle ? await bundledIndex(manifestBytes.toString(), files, dynamicCode) : DISK_INDEX;
  if (dynamicCode) files.push(plannedContent(DYNAMIC_FILE, dynamicCode));
  files.push(
    plannedContent(".gitattributes", GIT_ATTRIBUTES),
    plannedContent("package.json", PACKAGE_JSON),
    plannedContent("index.js", index),
    plannedContent("index.d.ts", indexTypes(manifest)),
    plannedContent(MANIFEST_FILE, manifestBytes),
  );
  const plan = { manifest, files, moduleInputs: evaluation.inputs ?? [], moduleReads: evaluation.reads, sources };
  for (const { pattern } of proposal ? [] : unusedProtection(manifest, project.protect))
    report("unused-pattern", placeOfKey(path.join(project.root, CONFIG_FILE), "protect"), "protect", pattern);
  if (project.targets.length > 0) (await import("../stages/targets/losses.js")).reportLosses(plan, project, report);
  return plan;
}
