import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import type { Uncertainty } from "../../diff/change.js";
import { CONFIG_FILE, type Project } from "../../project/project.js";
import { foldersUpTo, isInside, realPath, relativeTo } from "../../util/disk.js";
import type { Revision } from "./revision.js";

/** Where a project was at a revision, as paths in the working tree. */
export interface Former {
  root: string;
  /** Present where the config and the default would not lead to it. */
  agent?: string;
}

/** The part of a path that leads to an agent folder, or to a project with a config. */
const AGENT_OR_PROJECT =
  /^(|.*?\/)(?:instructions(?:\.md|\.[cm]?[jt]s)$|(?:instructions|skills|subagents)\/|skillc\.config\.json$)/;

/**
 * For a project that the revision does not have in its place: the one that has gone from another place and has the most
 * files in common with it. `vanished` lists the candidates where none stands out.
 */
function findMoved(revision: Revision, project: Project): { moved?: Former; vanished: string[] } {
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
    // Many a folder has a skills/ in it, and is no agent.
    found.isAgent ||= !marker.endsWith("skills/") || /(^|\/)agent\/$/.test(folder);
    candidates.set(folder, found);
  }
  const gone = [...candidates].filter(([, { isGone }]) => isGone).sort(([, a], [, b]) => b.shared - a.shared);
  const formerOf = (folder: string): Former => {
    const at = path.resolve(top, folder);
    if (revision.has(path.join(at, CONFIG_FILE))) return { root: at };
    const isRoot = (each: string): boolean =>
      [CONFIG_FILE, "package.json"].some((name) => revision.has(path.join(each, name)));
    return { root: foldersUpTo(at, top).find(isRoot) ?? (at === top ? top : path.dirname(at)), agent: at };
  };
  const best = gone
    .filter(([, { shared }]) => shared > 0 && shared === gone[0]?.[1].shared)
    .map(([folder]) => formerOf(folder));
  // A project's config and its agent folder are two signs of one project.
  const isOne = best.every(({ root }) => root === best[0]?.root) && best.filter(({ agent }) => agent).length < 2;
  if (best[0] && isOne) return { moved: best.find(({ agent }) => agent) ?? best[0], vanished: [] };
  return {
    vanished: gone.filter(([, { isAgent, shared }]) => isAgent || shared > 0).map(([folder]) => folder || "./"),
  };
}

/** Where the project was at the revision. `former` is absent if it was nowhere, or if that cannot be told. */
export function findFormer(
  revision: Revision,
  project: Project,
  namesAgent: boolean,
  note: (text: string) => void,
): { former?: Former; uncertain: Uncertainty[] } {
  const { label, paths, nameOf, repository } = revision;
  const root = realPath(project.root);
  const agent = path.join(root, path.relative(project.root, project.agent.path));
  // A folder may also lie behind a link or in a submodule, which is all that the revision lists of it.
  const wasThere = (file: string): boolean =>
    revision.has(file) || paths.some((name) => nameOf(file).startsWith(`${name}/`));
  const mayHaveMoved = (input: string, cause: string): Uncertainty => ({
    input,
    cause,
    remedy: "Make the move in a commit of its own, or build both versions and compare the two outputs.",
  });

  // SKILLC_SKILLS_DIR is not in the commit, and says where skills are today.
  const named = project.readsOwnSkills ? [] : project.skillDirs.map((folder) => realPath(folder.path));
  const isGone = (name: string): boolean =>
    name.endsWith(SKILL_FILE) && !fs.existsSync(path.join(repository.top, name));
  const cause = `${label} lacks this folder, and has skills that are gone from elsewhere.`;
  const uncertain = named
    .filter((folder) => isInside(folder, repository.top) && !wasThere(folder) && paths.some(isGone))
    .map((folder) => mayHaveMoved(relativeTo(root, folder), cause));

  const inPlace = { former: { root, agent: namesAgent ? agent : undefined }, uncertain };
  const signs = namesAgent ? [] : [path.join(root, "agent"), path.join(root, CONFIG_FILE)];
  if ([agent, realPath(agent), ...signs].some(wasThere)) return inPlace;
  if (named.length > 0 && !fs.existsSync(agent)) return inPlace;
  const { moved, vanished } = findMoved(revision, project);
  if (moved) note(`At ${label}, this agent was in ${nameOf(moved.agent ?? moved.root) || "."}.`);
  const why = `An agent was here at ${label}, and may have been moved to become this one.`;
  uncertain.push(...vanished.map((folder) => mayHaveMoved(folder, why)));
  return moved ? { former: moved, uncertain } : named.some(wasThere) ? inPlace : { uncertain };
}
