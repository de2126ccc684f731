import type { Stats } from "node:fs";
import type { CallOptions, Session } from "../api.js";
import { SkillcError } from "../errors.js";
import { isSafeName, isSafePath } from "../paths.js";
import type { SkillHandle } from "../skill.js";
import { fs, path } from "./node-builtins.js";

/** This file lists what earlier calls wrote: each skill's folder, with a final slash, and each file. */
const RECORD = ".skillc-workspace";

const encodeLine = (name: string): string => `${name.replace(/[%\n]/g, encodeURIComponent)}\n`;
const decodeLine = (line: string): string => line.replace(/%(25|0A)/g, decodeURIComponent);

const statOf = (file: string): Promise<Stats | undefined> => fs.promises.lstat(file).catch(() => undefined);

/** Code in the sandbox can plant symlinks, so this returns the first part of a path that is not a real folder. */
async function endOf(dir: string, name: string): Promise<string> {
  const parent = path.posix.dirname(name);
  if (parent === ".") return name;
  const end = await endOf(dir, parent);
  return (await statOf(path.join(dir, end)))?.isDirectory() ? name : end;
}

/** Removes a file, or a symlink on its way, and the folders that this leaves empty. */
async function remove(dir: string, name: string): Promise<void> {
  const end = await endOf(dir, name);
  if (end === name || (await statOf(path.join(dir, end)))?.isSymbolicLink())
    await fs.promises.rm(path.join(dir, end), { recursive: true, force: true });
  for (let folder = path.dirname(end); folder !== "."; folder = path.dirname(folder))
    await fs.promises.rmdir(path.join(dir, folder)).catch(() => {});
}

/** Writes a skill's files to a folder. Throws if one of them already exists. */
export async function writeSkill(skill: SkillHandle, folder: string): Promise<void> {
  for (const file of skill.files) {
    const bytes = await file.bytes();
    const target = path.join(folder, file.path);
    await fs.promises.mkdir(path.dirname(target), { recursive: true });
    await fs.promises.writeFile(target, bytes, { flag: "wx", mode: file.executable ? 0o755 : 0o644 });
  }
}

/**
 * Writes each skill that the model may use to `dir/<name>/`, in place of the files written before, and returns a hint
 * for the prompt. `mountedAt` is the folder's path as the sandbox sees it.
 */
export async function writeWorkspace(
  session: Session,
  dir: string,
  { mountedAt = path.resolve(dir), signal }: CallOptions & { mountedAt?: string } = {},
): Promise<string> {
  const { mkdir, readdir, readFile, rm, writeFile } = fs.promises;
  const skills: SkillHandle[] = [];
  for (const { name } of session.skills) {
    const skill = await session.openSkill(name, { recheck: true, signal });
    if (skill) skills.push(skill);
  }
  await mkdir(dir, { recursive: true });
  const record = path.join(dir, RECORD);
  const lines = (await readFile(record, "utf8").catch(() => "")).split("\n").map(decodeLine);
  const earlier = new Set(lines.filter((line) => isSafePath(line.replace(/\/$/, ""))));
  const files = skills.flatMap(({ name, files }) => files.map((file) => `${name}/${file.path}`));
  const present = await readdir(dir);
  const folders = present.filter((name) => earlier.has(`${name}/`) || earlier.has(name));
  function refuse(name: string): never {
    throw new SkillcError("unsafe-output", `${path.join(dir, name)} is not skillc's to replace. Move or delete it.`);
  }
  for (const { name } of skills)
    if (!isSafeName(name) || (present.includes(name) && !folders.includes(name))) refuse(name);

  for (const name of earlier) if (!name.endsWith("/")) await remove(dir, name);
  // Nothing of an earlier caller's is left by now, even if a saved file turns out to be in the way.
  for (const name of files) {
    const end = await endOf(dir, name);
    if (await statOf(path.join(dir, end))) refuse(end);
  }
  const owned = new Set([
    ...(await readdir(dir)).filter((name) => folders.includes(name)),
    ...skills.map(({ name }) => name),
  ]);
  await rm(record, { recursive: true, force: true });
  await writeFile(record, [...[...owned].map((name) => `${name}/`), ...files].map(encodeLine).join(""), { flag: "wx" });
  for (const skill of skills) await writeSkill(skill, path.join(dir, skill.name));
  if (skills.length === 0) return "";
  return `Each skill's files are in ${mountedAt}/<skill name>/. A path in a skill is relative to that folder; run its scripts from there.`;
}
