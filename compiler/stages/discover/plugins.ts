/** Reads the marketplace.json and plugin.json files of a collection. They are untrusted, and may hold any value. */

import { attempt } from "../../base/fs/errors.js";
import { sourceText } from "../../core/diagnostics/source-text.js";
import type { Entry, Walker } from "./walk.js";

const MARKETPLACES = [".claude-plugin", ".agents/plugins", ".github/plugin", ".cursor-plugin"].map(
  (folder) => `${folder}/marketplace.json`,
);
export const PLUGIN_FILES = [".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "plugin.json"];

export interface Plugin {
  folder: Entry;
  /** The skill paths that marketplaces list for the plugin. */
  skillPaths: unknown[];
}

const entryAt = (walker: Walker, folder: Entry, relativePath: unknown): Entry | undefined =>
  typeof relativePath === "string" ? walker.find(folder, relativePath) : undefined;

// biome-ignore lint/suspicious/noExplicitAny: each value is checked where it is used
const readJsonFiles = (walker: Walker, folder: Entry, names: string[]): any[] =>
  names
    .flatMap((name) => walker.find(folder, name) ?? [])
    .map((file) => attempt(() => JSON.parse(sourceText(file.real))));

/** Lists a collection's plugins: its top folder, those that its marketplaces name, and the folders in plugins/. */
export function pluginsIn(walker: Walker, top: Entry): Plugin[] {
  const found = new Map<string, Plugin>();
  const add = (folder: Entry | undefined, skills?: unknown): void => {
    if (!folder?.isFolder) return;
    found.set(folder.real, { folder, skillPaths: [found.get(folder.real)?.skillPaths ?? [], skills ?? []].flat() });
  };
  add(top);
  for (const marketplace of readJsonFiles(walker, top, MARKETPLACES).filter((each) => Array.isArray(each?.plugins))) {
    const base = entryAt(walker, top, marketplace.metadata?.pluginRoot) ?? top;
    for (const plugin of marketplace.plugins) {
      const location = plugin?.source?.source === "local" ? plugin.source.path : plugin?.source;
      add(entryAt(walker, base, location) ?? entryAt(walker, top, location), plugin?.skills);
    }
  }
  const pluginsFolder = walker.find(top, "plugins");
  for (const entry of pluginsFolder ? walker.children(pluginsFolder) : []) add(entry);
  return [...found.values()];
}

/** Returns the entries that a marketplace or the plugin's own plugin.json lists under `skills`. */
export function declaredSkillEntries(walker: Walker, { folder, skillPaths }: Plugin): Entry[] {
  const ownPaths = readJsonFiles(walker, folder, PLUGIN_FILES).flatMap((plugin) => plugin?.skills ?? []);
  return [...skillPaths, ...ownPaths].flatMap((each) => entryAt(walker, folder, each) ?? []);
}
