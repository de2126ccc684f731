import { SKILL_LIMITS, type SkillSource, skillEntry } from "@modelcontextprotocol/server/ext/skills";
import type { Session } from "../../../runtime/api.js";
import { messageOf } from "../../../runtime/errors.js";
import type { SkillInfo } from "../../../runtime/skill.js";
import { textOf } from "../../../runtime/skill-file.js";
import { attempt } from "../../base/fs/errors.js";
import { formatBytes } from "../../base/text/limits.js";
import { type PortableSkill, type Refusal, toPortable } from "./portable.js";

type Entry = Awaited<ReturnType<typeof skillEntry>>;

// A built skill has the same `SkillInfo` in every session, so this cache computes its digests once.
const entries = new WeakMap<SkillInfo, Entry>();

async function entryOf({ name, info, files }: PortableSkill): Promise<Entry> {
  const known = entries.get(info);
  if (known) return known;
  const all = await files();
  const { files: mostFiles, bytes: mostBytes } = SKILL_LIMITS;
  if (all.length > mostFiles) throw new Error(`it has more than ${mostFiles} files`);
  if (all.reduce((sum, file) => sum + file.size, 0) > mostBytes)
    throw new Error(`it is over ${formatBytes(mostBytes)}`);
  const contents: [string, Uint8Array][] = [];
  for (const file of all) contents.push([file.path, await file.bytes()]);
  const entry = await skillEntry(name, Object.fromEntries(contents));
  entries.set(info, entry);
  return entry;
}

/** Adapts a session to MCP's skills extension (SEP-2640). `onRefusal` gets each skill that a listing leaves out. */
export function skillSource(current: () => Session, onRefusal?: (refusal: Refusal) => void) {
  const served = (skill: PortableSkill): Promise<Entry | undefined> =>
    entryOf(skill).catch((error: unknown) => void onRefusal?.({ skill: skill.info.name, reason: messageOf(error) }));
  function locate(uri: string): { skill: PortableSkill | undefined; path: string | undefined } {
    const [, name, path = ""] = /^skill:\/\/([^/]+)\/(.+)$/.exec(uri) ?? [];
    const skill = toPortable(current()).skills.find((each) => each.name === name);
    return { skill, path: attempt(() => decodeURIComponent(path)) };
  }
  return {
    async list() {
      const { skills, refusals } = toPortable(current());
      for (const refusal of refusals) onRefusal?.(refusal);
      const listed: Entry[] = [];
      for (const skill of skills) listed.push(...[await served(skill)].filter((entry) => entry !== undefined));
      return { skills: listed };
    },
    async get(uri) {
      const { skill, path } = locate(uri);
      return skill && path === "SKILL.md" ? served(skill) : undefined;
    },
    async read(uri) {
      const { skill, path } = locate(uri);
      const session = current();
      const isWanted = (file: { path: string }): boolean => file.path === path;
      if (!skill || !(path === "SKILL.md" || session.getSkill(skill.info.name).files.some(isWanted))) return undefined;
      // Reading a skill's file counts as loading the skill, so the host's onLoad can deny it.
      if (!session.loaded.includes(skill.info.name)) await session.loadSkill(skill.info.name);
      const opened = await session.openSkill(skill.info.name);
      const bytes = opened && (await (await skill.files(opened)).find(isWanted)?.bytes());
      if (!bytes) return undefined;
      const text = textOf(bytes);
      // Send bytes if decoding dropped a byte-order mark, because the text would no longer match its digest.
      const isExact = text !== undefined && Buffer.byteLength(text) === bytes.length;
      return isExact ? { text } : { bytes };
    },
  } satisfies SkillSource;
}
