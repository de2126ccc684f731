/** Finds where the project was at the base commit, in case it has been moved since. */

import { fs, path } from "../../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../../runtime/manifest.js";
import { foldersUpTo, isInside, realPath, relativeTo } from "../../../base/fs/paths.js";
import { CONFIG_FILE, type Project } from "../../../core/project/project.js";
import type { Uncertainty } from "../change.js";
import type { Revision } from "./revision.js";

/** Where a project was at a revision, as paths in the working tree. */
export interface FormerLocation {
  root: string;
  /** The agent folder. Set only if neither the config nor the default would find it. */
  agent?: string;
  /** The folder to read as a library, if it had no agent. */
  library?: string;
}

/** Captures the part of a path that is an agent folder, or a project folder with a config. */
const AGENT_OR_PROJECT =
  /^(|.*?\/)(?:instructions(?:\.md|\.[cm]?[jt]s)$|(?:instructions|skills|subagents)\/|skillc\.config\.json$)/;

/** Finds the deleted folder that shares the most files with a project, or else the `vanished` candidates. */
function findMoved(revision: Revision, project: Project): { moved?: FormerLocation; vanished: string[] } {
  const { top } = revision.repository;
  const candidates = new Map<string, { shared: number; isGone: boolean; isAgent: boolean }>();
  for (const name of revision.paths) {
    const [marker = "", folder] = AGENT_OR_PROJECT.exec(name) ?? [];
    if (folder === undefined || /(^|\/)\./.test(folder)) continue;
    const isConfig = marker.endsWith(CONFIG_FILE);
    const found = candidates.get(folder) ?? { shared: 0, isGone: true, isAgent: false };
    found.shared += Number(
      fs.existsSync(path.join(isConfig ? project.root : project.agent.path, name.slice(folder.length))),
    );
    found.isGone &&= !fs.existsSync(path.join(top, name));
    // A skills/ folder alone does not make its parent an agent.
    found.isAgent ||= !marker.endsWith("skills/") || /(^|\/)agent\/$/.test(folder);
    candidates.set(folder, found);
  }
  const gone = [...candidates].filter(([, { isGone }]) => isGone).sort(([, a], [, b]) => b.shared - a.shared);
  const formerOf = (folder: string): FormerLocation => {
    const at = path.resolve(top, folder);
    if (revision.has(path.join(at, CONFIG_FILE))) return { root: at };
    const isRoot = (each: string): boolean =>
      [CONFIG_FILE, "package.json"].some((name) => revision.has(path.join(each, name)));
    return { root: foldersUpTo(at, top).find(isRoot) ?? (at === top ? top : path.dirname(at)), agent: at };
  };
  const best = gone
    .filter(([, { shared }]) => shared > 0 && shared === gone[0]?.[1].shared)
    .map(([folder]) => formerOf(folder));
  // One project can match twice, by its config and by its agent folder.
  const isOneProject = best.every(({ root }) => root === best[0]?.root) && best.filter(({ agent }) => agent).length < 2;
  if (best[0] && isOneProject) return { moved: best.find(({ agent }) => agent) ?? best[0], vanished: [] };
  return {
    vanished: gone.filter(([, { isAgent, shared }]) => isAgent || shared > 0).map(([folder]) => folder || "./"),
  };
}

/** Finds where the project was at the revision. `former` is absent if it did not exist, or cannot be identified. */
export function findFormerLocation(
  revision: Revision,
  project: Project,
  isAgentExplicit: boolean,
  note: (text: string) => void,
): { former?: FormerLocation; uncertain: Uncertainty[] } {
  const { label, paths, nameOf, repository } = revision;
  const root = realPath(project.root);
  const agent = path.join(root, path.relative(project.root, project.agent.path));
  // For a folder behind a symlink or inside a submodule, the revision lists only the symlink or the submodule.
  const wasThere = (file: string): boolean =>
    revision.has(file) || paths.some((name) => nameOf(file).startsWith(`${name}/`));
  const mayHaveMoved = (input: string, cause: string): Uncertainty => ({
    input,
    cause,
    remedy: "Make the move in a commit of its own, or build both versions and compare the two outputs.",
  });

  // SKILLC_SKILLS_DIR is not part of the commit, so it only says where the skills are now.
  const named = project.readsOwnSkills ? [] : project.skillDirs.map((folder) => realPath(folder.path));
  const isGone = (name: string): boolean =>
    name.endsWith(SKILL_FILE) && !fs.existsSync(path.join(repository.top, name));
  const cause = `${label} lacks this folder, and has skills elsewhere that no longer exist. They may have been moved here.`;
  const uncertain = named
    .filter((folder) => isInside(folder, repository.top) && !wasThere(folder) && paths.some(isGone))
    .map((folder) => mayHaveMoved(relativeTo(root, folder), cause));

  if (project.isLibrary) return revision.has(agent) ? { former: { root, library: agent }, uncertain } : { uncertain };
  const inPlace = { former: { root, agent: isAgentExplicit ? agent : undefined }, uncertain };
  const signs = isAgentExplicit ? [] : [path.join(root, "agent"), path.join(root, CONFIG_FILE)];
  if ([agent, realPath(agent), ...signs].some(wasThere)) return inPlace;
  if (named.length > 0 && !fs.existsSync(agent)) return inPlace;
  const { moved, vanished } = findMoved(revision, project);
  if (moved) note(`At ${label}, this agent was in ${nameOf(moved.agent ?? moved.root) || "."}.`);
  const why = `An agent was here at ${label}, and may have been moved to become this one.`;
  uncertain.push(...vanished.map((folder) => mayHaveMoved(folder, why)));
  return moved ? { former: moved, uncertain } : named.some(wasThere) ? inPlace : { uncertain };
}
