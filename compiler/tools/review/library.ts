/** Keeps the gate closed for a library, whose files people install from git and not from a build. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { digestOf, isExecutable, isFolder, lstatOf, rawTextOf } from "../../base/fs/disk.js";
import { attempt } from "../../base/fs/errors.js";
import { memoized } from "../../base/fs/memoized.js";
import { foldersUpTo, isInside, realPath, relativeTo } from "../../base/fs/paths.js";
import { LIMITS } from "../../base/text/limits.js";
import { someOf } from "../../base/text/text.js";
import type { Compiled } from "../../build/compile.js";
import { plannedContent } from "../../core/model/plan.js";
import { hasAgent } from "../../core/project/workspace.js";
import { isOwnSetting } from "../../stages/discover/library.js";
import type { Revision } from "./baseline/revision.js";
import type { Fact } from "./change.js";
import { configFact } from "./config.js";
import { factsOfFile } from "./files.js";

function factsOfUnread(file: string, name: string, revision: Revision): Fact[] {
  const stats = lstatOf(file);
  const verb = revision.has(file) ? "changed" : "added";
  if (!stats?.isFile() || stats.size > LIMITS.textBytes) {
    const content = attempt(() => fs.readlinkSync(file)) ?? digestOf(file);
    return [{ kind: `file-${verb}`, exposure: "read", path: name, reasons: ["not read"], content }];
  }
  const executable = isExecutable(stats.mode);
  const now = { ...plannedContent(name, fs.readFileSync(file)), executable };
  // Git's answer lacks the final line break.
  const before = revision.read(file);
  const old = before === undefined ? undefined : { ...plannedContent(name, `${before}\n`), executable };
  const facts = factsOfFile([old && [name, old], [name, now]], "");
  return facts.length > 0 ? facts : factsOfFile([undefined, [name, now]], "");
}

/** What a coding agent reads of a plugin, apart from its skills. */
const PLUGIN_PART = /^(hooks|commands|agents|bin|\.claude-plugin)\/|^(\.mcp|\.lsp|settings)\.json$/;

const withoutVersions = (text = ""): string => text.replace(/"version"\s*:\s*"[\w.+-]*"|\r|\n+$/g, "");

function isChangeOfPlugin(file: string, top: string, revision: Revision): boolean {
  const isPartOf = (folder: string): boolean =>
    PLUGIN_PART.test(relativeTo(folder, file)) && isFolder(path.join(folder, ".claude-plugin"));
  if (!foldersUpTo(path.dirname(file), top).some(isPartOf)) return false;
  return !file.endsWith(".json") || withoutVersions(revision.read(file)) !== withoutVersions(rawTextOf(file));
}

/** Compares the files that are installed and are not in the plan: drafts, excluded files, a plugin's other parts. */
export function unreadFacts({ project, plan }: Compiled, revision: Revision): Fact[] {
  const [top, root] = [realPath(project.agent.path), realPath(project.root)];
  const hasSkillFile = memoized((folder) => fs.existsSync(path.join(folder, SKILL_FILE)));
  const planned = new Set(plan.files.flatMap(({ origin }) => (origin ? realPath(origin) : [])));
  // Beside other skills, a SKILL.md at the top is only their table of contents.
  const belongsToTop = (file: string): boolean =>
    planned.has(path.join(top, SKILL_FILE))
      ? !isOwnSetting(relativeTo(top, file)) && !relativeTo(top, file).startsWith(".")
      : file === path.join(top, SKILL_FILE);
  return revision.changed().flatMap((name) => {
    const file = path.join(revision.repository.top, name);
    if (!isInside(file, top) || !lstatOf(file) || planned.has(realPath(file))) return [];
    const isInSkill = foldersUpTo(path.dirname(file), top).slice(0, -1).some(hasSkillFile) || belongsToTop(file);
    const isInPlugin = !isInSkill && isChangeOfPlugin(file, top, revision);
    const facts = isInSkill || isInPlugin ? factsOfUnread(file, relativeTo(root, file), revision) : [];
    // The frontmatter of a command or a subagent can grant tools, and a hook can run any kind of file.
    for (const fact of isInPlugin ? facts : []) fact.reasons = ["part of a plugin"];
    // No build has checked these files for credentials, so their text stays out of the report.
    return facts.map(({ hunks: _hunks, ...fact }) => ({ ...fact, file: fact.path, tokens: 0 }));
  });
}

/** A branch that makes a project of a library would otherwise take its skills out of the gate, or pass them as new. */
export function formerLibraryFacts({ project }: Compiled, revision: Revision): Fact[] {
  const root = realPath(project.root);
  if (!project.readsOwnSkills || hasAgent(root, revision)) return [];
  const wasLibrarys = (name: string): boolean =>
    /^(?!\.)((skills|plugins)\/.*\/|[^/]+\/)?SKILL\.md$/.test(name) &&
    !isInside(path.join(project.root, name), project.agent.path) &&
    fs.existsSync(path.join(root, name));
  const left = revision.entriesIn(root).flatMap(([name]) => (wasLibrarys(name) ? name : []));
  const reason = `this folder is no longer a library, so ${someOf(left)} cannot be compared`;
  return left.length > 0 ? [configFact("agent", undefined, project.agent.label, [reason])] : [];
}
