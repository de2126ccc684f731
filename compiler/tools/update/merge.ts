/** Merges upstream's changes into the forks of a source. Nothing here writes to the project. */

import { fs, path } from "../../../runtime/adapters/node-builtins.js";
import { SKILL_FILE } from "../../../runtime/manifest.js";
import { namesIn } from "../../base/fs/disk.js";
import { relativeTo } from "../../base/fs/paths.js";
import { type Content, type FileSet, mergeFiles } from "../../base/git/merge.js";
import { rootOf, type SkillSource } from "../../core/model/skill.js";
import type { Fork } from "../../core/model/source.js";
import type { Project } from "../../core/project/project.js";
import type { Change } from "../../stages/output/change.js";
import { inTheWay } from "../../stages/output/guard.js";
import { asFork, CONFLICT_FILES, CONFLICT_MARKER } from "../../stages/sources/forks.js";
import {
  changeOf,
  fileIn,
  filtered,
  ignoredWrites,
  isSameContent,
  mergedFiles,
  type Place,
  placeIn,
  readCopy,
} from "./copy.js";
import { withLf, withLineEndings } from "./line-endings.js";
import { type Move, successorsOf } from "./successors.js";
import { forkOf } from "./upstream.js";

/** What an update does to one fork. Paths are relative to the project folder. */
export interface ForkUpdate {
  skill: string;
  source: string;
  path: string;
  /** "detached" means that the source no longer gives this skill, so that the copy becomes the project's own. */
  status: "merged" | "conflict" | "detached";
  /** The commit that the fork was based on. */
  base: string;
  /** Its former name, if upstream or the config has renamed it. */
  from?: string;
  conflicts: { path: string; message: string }[];
  /** Upstream's new files that stay out of the copy. */
  leftOut: string[];
  /** The files that it writes, and that git ignores. */
  ignored: string[];
}

export interface Merge {
  /** The skill to review. Where there is a conflict, it has upstream's side. */
  preview: SkillSource;
  update?: ForkUpdate;
  change?: Change;
}

const CONFLICT = /^<{7,8} fork\b.*\n[\s\S]*?^={7,8}\r?\n([\s\S]*?)^>{7,8} upstream\b.*\n/gm;
const textIn = ({ bytes }: Content): string => bytes.toString("latin1");

async function mergeCopy(base: FileSet, ours: FileSet, theirs: FileSet) {
  const { files: merged, conflicts } = await mergeFiles(withLf(base), withLf(ours), withLf(theirs));
  const files = withLineEndings(merged, base, ours, theirs);
  const preview: FileSet = new Map(files);
  for (const [name, { message, theirs: version }] of conflicts) {
    const content = merged.get(name);
    if (content && CONFLICT_MARKER.test(textIn(content))) {
      // Markers in upstream's own text could pass some of it off as ours, so then all of its version is reviewed.
      const isAmbiguous = version && /^[<>]{7}/m.test(textIn(version));
      const bytes = isAmbiguous ? version.bytes : Buffer.from(textIn(content).replace(CONFLICT, "$1"), "latin1");
      preview.set(name, { ...content, bytes });
    } else if (version && content && !version.bytes.equals(content.bytes)) {
      preview.set(name, version);
      files.set(name + CONFLICT_FILES.upstream, version);
    } else {
      const note = `${message}\n\nKeep, move or delete the file. Then delete this note.\n`;
      files.set((name || SKILL_FILE) + CONFLICT_FILES.note, { bytes: Buffer.from(note), executable: false });
    }
  }
  return { files, preview, conflicts };
}

