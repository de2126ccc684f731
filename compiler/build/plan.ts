import { path } from "../../runtime/adapters/node-builtins.js";
import { DYNAMIC_FILE, FORMAT_VERSION, MANIFEST_FILE, type Manifest, TERMS_FILE } from "../../runtime/manifest.js";
import { type Disk, isFolder, realDisk } from "../base/fs/disk.js";
import { UsageError } from "../base/fs/errors.js";
import { foldersUpTo, relativeTo } from "../base/fs/paths.js";
import { checkCredentials } from "../core/diagnostics/credentials.js";
import { type Finding, reportTo } from "../core/diagnostics/report.js";
import type { HeldCopy } from "../core/model/expansion.js";
import { DISK_INDEX, GIT_ATTRIBUTES, PACKAGE_JSON } from "../core/model/output-files.js";
import { type Plan, type PlannedFile, plannedContent } from "../core/model/plan.js";
import type { AgentSources, Source } from "../core/model/skill.js";
import { type Cache, nextCache } from "../core/project/cache.js";
import { type Project, placeInConfig } from "../core/project/project.js";
import { unusedProtection } from "../core/project/protect.js";
import { hasSources } from "../core/project/source-places.js";
import { embeddedIndex, indexTypes } from "../stages/emit/entry-points.js";
import { renderManifest } from "../stages/emit/manifest.js";
import type { Evaluation } from "../stages/evaluate/evaluate.js";
import type { Module } from "../stages/evaluate/run-modules.js";
import type { Proposal } from "../stages/sources/attach.js";
import { assemble, type OnFiles } from "./assemble.js";
import type { LazyExpander } from "./compile-markdown.js";
import { findSources, type Shared } from "./find-sources.js";

interface PlanOptions {
  disk: Disk;
  cache: Cache;
  /** Whether to observe what modules read as they run. With targets, that tells whether one is also a source. */
  trace?: boolean;
  /** Compiles only the sources and their forks, as an update would leave them. */
  proposal?: Proposal;
  onFiles?: OnFiles;
  shared?: Shared;
  /** Is told of each include that holds a copy. */
  onCopy?(copy: HeldCopy): void;
}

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

/** The index.js of `--bundle`. `files` are those that the runtime reads. */
export async function bundledIndex(manifest: string, files: PlannedFile[], dynamicCode?: string): Promise<string> {
  const { selfContained } = await import("../stages/evaluate/self-contained.js");
  return selfContained(embeddedIndex(manifest, files, dynamicCode !== undefined), dynamicCode);
}

function noAgent({ agent, isLibrary, root }: Project): UsageError {
  const where = relativeTo(process.cwd(), isLibrary ? path.join(agent.path, "agent") : agent.path);
  const problem = `There is no agent folder at ${where}${isLibrary ? ", and no skill beside it" : ""}`;
  const ofLibrary =
    !isLibrary && isFolder(path.join(root, "skills"))
      ? " A repository of skills needs no build: try `skillc lint`."
      : "";
  return new UsageError(
    "no-agent",
    `${problem}. Name one, or run \`skillc init\`. In a workspace, add --all.${ofLibrary}`,
  );
}

/** Orders the stages. After errors, the plan holds what did compile, for lint to look at; it must not be written. */
export async function planProject(
  project: Project,
  findings: Finding[],
  {
    disk = realDisk,
    cache = nextCache(),
    onFiles,
    onCopy,
    trace = project.targets.length > 0,
    proposal,
    shared,
  }: Partial<PlanOptions> = {},
): Promise<Plan | undefined> {
  if (!project.isValid) return undefined;
  if (!proposal && !hasSources(project)) throw noAgent(project);
  const report = reportTo(findings);
  const { agent, sources, walker, gitFiles } = await findSources(project, findings, { disk, proposal, shared });
  // An old commit of a library may have had no skills yet.
  if (project.isLibrary && !project.committed && agent.skills.length + findings.length === 0) throw noAgent(project);
  // Agents that share a source share its modules.
  const modules = [...new Map(modulesOf(agent).map((module) => [module.source, module])).values()];
  const evaluation: Evaluation =
    modules.length > 0
      ? await (await import("../stages/evaluate/evaluate.js")).evaluate(modules, project, { disk, trace }, report)
      : { definitions: new Map() };

  const files: PlannedFile[] = [];
  const expansions: Plan["expansions"] = new Map();
  const expander: LazyExpander = {
    async load() {
      expander.loaded ??= await (await import("../stages/expand/expander.js")).createExpander(project, {
        walker,
        gitFiles,
        onCopy,
      });
      return expander.loaded;
    },
  };
  const { profile, indexBodies, catalogueIntro } = project;
  const context = {
    ...evaluation,
    profile,
    disk,
    cache: cache.skills,
    shared,
    expander,
    onFiles,
    findings,
    files,
    expansions,
  };
  const manifest: Manifest = {
    version: FORMAT_VERSION,
    ...(profile !== undefined && { profile }),
    ...(indexBodies && { indexBodies }),
    ...(catalogueIntro && { catalogueIntro }),
    ...(await assemble(agent, "", context)),
  };
  if (catalogueIntro) checkCredentials(catalogueIntro, placeInConfig(project, "catalogueIntro").file, report);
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
  const { inputs: moduleInputs = [], reads: moduleReads } = evaluation;
  const included = [...(expander.loaded?.files ?? [])];
  // A folder of shared text among the skills is no stray, once a skill uses it.
  const used = new Set(included.flatMap((file) => foldersUpTo(file, path.parse(file).root)));
  const isUsed = ({ code, file }: Finding): boolean => code === "not-compiled" && used.has(file);
  for (let index = findings.findLastIndex(isUsed); index >= 0; index = findings.findLastIndex(isUsed))
    findings.splice(index, 1);
  const plan = { manifest, files, moduleInputs, moduleReads, included, expansions, sources };
  for (const { pattern, isShared } of project.exclude)
    if (!isShared && !walker.usedPatterns.has(pattern))
      report("unused-exclude", placeInConfig(project, pattern), pattern);
  for (const { pattern, isShared } of proposal ? [] : unusedProtection(manifest, project.protect))
    if (!isShared) report("unused-pattern", placeInConfig(project, pattern), "protect", pattern);
  if (project.targets.length > 0) (await import("../stages/targets/losses.js")).reportLosses(plan, project, report);
  return plan;
}
