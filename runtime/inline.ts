import { CODEX_SETTINGS, forbidsModel, type Reject, readContent, readSkillDefinition, readText } from "./definition.js";
import { webSha256 } from "./digest.js";
import { SkillcError } from "./errors.js";
import { isText, readFields, toFrontmatter } from "./fields.js";
import { isLazy, onFirstUse } from "./lazy.js";
import { SKILL_FILE } from "./manifest.js";
import { quote } from "./nearest.js";
import { isSafeName } from "./paths.js";
import type { Skill } from "./skill.js";
import { joinSkillFile, jsonFrontmatter } from "./skill-file.js";

/** Passes a skill's failure to the host's `onError`, or throws it if there is none. */
export type OnFailure = (error: unknown) => undefined;

export const rejectFrom =
  (origin: string): Reject =>
  (message) => {
    throw new SkillcError("invalid-definition", `${origin}: ${message}`);
  };

/** A placeholder for a skill that failed. It keeps the skill that it would have replaced hidden. */
export const failedSkill = (name: string): Skill => ({
  header: { name, description: "" },
  files: [],
  read: async () => new Uint8Array(),
  hasFailed: true,
});

function inlineSkill(name: string, definition: unknown, from: string, mayUnlock?: readonly string[]): Skill {
  const origin = `Skill ${quote(name)} of ${from}`;
  const reject = rejectFrom(origin);
  if (!isSafeName(name)) reject("A name has no slashes, spaces or control characters.");
  const [header, body, files] = readSkillDefinition(name, definition, reject);
  const undeclared = mayUnlock && header.unlocksTools?.find((tool) => !mayUnlock.includes(tool));
  if (undeclared)
    reject(
      `It unlocks a tool that its module does not declare. Write defineDynamic(resolver, { unlocksTools: ["${undeclared}"] }).`,
    );
  // A built skill gets this check from the compiler, in `withCodexPolicy`.
  const settings = files.find(({ path }) => path === CODEX_SETTINGS)?.content;
  if (isText(settings) && forbidsModel(settings)) header.disableModelInvocation = true;

  function fileFrom(path: string, content: unknown, executable: boolean, encode: (value: unknown) => Uint8Array) {
    if (!isLazy(content)) {
      const bytes = encode(content);
      return { path, executable, size: bytes.length, bytes: async () => bytes };
    }
    const bytes = onFirstUse(content, encode, "file-unreadable", `${origin}: cannot read ${path}`);
    return { path, executable, size: 0, bytes };
  }

  const frontmatter = jsonFrontmatter(toFrontmatter(header));
  const all = [
    fileFrom(SKILL_FILE, body, false, (text) =>
      new TextEncoder().encode(joinSkillFile(frontmatter, readText(text, reject))),
    ),
    ...files.map(({ path, content, executable }) =>
      fileFrom(path, content, executable, (value) => readContent(path, value, reject)),
    ),
  ];
  const skill: Skill = {
    header,
    files: all,
    async read(file: (typeof all)[0] & { sha256?: string }, signal) {
      const bytes = await file.bytes(signal);
      if (file === all[0] && !file.sha256) {
        file.sha256 = await webSha256(bytes);
        skill.info = undefined;
      }
      return bytes.slice();
    },
  };
  return skill;
}

/**
 * Turns the definitions from a session's options or a resolver into skills. The tools that they claim are added to
 * `claimed`, so that a skill that fails still locks them. With `mayUnlock`, a claim on any other tool is a failure.
 */
export function inlineSkills(
  definitions: [string, unknown][],
  from: string,
  fail: OnFailure,
  claimed: Set<string>,
  mayUnlock?: readonly string[],
): Skill[] {
  for (const [, definition] of definitions) {
    const { unlocksTools } = Object(definition);
    if (unlocksTools) for (const tool of readFields({ unlocksTools }, () => {}).unlocksTools ?? []) claimed.add(tool);
  }
  return definitions.map(([key, definition]) => {
    const name = key.normalize();
    try {
      return inlineSkill(name, definition, from, mayUnlock);
    } catch (error) {
      return fail(error) ?? failedSkill(name);
    }
  });
}
