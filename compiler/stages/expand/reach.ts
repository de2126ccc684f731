/** Decides which files an include or a link may reach. Nothing else brings a file from outside a skill into it. */

import type { Stats } from "node:fs";
import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { suggest } from "../../../runtime/nearest.js";
import { namesIn, realDisk } from "../../base/fs/disk.js";
import { isJunk } from "../../base/fs/junk.js";
import { memoized } from "../../base/fs/memoized.js";
import { foldersUpTo, isInside, realPath, relativeTo } from "../../base/fs/paths.js";
import type { GitFiles } from "../../base/git/gitignore.js";
import { LINKED_FOLDER } from "../../core/model/expansion.js";
import { isNeverShipped } from "../../core/model/names.js";
import type { Located } from "../../core/model/plan.js";
import type { SkillSource, Source } from "../../core/model/skill.js";
import type { Home } from "../../core/model/source.js";
import type { Project } from "../../core/project/project.js";
import { ownFolderTest } from "../../core/project/source-places.js";
import { ignoreTestFor } from "../discover/ignored.js";
import { isMarkdown, isSkillFile } from "../discover/kinds.js";
import { isExcludedPath, linkRootsOf, type Walker, type WalkSettings } from "../discover/walk.js";

export type ReachSettings = WalkSettings & Pick<Project, "defaultAgent" | "outs" | "committed">;

/** The skill, or the part of the instructions, that the text ends up in. */
export type Owner = Source & Partial<Pick<SkillSource, "siblings" | "home" | "isOutside" | "fork">>;

export interface Reached extends Located {
  stats: Stats;
  /** The digest that its commit has for it, if it is a file of a git source. */
  pinned?: { digest: string | undefined; label: string; cache: string };
}

export type Refusal = [problem: string, fix: string];

export interface Reach {
  include(written: string, from: Located, owner: Owner): Reached | Refusal;
  /** Returns the file that a link brings into the skill, with its `path` there. */
  link(target: string, from: Located, owner: Owner): (Reached & { path: string }) | undefined;
  /** Returns the path in the skill of one of its own files, if the link leads to one. */
  ownFile(target: string, from: Located, owner: Owner): string | undefined;
}

