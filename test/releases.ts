import path from "node:path";
import { expect } from "vitest";
import { skillcJson } from "./cli.js";
import { emptyFolder, project, skill } from "./support.js";

export const tea = (word) => ({
  "agent/skills/tea/SKILL.md": skill("Brew tea", word),
  "agent/skills/tea/heat.md": `${word} heat`,
});

export async function newKey() {
  const key = path.join(emptyFolder(), "release.key");
  return { key, publicKey: (await skillcJson(emptyFolder(), "release", "--keygen", key)).publicKey };
}

/** A project with a key and an empty store. `attempt` runs `skillc release`, and `release` expects that to succeed. */
export async function releasing(skills = {}, others = {}) {
  const [cwd, store] = [
    project({ "cups.md": skill("Sell cups"), ...skills }, { ...tea("one"), ...others }),
    emptyFolder(),
  ];
  const { key, publicKey } = await newKey();
  const attempt = (...args) => skillcJson(cwd, "release", store, "--key", key, ...args);
  async function release(...args) {
    const result = await attempt(...args);
    expect(result).toMatchObject({ status: 0, released: true });
    return result.build;
  }
  return { cwd, store, key, publicKey, attempt, release };
}
