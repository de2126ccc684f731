import { fs, path } from "../../runtime/adapters/node-builtins.js";
import { localSkillFolders, type Project } from "../project/project.js";
import { isInside, lookAt, realPath } from "../util/disk.js";
import { UsageError } from "../util/errors.js";

/** Refuses an output folder that holds the sources or lies among them. */
export function guardSources(target: string, project: Project): void {
  const out = realPath(target);
  const [root, agent] = [realPath(project.root), realPath(project.agent.path)];
  const read = ["skills", "instructions", "subagents", "lib"].map((name) => path.join(agent, name));
  // A path source may hold the whole project, and so its output.
  const others = localSkillFolders(project).filter((folder) => !isInside(root, realPath(folder)));
  const sources = [
    ...read,
    ...others,
    ...project.skillDirs.map((folder) => folder.path),
    // Where the agent folder is the project folder, the default output is inside it.
    ...(agent === root ? [] : [agent]),
  ];
  const refuse = (problem: string): never => {
    throw new UsageError("unsafe-output", `${target} ${problem}. Choose another place for the output.`);
  };
  for (const source of sources.map(realPath)) {
    if (isInside(source, out)) refuse("holds the sources");
    if (isInside(out, source)) refuse("is among the sources");
  }
  if (isInside(root, out)) refuse("holds the project");
}

/** True only under this very spelling, even on a disk that ignores letter case. */
const isSpeltSo = (out: string, file: string): boolean =>
  file === "." ||
  (isSpeltSo(out, path.posix.dirname(file)) &&
    fs.readdirSync(path.join(out, path.posix.dirname(file))).includes(path.posix.basename(file)));

export const foldCase = (file: string): string => file.normalize().toLowerCase();

/** Refuses, before anything is touched, to write through a link or over something that skillc does not own. */
export function guardTargets(out: string, files: string[], owned: ReadonlySet<string>, removed: string[]): void {
  const leaving = new Set(removed);
  const leavingInAnyCase = new Set(removed.map(foldCase));
  const isLeaving = (file: string): boolean =>
    leaving.has(file) || (leavingInAnyCase.has(foldCase(file)) && !isSpeltSo(out, file));
  const folders = new Map<string, boolean>([[".", true]]);
  const exists = (folder: string): boolean => {
    if (!folders.has(folder)) {
      const stats = exists(path.posix.dirname(folder)) && lookAt(path.join(out, folder));
      if (stats && !stats.isDirectory() && !isLeaving(folder)) throw inTheWay(path.join(out, folder));
      folders.set(folder, stats ? stats.isDirectory() : false);
    }
    return folders.get(folder) === true;
  };
  const isEmptied = (folder: string): boolean =>
    fs.readdirSync(path.join(out, folder), { withFileTypes: true }).every((entry) => {
      const inner = `${folder}/${entry.name}`;
      return entry.isDirectory() ? isEmptied(inner) : isLeaving(inner);
    });
  for (const file of files) {
    const stats = exists(path.posix.dirname(file)) && lookAt(path.join(out, file));
    const isFree = !stats || (stats.isDirectory() ? isEmptied(file) : owned.has(file) || isLeaving(file));
    if (!isFree) throw inTheWay(path.join(out, file));
  }
}

export const inTheWay = (file: string): UsageError =>
  new UsageError("unsafe-output", `${file} is in the way: skillc has no record of writing it. Move or delete it.`);