/** Writes the files to review into `scratch`. A file that the build leaves out of the copy stays out. */
function previewOf(copy: SkillSource, place: Place, files: FileSet, ours: FileSet, scratch: string): SkillSource {
  const shipped = new Set([SKILL_FILE, ...copy.siblings.map((sibling) => sibling.path)]);
  const folder = fs.mkdtempSync(path.join(scratch, "fork-"));
  const located = [...filtered(files, (name) => shipped.has(name) || !ours.has(name))].map(
    ([name, { bytes, executable }], index) => {
      const real = path.join(folder, String(index));
      fs.writeFileSync(real, bytes, { mode: executable ? 0o755 : 0o644 });
      return {
        path: name,
        file: fileIn(place, name),
        real,
        isIncoming: !isSameContent(ours.get(name), files.get(name)),
      };
    },
  );
  const { real } = located.find((each) => each.path === SKILL_FILE) ?? copy;
  return { ...copy, ...place, real, siblings: located.filter((each) => each.path !== SKILL_FILE) };
}

interface Context extends Move {
  project: Project;
  scratch: string;
}

async function mergeFork(copy: SkillSource, skill: SkillSource | undefined, context: Context): Promise<Merge> {
  const { project, upstreams, source, pin, commit, scratch } = context;
  const old = copy.fork as Fork;
  const shown = (file: string): string => relativeTo(project.root, file);
  const update = {
    skill: copy.name,
    source: source.label,
    path: shown(rootOf(copy)),
    base: old.commit,
    conflicts: [],
    leftOut: [],
    ignored: [],
  };
  if (!skill) return { preview: copy, update: { ...update, status: "detached" } };
  upstreams.checkResolved(copy);
  const fork = forkOf(skill, commit);
  const isAsLocked = old.commit === pin.commit && pin.skills.get(old.skill) === skill.pinned?.digest;
  const isMoved = skill.name.toLowerCase() !== copy.name.toLowerCase();
  if ((isAsLocked || old.commit === commit) && !isMoved) return { preview: asFork(copy, fork) };

  const [ours, all] = [readCopy(copy), await upstreams.filesOf(source, copy.name, fork)];
  const allOfBase = isAsLocked ? all : await upstreams.filesOf(source, copy.name, old);
  const isMerged = mergedFiles(skill, allOfBase, ours);
  const [base, theirs] = [filtered(allOfBase, isMerged), filtered(all, isMerged)];
  // Windows has no executable bit, so there the copy's is no edit.
  for (const [name, content] of process.platform === "win32" ? ours : [])
    content.executable = base.get(name)?.executable === true;
  const { files, preview, conflicts } = await mergeCopy(base, ours, theirs);

  const isFlat = copy.form === "flat" && files.size === 1;
  const place =
    isMoved || isFlat !== (copy.form === "flat") ? placeIn(path.dirname(rootOf(copy)), skill.name, isFlat) : copy;
  if (place !== copy && namesIn(rootOf(place)).length > 0) throw inTheWay(rootOf(place));
  const change = changeOf(project.root, [copy, ours], [place, files]);
  const moved = { ...previewOf(copy, place, preview, ours, scratch), name: isMoved ? skill.name : copy.name };
  const leftOut = [...all.keys()].filter((name) => !theirs.has(name) && !allOfBase.has(name));
  return {
    preview: asFork({ ...moved, source: shown(place.file) }, fork, copy.file),
    change,
    update:
      change.steps.length + leftOut.length === 0
        ? undefined
        : {
            ...update,
            ...(isMoved && { skill: skill.name, from: copy.name }),
            path: shown(rootOf(place)),
            status: conflicts.size > 0 ? "conflict" : "merged",
            conflicts: [...conflicts].map(([name, { message }]) => ({
              path: shown(fileIn(place, name || SKILL_FILE)),
              message,
            })),
            leftOut,
            ignored: ignoredWrites(change),
          },
  };
}

export async function mergeForks(context: Context): Promise<Merge[]> {
  const copies = await context.upstreams.forksOf(context.source, context.pin);
  const successors = copies.length > 0 ? await successorsOf(copies, context) : [];
  const merges: Merge[] = [];
  for (const [copy, skill] of successors) merges.push(await mergeFork(copy, skill, context));
  return merges;
}
