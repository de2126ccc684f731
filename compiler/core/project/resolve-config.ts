/** Reads a config with the files that it extends, and checks what holds only of them together. */

import { path } from "../../../runtime/adapters/node-builtins.js";
import { choices, suggest } from "../../../runtime/nearest.js";
import { isFolder, namesIn, realDisk } from "../../base/fs/disk.js";
import { realPath } from "../../base/fs/paths.js";
import type { Report } from "../diagnostics/report.js";
import { type Config, type ConfigFile, readConfigFile } from "./config.js";
import { extendedBy, flatten } from "./layers.js";
import { DEFAULT_PROFILE, folderAt } from "./project.js";

type Problem = [path: string[], message: string];

const problemsOfExtended = ({ profiles = {}, ...settings }: Config): Problem[] =>
  [
    ...(["agent", "out", "targets"] as const).flatMap((key) => (key in settings ? [[key]] : [])),
    ...Object.entries(profiles).flatMap(([name, { agent }]) => (agent ? [["profiles", name, "agent"]] : [])),
  ].map((at) => [at, `An extended file cannot set "${at.at(-1)}", since that belongs to one project.`]);

function* problemsOfSources({ sources = {}, profiles }: Config): Generator<Problem> {
  for (const [label, { git, package: name, path: folder, ref, modules, skills }] of Object.entries(sources)) {
    const at = (...keys: string[]): string[] => ["sources", label, ...keys];
    const say = (keys: string[], text: string): Problem => [keys, `"${keys.join(".")}": ${text}.`];
    if ([git, name, folder].filter(Boolean).length !== 1)
      yield say(at(), 'give exactly one of "git", "package" and "path"');
    if (git && modules) yield say(at("modules"), "code from a git source never runs");
    if (ref && !git) yield say(at("ref"), "only a git source can have a ref");
    const isChosen = Object.values(profiles ?? {}).some((profile) => profile.sources?.[label]?.skills?.length);
    if (skills?.length === 0 && !isChosen) yield say(at("skills"), "expected at least one");
  }
}

function* problemsOfProfiles(
  { profiles = {}, sources = {}, variables = {} }: Config,
  root: string,
): Generator<Problem> {
  const names = Object.keys(profiles);
  for (const [name, profile] of Object.entries(profiles)) {
    if (profile.agent && !isFolder(folderAt(profile.agent, root, root).path)) {
      const meant = suggest(profile.agent, namesIn(root));
      yield [
        ["profiles", name, "agent"],
        `There is no folder ${profile.agent}.${meant ? ` Did you mean ${meant}?` : ""}`,
      ];
    }
    const twin = [DEFAULT_PROFILE, ...names].find((other) => other.toLowerCase() === name.toLowerCase());
    if (twin !== name) yield [["profiles", name], `"${name}" and "${twin}" differ only in letter case.`];
    for (const label of Object.keys(profile.sources ?? {}).filter((each) => !Object.hasOwn(sources, each))) {
      const problem = `A profile can only choose among the config's sources. ${choices(label, Object.keys(sources))}`;
      yield [["profiles", name, "sources", label], problem];
    }
    // A misspelt name would leave the default's value in place.
    for (const key of Object.keys(profile.variables ?? {}).filter((each) => !Object.hasOwn(variables, each))) {
      const meant = suggest(key, Object.keys(variables));
      const problem = `There is no variable "${key}". Did you mean "${meant}"? If it is new, give it a default value.`;
      if (meant) yield [["profiles", name, "variables", key], problem];
    }
  }
}

function whyNotExtendable(file: string, earlier: ConfigFile[]): string | undefined {
  if (earlier.some((each) => realPath(each.file) === realPath(file))) return "leads in a circle.";
  if (realDisk.stat(file)?.isFile()) return undefined;
  const meant = suggest(path.basename(file), namesIn(path.dirname(file)));
  return `is not a file. ${meant ? `Did you mean ${meant}?` : "Give a path, relative to this file."}`;
}

export interface ResolvedConfig {
  /** Absent if there are errors. */
  config?: Config;
  /** The file itself, then those that it extends, even if they are missing. */
  files: string[];
  layers: ConfigFile[];
}

/** `given` stands in for the text of `file`. */
export function resolveConfig(file: string, report: Report, given?: string): ResolvedConfig {
  const found: ResolvedConfig = { files: [file], layers: [] };
  const { files, layers } = found;
  for (let layer = readConfigFile(file, report, given); layer; ) {
    layers.push(layer);
    const next = extendedBy(layer);
    if (!next) break;
    files.push(next);
    const problem = whyNotExtendable(next, layers);
    if (problem)
      report("invalid-config", layer.placeOf(["extends"]) ?? layer, `"${layer.settings.extends}" ${problem}`);
    layer = problem ? undefined : readConfigFile(next, report);
  }
  if (layers.length < files.length) return found;

  const config = flatten(layers) as Config;
  const problems = [
    ...layers.slice(1).flatMap((layer) => problemsOfExtended(layer.settings).map((each) => [[layer], each] as const)),
    ...[...problemsOfSources(config), ...problemsOfProfiles(config, path.dirname(file))].map(
      (each) => [layers, each] as const,
    ),
  ];
  for (const [within, [at, message]] of problems)
    report("invalid-config", within.map((layer) => layer.placeOf(at)).find(Boolean) ?? { file }, message);
  return problems.length > 0 ? found : { ...found, config };
}
