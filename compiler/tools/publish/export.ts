/** Orders the steps of `export`: refuse leaks, choose the skills, plan the folder, write it. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { type AgentEntry, SKILL_FILE } from "../../../runtime/manifest.js";
import { UsageError } from "../../base/fs/errors.js";
import { isInside, realPath } from "../../base/fs/paths.js";
import { someOf } from "../../base/text/text.js";
import type { Compiled } from "../../build/compile.js";
import { CompileError } from "../../core/diagnostics/diagnostic.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { PlannedFile } from "../../core/model/plan.js";
import { toPortableName } from "../../core/model/portable.js";
import { isPortableName, SPEC } from "../../core/model/spec.js";
import { agentAt, sessionAt, staticAgentOf } from "../../core/model/static-agent.js";
import { type Folder, folderIn, type Project } from "../../core/project/project.js";
import { settingsIn } from "../../core/project/settings.js";
import { PLUGIN_FILES } from "../../stages/discover/plugins.js";
import { guardForeign } from "../../stages/output/foreign.js";
import { guardOutputs, guardSources } from "../../stages/output/guard.js";
import { writeTree } from "../../stages/output/survey.js";
import { signatureLosses, subagentLosses, templateLosses } from "../../stages/targets/losses.js";
import { clashAmong, subagentFiles } from "../../stages/targets/subagents.js";
import { chooseSkills } from "./choose.js";
import { ignoredInPlugin, plugin } from "./plugin.js";
import type { Refusal } from "./portable.js";
import { SITE_FOLDER, site } from "./site.js";
import { restrictUntrusted } from "./untrusted.js";
import { zips } from "./zip.js";

export interface ExportOptions {
  as: "site" | "plugin" | "zip";
  /** The plugin's name. */
  name?: string;
  subagent?: string;
  /** Write nothing if there is a refusal or a warning. */
  strict?: boolean;
}

export interface Exported {
  ok: boolean;
  folder: string;
  skills: string[];
  refusals: Refusal[];
  warnings: Refusal[];
  /** Notes on what this export format leaves out. */
  notes: string[];
}

function pluginOf(
  { root, agent, isLibrary }: Project,
  { name, subagent }: ExportOptions,
  subagents: PlannedFile[],
  folder: string,
) {
  const files = [
    path.join(root, "package.json"),
    ...(isLibrary ? PLUGIN_FILES : []).toReversed().map((each) => path.join(agent.path, each)),
  ];
  const about = Object.assign({}, ...files.map((file) => settingsIn(sourceText(file))));
  // The default comes from these files. The folder's name would differ between clones.
  const chosen =
    name ??
    toPortableName(`${about.name ?? (isLibrary ? "skills" : "agent")}/${subagent ?? ""}`.replace(/[@/\s]/g, "-"));
  if (isPortableName(chosen)) return plugin(chosen, about, subagents, folder);
  const rule = `up to ${SPEC.name} of a-z, 0-9 and single hyphens`;
  throw new UsageError("bad-call", `"${chosen}" cannot be a plugin's name. Give --name, with ${rule}.`);
}

/** An export or a release may be public and cannot be taken back, so it stops at these findings even if they are only warnings. */
export function refuseLeaks({ project, diagnostics }: Compiled): void {
  const leaks = diagnostics.filter(({ code }) => code === "credential" || code === "unused-exclude");
  const errors = leaks.map((leak) => ({ ...leak, severity: "error" as const }));
  if (errors.length > 0) throw new CompileError(errors, project.root);
}

/** An export lacks the files that the build has left out of their skills. */
const unbuiltNotes = ({ diagnostics, project }: Compiled): string[] =>
  diagnostics.flatMap(({ code, file, message }) =>
    /^(git|test|secret|ignored)-file$/.test(code) ||
    (project.isLibrary && /^(module-not-run|unlisted-skill)$/.test(code))
      ? `${file}: ${message}`
      : [],
  );

const leftOutOfPlugin = (loss: string): string => `Left out of the plugin: ${loss}.`;

function notesOn(agent: AgentEntry, sources: Folder, exported: AgentEntry["skills"], { as }: ExportOptions): string[] {
  const subagents = agent.subagents.map(({ name }) => name).join(", ");
  if (as !== "plugin")
    return subagents
      ? [`The skills of subagents are not included; export a subagent with --subagent (${subagents}).`]
      : [];
  const keys = [...new Set(exported.flatMap(({ extra = {} }) => Object.keys(extra)))];
  return [
    ...(agent.instructions.length > 0 ? ["the agent's instructions, for which a plugin has no place"] : []),
    ...(keys.length > 0
      ? [`the effect of keys that the specification lacks, which move into metadata (${someOf(keys)})`]
      : []),
    ...templateLosses(exported),
    ...subagentLosses(agent, sources).map(([, loss]) => loss),
  ].map(leftOutOfPlugin);
}

export async function exportAgent(run: Compiled, dir: string, options: ExportOptions): Promise<Exported> {
  const { project, plan } = run;
  const { as, subagent = "", strict } = options;
  const folder = as === "site" ? path.join(dir, SITE_FOLDER) : dir;
  const real = realPath(path.resolve(folder));
  guardSources(path.resolve(folder), project);
  const mainFiles = project.isLibrary ? plan.files.filter((file) => file.origin?.endsWith(SKILL_FILE)) : [];
  if (mainFiles.some(({ origin = "" }) => isInside(real, realPath(path.dirname(origin)))))
    throw new UsageError("unsafe-output", `${folder} is inside a skill. Choose another place for the output.`);
  if (as === "site") guardForeign(folder);
  else guardOutputs(folder, project);

  refuseLeaks(run);

  const chosen = agentAt(plan.manifest, subagent);
  if (!chosen) throw new UsageError("bad-call", `There is no subagent "${subagent}".`);
  const { agent } = chosen;
  const sources = folderIn(project.agent, chosen.folder);
  const clash = as === "plugin" && clashAmong(agent);
  if (clash) throw new UsageError("bad-call", `In a plugin, ${clash}. Rename one of them.`);
  const subagents = as === "plugin" ? subagentFiles(agent, sources) : [];
  const form = as === "plugin" ? pluginOf(project, options, subagents, folder) : { site, zip: zips }[as];
  const session = await sessionAt(staticAgentOf(plan), chosen.names);
  const internal = project.isLibrary ? agent.skills.filter(({ metadata }) => metadata?.internal === true) : [];
  for (const { name } of internal) session.disable(name);
  const { skills, refusals, warnings } = await chooseSkills(session, form);
  for (const { kind, name } of agent.dynamic) {
    if (kind === "skill") refusals.push({ skill: name, reason: "it is dynamic, and an export has no caller" });
  }
  if (as === "plugin") warnings.push(...ignoredInPlugin(agent, sources));
  const withheld = as === "plugin" ? restrictUntrusted(skills, chosen, run) : [];
  const names = new Set(skills.map(({ info }) => info.name));
  const exported = agent.skills.filter(({ name }) => names.has(name));

  const ok = !strict || refusals.length + warnings.length === 0;
  if (ok) await writeTree(form.plan(skills), folder);
  const notes = notesOn(agent, sources, exported, options).concat(
    withheld.map(leftOutOfPlugin),
    signatureLosses(exported).map((loss) => `Left out: ${loss}.`),
    unbuiltNotes(run),
    internal.map(({ name }) => `"${name}" is marked as internal, so it is not exported.`),
  );
  return { ok, folder, skills: skills.map(({ name }) => name), refusals, warnings, notes };
}
