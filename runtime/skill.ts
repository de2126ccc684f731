import { withDeadline } from "./deadline.js";
import { messageOf, REBUILD, SkillcError } from "./errors.js";
import { SKILL_FILE, type SkillEntry, type SkillHeader, storedPath } from "./manifest.js";
import { choices, quote } from "./nearest.js";
import { findPath, isSafePath } from "./paths.js";
import { bodyOf } from "./skill-file.js";

type ListField = "tags" | "examples" | "allowedTools" | "dependencies" | "requiresEnv";

/** All that is known of a skill before it is loaded. */
export type SkillInfo<Name extends string = string> = Readonly<
  SkillHeader &
    Record<ListField, readonly string[]> & {
      name: Name;
      /** The digest of its SKILL.md. A skill whose body is a function has none until that has been called. */
      sha256?: string;
    }
>;

export interface SkillFile {
  readonly path: string;
  /** 0 for a file that an inline skill gives as a function. */
  readonly size: number;
  readonly executable: boolean;
  text(): Promise<string>;
  bytes(): Promise<Uint8Array>;
}

export type SkillHandle<Name extends string = string> = SkillInfo<Name> & {
  /** SKILL.md and its siblings. Nothing is read until `text` or `bytes` is called. */
  readonly files: readonly SkillFile[];
  file(path: string): SkillFile;
  /** Returns the body, without marking the skill as loaded. */
  body(): Promise<string>;
};

/** A skill inside the runtime, whether it was built, resolved or given inline. */
export interface Skill {
  header: SkillHeader;
  files: readonly { path: string; size: number; executable: boolean; sha256?: string }[];
  read(file: Skill["files"][number], signal?: AbortSignal): Promise<Uint8Array>;
  info?: SkillInfo;
  body?: string;
  hasFailed?: boolean;
}

export interface Storage {
  read(path: string): Uint8Array | Promise<Uint8Array>;
  sha256(bytes: Uint8Array): string | Promise<string>;
  /** Whether a file with this digest belongs to a later build, and may stand in for the one that it replaced. */
  isNewer?(sha256: string): boolean;
}

async function readVerified(
  storage: Storage,
  path: string,
  sha256: string | undefined,
  signal?: AbortSignal,
): Promise<Uint8Array> {
  if (!isSafePath(path)) throw new SkillcError("manifest-damaged", `${path} lies outside the build. ${REBUILD}`);
  let bytes: Uint8Array;
  try {
    bytes = await withDeadline(signal, (inTime) => inTime(() => storage.read(path)));
  } catch (error) {
    throw new SkillcError("file-unreadable", `Cannot read ${path} of the build: ${messageOf(error)}`, error);
  }
  const found = await storage.sha256(bytes);
  if (found !== sha256 && !storage.isNewer?.(found)) {
    throw new SkillcError("file-changed", `${path} has changed since its manifest was written. ${REBUILD}`);
  }
  return bytes;
}

export const builtSkill = (entry: SkillEntry, agentFolder: string, storage: Storage): Skill => ({
  header: entry,
  files: entry.files,
  read: (file, signal) => readVerified(storage, storedPath(agentFolder, entry.name, file.path), file.sha256, signal),
});

export function freeze<Value>(value: Value): Value {
  if (typeof value === "object" && value) Object.values(Object.freeze(value)).forEach(freeze);
  return value;
}

export const digestOf = (skill: Skill): string | undefined => skill.files[0]?.sha256;

/** Returns a skill's public info. It is frozen, because every session shares it. */
export function infoOf(skill: Skill): SkillInfo {
  if (!skill.info) {
    const { files: _files, source: _source, ...header } = skill.header as SkillEntry;
    const lists = { tags: [], examples: [], allowedTools: [], dependencies: [], requiresEnv: [] };
    skill.info = freeze({ ...header, ...lists, ...header, sha256: digestOf(skill) });
  }
  return skill.info;
}

export const siblingsOf = (skill: { files: readonly { path: string }[] }): string[] =>
  skill.files.map((file) => file.path).filter((path) => path !== SKILL_FILE);

/** Gives a skill's text with no check. What is meant for a model or a sandbox comes from `Access.open`. */
export function handleOf(skill: Skill, signal?: AbortSignal): SkillHandle {
  const files = skill.files.map(
    (each): SkillFile => ({
      path: each.path,
      size: each.size,
      executable: each.executable,
      bytes: () => skill.read(each, signal),
      text: async () => new TextDecoder().decode(await skill.read(each, signal)),
    }),
  );
  function file(path: string): SkillFile {
    const paths = files.map((each) => each.path);
    const found = files[paths.indexOf(findPath(path, paths) as string)];
    if (found) return found;
    const others = choices(path, siblingsOf(skill));
    throw new SkillcError("unknown-file", `Skill "${skill.header.name}" has no file ${quote(path)}. ${others}`);
  }
  async function body(): Promise<string> {
    skill.body ??= bodyOf(await file(SKILL_FILE).text());
    return skill.body;
  }
  return { ...infoOf(skill), files: [...files], file, body };
}