/** Names the file that a path with one misspelt name, or one "../" too many or too few, was meant to be. */
function nearestPath(written: string, base: string): string | undefined {
  const mended: string[] = [];
  for (const name of path.posix.normalize(written).split("/")) {
    const folder = path.join(base, ...mended);
    mended.push(fs.existsSync(path.join(folder, name)) ? name : (suggest(name, namesIn(folder).sort()) ?? name));
  }
  const candidates = [mended.join("/"), `${written}.md`, `../${written}`, written.replace(/^\.\.\//, "")];
  return candidates.find((each) => isMarkdown(each) && fs.existsSync(path.join(base, each)));
}

export async function openReach(project: ReachSettings, walker: Walker, gitFiles: GitFiles): Promise<Reach> {
  const real = memoized(realPath);
  const root = real(project.root);
  // A lib/ that is a symlink has two paths.
  const libs = [project.agent, project.defaultAgent ?? []]
    .flat()
    .flatMap(({ path: agent, label }) =>
      [path.join(real(agent), "lib"), real(path.join(agent, "lib"))].map((folder) => ({ folder, prefix: `${label}/` })),
    );
  const libOf = (file: string) => libs.find(({ folder }) => isInside(file, folder));
  const linkRoots = linkRootsOf(project);
  const hiddenAt = memoized(await ignoreTestFor(project, gitFiles));
  const isOwnFolder = ownFolderTest(project.root);
  const statOf = memoized(gitFiles.disk.stat);
  const hasSkillFile = memoized((folder: string) => namesIn(folder).some(isSkillFile));

  // While `update` reviews a fork, its files are read from a temporary folder.
  const placeOf = (file: Located, { fork }: Owner): string => (fork ? real(file.file) : file.real);
  const baseOf = (from: Located, owner: Owner): string => path.dirname(placeOf(from, owner));
  const ownAt = (file: string, owner: Owner) =>
    [{ ...owner, path: SKILL_FILE }, ...(owner.siblings ?? [])].find((each) => placeOf(each, owner) === file);
  const isInCommit = (file: string, { home }: Owner): boolean => !!home?.commit && isInside(file, real(home.folder));

  /** What is ignored together with the skill itself counts as a part of it. */
  function isIgnored(file: string, owner: Owner): boolean {
    const hidden = isInCommit(file, owner) ? undefined : hiddenAt(file);
    return hidden !== undefined && !isInside(owner.real, hidden.entry);
  }

  function whyOutOfBounds(file: string, owner: Owner): Refusal | undefined {
    const { fork, home, isOutside } = owner;
    if (isInCommit(file, owner)) return undefined;
    if (fork) {
      const fix = "Upstream's changes flow into a fork, so it can include only its own files and those in agent/lib/.";
      return libOf(file) || ownAt(file, owner) ? undefined : ["is out of a fork's reach", fix];
    }
    if (home && isOutside) {
      const isProjects = isOwnFolder(path.dirname(file)) && !hiddenAt(file);
      const leaves = !isInside(file, real(home.folder)) || isProjects;
      return leaves ? ["is outside its source", "A source can include only its own files."] : undefined;
    }
    if (linkRoots.some((folder) => isInside(file, folder))) return undefined;
    return ["is outside the repository", "Copy it in, or list its folder under `allowRoots`."];
  }

  /** `named` is the path as it was written, made absolute. Both it and the file that it leads to must pass. */
  function reach(named: string, owner: Owner, mustBeMarkdown: boolean): Reached | Refusal {
    const file = real(named);
    const either = (test: (name: string) => boolean): boolean => test(named) || test(file);
    const outOfBounds = whyOutOfBounds(file, owner);
    if (outOfBounds) return outOfBounds;
    if (either((name) => isNeverShipped(name.replaceAll("\\", "/"))))
      return ["looks like a secret, or is git's own", "Move the text to a file of another name."];
    const { home } = owner;
    const own = owner.fork && ownAt(file, owner);
    const isPinned = isInCommit(file, owner);
    // A commit never changes, so its files are not recorded as inputs.
    const stats = isPinned ? realDisk.stat(file) : statOf(named) && statOf(file);
    const found = own ? realDisk.stat(own.real) : stats;
    if (!found?.isFile()) return [found ? "is not a file" : "does not exist", ""];
    if (mustBeMarkdown && either((name) => !isMarkdown(name)))
      return ["is not a Markdown file", "Only .md files can be included."];
    if (project.outs.some((out) => isInside(file, real(out)))) return ["is in the output", "Include its source."];
    if (either((name) => isIgnored(name, owner)))
      return [
        "is ignored by git, so no reviewer has seen it",
        "Commit it, or move the text to a file that is committed.",
      ];
    if (own) return { file: own.file, real: own.real, stats: found };
    // Findings name a file from the source's folder or the project's, either of which may be behind a symlink.
    const [known, base] =
      home && (isPinned || (owner.isOutside && !owner.fork)) ? [home.folder, real(home.folder)] : [project.root, root];
    const inner = relativeTo(base, file);
    const commit = isPinned ? home?.commit : undefined;
    const pinned = commit && { digest: commit.digests.get(inner), label: commit.label, cache: commit.cache };
    return { file: path.join(known, inner), real: file, stats: found, pinned };
  }

  // Thousands of skills may include one file. For the user's own, the answer is the same unless git ignores it.
  const forOwnSkills = new Map<string, Reached | Refusal>();
  function reachMarkdown(named: string, owner: Owner): Reached | Refusal {
    if (owner.isOutside || owner.fork) return reach(named, owner, true);
    const found = forOwnSkills.get(named) ?? reach(named, owner, true);
    if ("real" in found && !hiddenAt(named) && !hiddenAt(found.real)) forOwnSkills.set(named, found);
    return found;
  }

  /** Whether a file of a source is in one of its skills. A SKILL.md at the top is only a table of contents. */
  function isInSkill(file: string, { folder, skills }: Home): boolean {
    const top = real(folder);
    const above = foldersUpTo(path.dirname(file), top).slice(0, -1);
    const isFlatSkill = skills.has(path.join(folder, path.relative(top, file)));
    return isFlatSkill || isSkillFile(path.basename(file)) || above.some(hasSkillFile);
  }

  function linked(named: string, owner: Owner): ReturnType<Reach["link"]> {
    const { home, isOutside = false } = owner;
    const lib = libOf(named);
    const source = home && isInside(named, real(home.folder)) && (isOutside || !lib) ? home : undefined;
    const within = source ?? lib;
    const found = within && reach(named, owner, !(source && isOutside));
    if (!found || Array.isArray(found)) return undefined;
    const inner = source ? relativeTo(real(source.folder), named) : `lib/${relativeTo(within.folder, named)}`;
    const isLeftOut = isExcludedPath(within.prefix, inner, walker) || inner.split("/").some(isJunk);
    if (isLeftOut || (source && isInSkill(named, source))) return undefined;
    return { ...found, path: `${LINKED_FOLDER}/${inner.normalize()}` };
  }

  /** Where a path in one of a fork's own files led upstream. */
  function upstreamOf(target: string, from: Located, owner: Owner): string | undefined {
    const { fork, home, form } = owner;
    const own = fork && home && ownAt(placeOf(from, owner), owner);
    return own && path.join(real(home.folder), fork.path, form === "flat" ? "" : own.path, "..", target);
  }

  return {
    include(written, from, owner) {
      if (/^([a-z][\w+.-]*:|[/~])|\0/i.test(written))
        return ["is not a relative path", "Give the path from the file that includes it."];
      const base = baseOf(from, owner);
      const named = path.join(base, written);
      const upstream = upstreamOf(written, from, owner);
      const isUpstreams =
        upstream && !statOf(named) && !ownAt(named, owner) && isInCommit(upstream, owner) && fs.existsSync(upstream);
      const found = reachMarkdown(isUpstreams ? upstream : named, owner);
      if (!Array.isArray(found) || found[1]) return found;
      const meant = nearestPath(written, base);
      return [found[0], meant ? `Did you mean ${meant}?` : "The path is relative to the file that includes it."];
    },
    link(target, from, owner) {
      const upstream = upstreamOf(target, from, owner);
      return linked(path.join(baseOf(from, owner), target), owner) ?? (upstream ? linked(upstream, owner) : undefined);
    },
    ownFile(target, from, owner) {
      const named = path.join(baseOf(from, owner), target);
      const { fork, home } = owner;
      if (!fork || !home || !isInCommit(named, owner)) return ownAt(named, owner)?.path;
      const inner = relativeTo(path.join(real(home.folder), fork.path), named);
      return [SKILL_FILE, ...(owner.siblings ?? []).map((each) => each.path)].find((each) => each === inner);
    },
  };
}
