import type { CallOptions, Session } from "../api.js";
import { SkillcError } from "../errors.js";
import { isSafeName } from "../paths.js";
import type { SkillHandle } from "../skill.js";
import { fs, path } from "./node-builtins.js";

/** This file lists the folders that an earlier call wrote. Only those may be replaced. */
const RECORD = ".skillc-workspace";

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
 * Writes each skill that the model may use to `dir/<name>/`, replacing those written there before, and returns a hint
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
  const present = new Set(await readdir(dir));
  const record = path.join(dir, RECORD);
  const earlier = new Set(present.has(RECORD) ? (await readFile(record, "utf8")).split("\n").filter(isSafeName) : []);
  for (const { name } of skills) {
    if (!isSafeName(name) || (present.has(name) && !earlier.has(name))) {
      const message = `${path.join(dir, name)} is not skillc's to replace. Use an empty folder.`;
      throw new SkillcError("unsafe-output", message);
    }
  }

  // Code in the sandbox can plant symlinks here. Removing first and then creating exclusively never follows one.
  for (const name of [...earlier, RECORD]) await rm(path.join(dir, name), { recursive: true, force: true });
  await writeFile(record, skills.map(({ name }) => `${name}\n`).join(""), { flag: "wx" });
  for (const skill of skills) await writeSkill(skill, path.join(dir, skill.name));
  if (skills.length === 0) return "";
  return `Each skill's files are in ${mountedAt}/<skill name>/. A path in a skill is relative to that folder; run its scripts from there.`;
}
